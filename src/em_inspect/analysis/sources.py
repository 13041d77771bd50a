"""Which files the paths given to a report stand for."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from em_training.contract.documents import read_text
from em_training.contract.errors import UserError
from em_training.contract.eval_logs import is_log, logs_in

WRITTEN_LIST = ".written"
"""In a report's folder: the files that the report wrote, one a line."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")


class Sources(NamedTuple):
    logs: list[Path]
    tables: list[Path]
    notes: list[str]
    """What the folders hold that does not count."""


def find_sources(paths: Sequence[Path]) -> Sources:
    """Each file once. A folder gives its own tables, and logs at any depth."""
    files, with_logs = [], []
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        own = _tables_in(path) if path.is_dir() else [path]
        if path.is_dir() and logs_in(path):
            with_logs.append(path)
        elif not own:
            raise UserError(f"{path} holds no .eval logs and no CSV or JSONL tables.")
        files += own
    notes: list[str] = []
    if with_logs:
        from em_inspect.logs.files import logs_that_count

        logs, notes = logs_that_count(with_logs)
        files += logs
    if not files:
        raise UserError("\n".join(["There is no finished run to report on.", *notes]))
    distinct = {file.resolve(): file for file in files}.values()
    return Sources([*filter(is_log, distinct)], [f for f in distinct if not is_log(f)], notes)


def written_by_a_report(folder: Path) -> set[Path]:
    if not (folder / WRITTEN_LIST).is_file():
        return set()
    names = set(read_text(folder / WRITTEN_LIST).splitlines())
    files = (*folder.glob("*"), *folder.glob("*/*"))
    return {file for file in files if file.relative_to(folder).as_posix() in names}


def _tables_in(folder: Path) -> list[Path]:
    own = written_by_a_report(folder)
    return [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _TABLE_SUFFIXES
        and not file.name.startswith(".")
        and file not in own
    ]
