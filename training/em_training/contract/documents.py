"""The one reader for text and YAML files."""

from pathlib import Path
from typing import Any

import yaml


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def read_yaml(path: Path) -> Any:
    """Parse a YAML file. Only true and false are booleans, so a cue named `no` stays text."""
    return yaml.load(read_text(path), Loader=yaml.CSafeLoader)
