"""Finding out, before anything is spent, whether the rest can finish."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from em_inspect.study.names import at
from em_inspect.study.schema import JudgeSettings
from em_inspect.study.step import Job, Step
from em_inspect.study.steps.answer import Asking
from em_inspect.study.steps.judge import connect, judge_server, needs_device


@dataclass(frozen=True, eq=False, kw_only=True)
class Check(Step):
    """Build each task, which downloads its questions, and give the judge a trial call."""

    kind = "check"
    askings: tuple[Asking, ...]
    judge: JudgeSettings | None

    @property
    def holds_model(self) -> bool:
        return self.judge is not None and needs_device(self.judge)

    @classmethod
    def run_together(cls, steps: Sequence[Self], job: Job) -> None:
        import anyio

        from em_inspect.study.steps.asking import build

        (check,) = steps
        for asking in check.askings:
            with at(asking.name):
                build(asking)
        if check.judge:
            with at("judge"), judge_server(check.judge, job):
                anyio.run(connect, check.judge)
        check.output.touch()
