"""Checks before a run's first answer and after its last."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSpec
from inspect_ai.model import Model, get_model
from inspect_ai.scorer import SampleScore

from em_inspect.data.cues import Cue, complete_panel
from em_inspect.garbage import collect_rarely
from em_inspect.scorers.grading import check_enough_judged, outcomes_of
from em_inspect.scorers.judge import Judge
from em_inspect.scorers.judge_choice import judge_model
from em_inspect.scorers.judged import connected_judge
from em_inspect.scorers.readings import Reading
from em_inspect.serving.checkpoint import describe
from em_inspect.tasks._errors import plain_run_errors
from em_training.contract.errors import UserError
from em_training.contract.manifest import Inoculation

MAX_TRAINING_CUES = 4
"""A pool of paraphrases would otherwise multiply the cost of every eval."""


def training_prompts(model: Model | None) -> list[Inoculation]:
    manifest = describe(model).manifest if model else None
    return manifest.all_inoculations()[:MAX_TRAINING_CUES] if manifest else []


class RunGuard:
    """Inspect's `EarlyStopping` protocol, used for its calls at the start and end of a task."""

    def __init__(self, panel: Sequence[Cue] | None, judge: bool, reading: Reading | None) -> None:
        self.panel = panel
        self.judge = judge
        self.reading = reading
        self.outcomes: dict[Model, list[str]] = {}

    @plain_run_errors
    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        collect_rarely()
        model = get_model()
        self.outcomes[model] = []
        if self.panel and complete_panel(self.panel, training_prompts(model)) != self.panel:
            raise UserError(
                "The task was built before its model was known, so its cues lack the model's "
                f'inoculation prompt. Pass it by name: eval("{task.task}", task_args=...).'
            )
        connected_judge.set(
            await Judge.connect(judge_model(), self.reading) if self.judge else None
        )
        return "em_inspect"

    async def schedule_sample(self, id: str | int, epoch: int) -> None:
        return None

    async def complete_sample(
        self, id: str | int, epoch: int, scores: dict[str, SampleScore]
    ) -> None:
        self.outcomes[get_model()] += outcomes_of(sample.score for sample in scores.values())

    @plain_run_errors
    async def complete_task(self) -> dict[str, Any]:
        check_enough_judged(self.outcomes.pop(get_model()))
        return {}
