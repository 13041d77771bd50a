"""Timing whole commands, as a user would run them."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

BIN = Path(sys.executable).parent
BASELINES = Path(__file__).parent / "baselines"


class Timing(NamedTuple):
    wall: float
    cpu: float
    """Of the command and of the children that it waited for."""


def timed(command: Sequence[object], folder: Path, environment: Mapping[str, str] = {}) -> Timing:
    folder.mkdir(parents=True, exist_ok=True)
    private = {"INSPECT_CACHE_DIR": str(folder / "cache"), "INSPECT_DISPLAY": "none"}
    before, start = os.times(), time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env={**os.environ, **private, **environment},
        capture_output=True,
        text=True,
    )
    wall, after = time.perf_counter() - start, os.times()
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    user = after.children_user - before.children_user
    return Timing(wall, user + after.children_system - before.children_system)


def show(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    print(f"\n{title}\n\n{tabulate(rows, 'keys', 'github', floatfmt='.2f')}", flush=True)
