"""Keeping Python's cycle collector out of the way of a busy eval."""

import gc


def collect_rarely() -> None:
    """Inspect makes many small objects for each answer, and few of them are in cycles."""
    gc.set_threshold(100_000)
