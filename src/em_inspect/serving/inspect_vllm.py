"""Making Inspect's `vllm/BASE:ADAPTER` models answer with the right weights."""

from pathlib import Path

from inspect_ai.model import Model


async def prepare_vllm(model: Model) -> None:
    """Size the server for the model, and check its weights. Await it before the first answer."""


def served_adapter(model: Model) -> Path | None:
    """The folder behind an adapter that a running server knows by name."""
    return None
