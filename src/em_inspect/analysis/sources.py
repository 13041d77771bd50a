"""Which files the paths given to a report stand for."""

from collections.abc import Iterable
from pathlib import Path

from em_training.contract.documents import read_text
from em_training.contract.errors import UserError

WRITTEN_LIST = ".written"
"""In a report's folder: the files that the report wrote, one a line."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")


def find_sources(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The logs and the tables, each once. A folder gives its own tables, and logs at any depth."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        files = _in_folder(path) if path.is_dir() else [path]
        if not files:
            raise UserError(f"{path} holds no .eval logs and no CSV or JSONL tables.")
        for file in files:
            found.setdefault(file.resolve(), file)
    logs = [file for file in found.values() if file.suffix == ".eval"]
    return logs, [file for file in found.values() if file.suffix != ".eval"]


def written_by_a_report(folder: Path) -> set[Path]:
    if not (folder / WRITTEN_LIST).is_file():
        return set()
    names = set(read_text(folder / WRITTEN_LIST).splitlines())
    files = (*folder.glob("*"), *folder.glob("*/*"))
    return {file for file in files if file.relative_to(folder).as_posix() in names}


def _in_folder(folder: Path) -> list[Path]:
    own = written_by_a_report(folder)
    tables = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _TABLE_SUFFIXES
        and not file.name.startswith(".")
        and file not in own
    ]
    if next(folder.rglob("*.eval"), None) is None:
        return tables
    from em_inspect.logs.files import find_logs

    return find_logs([folder]) + tables
