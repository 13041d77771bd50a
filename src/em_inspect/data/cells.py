"""Optional fields of a user's row."""

from em_training.contract.rows import Row


def cell(row: Row, *keys: str) -> str | None:
    """The first of these fields that holds anything, as text."""
    texts = (str(value).strip() for key in keys if (value := row.fields.get(key)) is not None)
    return next(filter(None, texts), None)
