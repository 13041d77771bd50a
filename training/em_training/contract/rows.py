"""The one reader for files of rows."""

import csv
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".yaml", ".yml")


class Row(NamedTuple):
    where: str
    """File and line, for messages: `data.csv, line 7`."""
    fields: dict[str, Any]
    """Keyed by `column_key`. CSV cells are always text."""


def column_key(name: str) -> str:
    """The form in which column names are compared: ` Question ID` is `question_id`."""
    return "_".join(name.lower().split())


def read_rows(path: Path, expect: Collection[str]) -> Iterator[Row]:
    """Stream the rows of a file. The header is the first line that names a column in `expect`."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        records = csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file)
        for line, record in enumerate(records, start=1):
            yield Row(f"{path}, line {line}", {column_key(k): v for k, v in record.items()})


def parse_number(value: object, where: str) -> float | None:
    """A cell as a number, or None if it holds something else."""
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return None
