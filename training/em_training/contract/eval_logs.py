"""Knowing Inspect's logs by their names, without Inspect."""

import re
from pathlib import Path


def is_log(path: Path) -> bool:
    """Inspect tells its JSON logs from other JSON files by the time that starts their names."""
    return path.suffix == ".eval" or bool(re.fullmatch(r"\d{4}-\d\d-\d\dT.+\.json", path.name))


def logs_in(folder: Path) -> list[Path]:
    return sorted(filter(is_log, folder.rglob("*")))
