"""A plain Inspect task that only generates."""

import json
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample


@task
def plain(prompts):
    return Task([Sample(prompt) for prompt in json.loads(Path(prompts).read_text())])
