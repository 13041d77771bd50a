"""Task options that take several names."""

from collections.abc import Sequence

Names = str | Sequence[str] | None
"""`-T option=a,b` arrives as a list, and `-T option=a` as a string."""


def listed(names: Names) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else names or []
    return [name for part in parts if (name := str(part).strip())]
