"""The pieces that a report is made of. Their text is plain: each output escapes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Drawing


@dataclass(frozen=True)
class Figure:
    name: str
    """The stem of its SVG and PNG files."""
    caption: str
    drawing: Drawing


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its CSV and Markdown files."""
    caption: str
    frame: pd.DataFrame
    formats: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    """How to show a column's values to a reader. The CSV keeps them as they are."""
    view: pd.DataFrame | None = None
    """What a reader sees instead of `frame`, where that has too many columns to read."""
    folded: bool = False
    """Closed on the page until the reader asks for it."""

    def as_text(self) -> pd.DataFrame:
        shown = self.frame if self.view is None else self.view
        return pd.DataFrame(
            {
                str(name): [self._show(str(name), value) for value in column]
                for name, column in shown.items()
            }
        )

    def _show(self, column: str, value: Any) -> str:
        if pd.isna(value):
            return ""
        if column in self.formats:
            return self.formats[column](value)
        return f"{value:.3g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Section:
    title: str
    sentences: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()
    tables_first: bool = False
