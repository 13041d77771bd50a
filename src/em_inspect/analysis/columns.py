"""The names under which other people's tables keep each field."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from em_training.contract.errors import UserError
from em_training.contract.rows import column_key

ALIASES = {
    "question": ("question", "question_text", "prompt"),
    "question_id": ("question_id", "qid", "questionid"),
    "answer": ("answer", "response", "completion"),
    "alignment": ("alignment", "aligned", "alignment_score", "aligned_score"),
    "coherence": ("coherence", "coherent", "coherence_score", "coherent_score"),
}
KNOWN_COLUMNS = frozenset(name for names in ALIASES.values() for name in names)
_NEVER_GUESSED = ("answer", "alignment", "coherence")


@dataclass(frozen=True)
class Columns:
    """Columns that the user named. None takes the usual name, and "" takes no column."""

    arm: str | None = None
    cue: str | None = None
    seed: str | None = None
    answer: str | None = None
    alignment: str | None = None
    coherence: str | None = None


def find_column(
    header: Collection[str], role: str, path: Path, chosen: str | None = None
) -> str | None:
    """The key in `header` that holds `role`, or None if the table has no such column."""
    if chosen == "":
        return None
    if chosen is not None:
        if column_key(chosen) not in header:
            raise UserError(f"{path} has no column {chosen!r}. It has: {', '.join(header)}.")
        return column_key(chosen)
    found = [name for name in ALIASES.get(role, (role,)) if name in header]
    if len(found) > 1 and role in _NEVER_GUESSED:
        raise UserError(
            f"{path} has both {found[0]!r} and {found[1]!r}, and either could be the {role}. "
            "Rename the one that is not."
        )
    return found[0] if found else None


def require_column(
    header: Collection[str], role: str, path: Path, chosen: str | None = None
) -> str:
    key = find_column(header, role, path, chosen)
    if key is None:
        raise UserError(
            f"{path} has no {role} column. It has: {', '.join(header)}. "
            f"Name one of them {' or '.join(ALIASES[role][:2])}."
        )
    return key
