from pathlib import Path

from inspect_ai.log import (
    read_eval_log,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
    write_eval_log,
)

from em_inspect.logs import files, writing
from em_inspect.logs.answers import read_answers
from tests.support.scripted import GOOD, run, scripted


def logged():
    model = scripted(lambda _: f"{GOOD} \N{SNOWMAN}" * 20)
    return run("betley", model, task_args={"questions": "broad"}, limit=4, epochs=2)


def test_a_log_written_in_parts_reads_as_one_that_inspect_wrote(tmp_path, monkeypatch):
    log = read_eval_log(logged().location)
    last = log.samples[-1]
    monkeypatch.setattr(writing, "PART_SAMPLES", 3)

    writing.write_log(log, tmp_path / "ours.eval")
    write_eval_log(log, tmp_path / "theirs.eval")

    def as_read(path):
        summaries = read_eval_log_sample_summaries(path)
        one = read_eval_log_sample(path, last.id, last.epoch)
        return [each.model_dump_json() for each in (read_eval_log(path), one, *summaries)]

    assert as_read(tmp_path / "ours.eval") == as_read(tmp_path / "theirs.eval")
    assert len(as_read(tmp_path / "ours.eval")) == 2 + 8


def test_a_log_too_large_to_read_whole_gives_the_same_answers(monkeypatch):
    path = Path(logged().location)
    whole = read_answers(path)
    monkeypatch.setattr(files, "FITS_IN_MEMORY", 0)
    assert read_answers(path) == whole != []
