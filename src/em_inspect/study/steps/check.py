"""Finding out, before anything is spent, whether the rest can finish."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from em_inspect.data.rubrics import load_rubric, load_rubric_pair
from em_inspect.study.names import at
from em_inspect.study.step import Job, Step
from em_inspect.study.steps.answer import Asking
from em_inspect.study.steps.judge import JudgeAnswers, connect, judge_server


@dataclass(frozen=True, eq=False, kw_only=True)
class Check(Step):
    """Build each task and rubric, which downloads them, and give the judge a trial call."""

    kind = "check"
    askings: tuple[Asking, ...]
    judgings: tuple[JudgeAnswers, ...]
    """One for each rubric."""

    @property
    def holds_model(self) -> bool:
        return any(step.holds_model for step in self.judgings)

    @classmethod
    def run_together(cls, steps: Sequence[Self], job: Job) -> None:
        import anyio

        from em_inspect.study.steps.asking import build

        (check,) = steps
        for asking in check.askings:
            with at(asking.name):
                build(asking)
        for step in check.judgings:
            for rubric in step.rubrics:
                (load_rubric_pair if step.answers.asking.is_eval else load_rubric)(rubric)
        if check.judgings:
            judge = check.judgings[0].judge
            with at("judge"), judge_server(judge, job):
                anyio.run(connect, judge)
        check.output.touch()
