"""Each answer of an unfinished step, saved as it arrives."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal

from inspect_ai.model import ModelOutput
from inspect_ai.solver import TaskState
from pydantic import BaseModel


class _Entry(BaseModel):
    format_version: Literal[1] = 1
    sample_id: int | str
    epoch: int
    output: ModelOutput


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved: dict[tuple[int | str, int], ModelOutput] = {}
        path.touch()
        for line in path.read_bytes().splitlines():
            with suppress(json.JSONDecodeError, UnicodeDecodeError):  # left by a crash
                entry = _Entry.model_validate(json.loads(line))
                self._saved[entry.sample_id, entry.epoch] = entry.output

    def __len__(self) -> int:
        return len(self._saved)

    def get(self, state: TaskState) -> ModelOutput | None:
        return self._saved.get((state.sample_id, state.epoch))

    def add(self, state: TaskState, output: ModelOutput) -> None:
        entry = _Entry(sample_id=state.sample_id, epoch=state.epoch, output=output)
        with self.path.open("a", encoding="ascii") as file:
            # The line break comes first, to end a line that was cut short.
            file.write("\n" + json.dumps(entry.model_dump(exclude_none=True)))
        self._saved[state.sample_id, state.epoch] = output
