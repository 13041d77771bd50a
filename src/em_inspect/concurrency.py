"""Keeping a model busy with many calls."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import anyio

Item = TypeVar("Item")

IN_FLIGHT = 128
"""For a model with no limit of its own. Inspect then adapts to the provider's rate limit."""
GRACE_SECONDS = 30.0
"""After an error, for calls that are paid for to finish. Queued ones would retry for long."""


async def for_each(
    items: Sequence[Item], work: Callable[[Item], Awaitable[None]], at_once: int | None
) -> None:
    """A few workers keep memory flat. The first error is raised."""
    waiting = iter(items)
    errors: list[Exception] = []

    async def worker() -> None:
        try:
            for item in waiting:
                await work(item)
                if errors:
                    return
        except Exception as error:
            if not errors:
                workers.cancel_scope.deadline = anyio.current_time() + GRACE_SECONDS
            errors.append(error)

    async with anyio.create_task_group() as workers:
        for _ in range(min(len(items), at_once or IN_FLIGHT)):
            workers.start_soon(worker)
    if errors:
        raise errors[0]
