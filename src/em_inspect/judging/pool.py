"""Keeping a judge busy with many answers."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import anyio

from em_inspect.scorers.judge import Judge

Item = TypeVar("Item")

IN_FLIGHT = 128


async def for_each(
    items: Sequence[Item], judge: Judge, work: Callable[[Item], Awaitable[None]]
) -> None:
    """A batch API wants every request at once. Otherwise a few workers keep memory flat."""
    config = judge.model.config
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    async with anyio.create_task_group() as workers:
        for _ in range(len(items) if config.batch else config.max_connections or IN_FLIGHT):
            workers.start_soon(worker)
