import anyio
import pytest

from em_inspect import concurrency


def test_after_an_error_open_calls_finish_and_no_more_start_or_hang(monkeypatch):
    monkeypatch.setattr(concurrency, "GRACE_SECONDS", 0.5)
    finished = []

    async def call(item):
        await anyio.lowlevel.checkpoint()
        if item == "fails":
            raise ValueError(item)
        await anyio.sleep(60 if item == "hangs" else 0)
        finished.append(item)

    with pytest.raises(ValueError, match="fails"):
        anyio.run(concurrency.for_each, ["fails", "open", "hangs", "waits"], call, 3)
    assert finished == ["open"]
