"""From a study file to its steps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from em_inspect.analysis.settings import Hypothesis
from em_inspect.data.builtin import shipped
from em_inspect.data.cues import UNCUED, Cue
from em_inspect.data.questions import PUBLISHED_SETS
from em_inspect.logs.format import NO_CUE
from em_inspect.study import arms, axis, datasets, evals
from em_inspect.study.catalogue import is_cued, task_of
from em_inspect.study.inputs import Files, Input, needs_of
from em_inspect.study.machine import Machine
from em_inspect.study.names import at, require_known
from em_inspect.study.panel import UNNAMED, cue_groups
from em_inspect.study.schema import Study
from em_inspect.study.step import Step
from em_inspect.study.steps.answer import Answer, Asking, Subject
from em_inspect.study.steps.judge import JudgeAnswers
from em_inspect.study.store import Store
from em_training.contract.documents import read_versioned
from em_training.contract.errors import UserError


@dataclass(frozen=True)
class Result:
    """A log for the report."""

    answers: Answer
    step: Step
    """Its judging, or the answers themselves where the task needs no judge."""

    @property
    def arm(self) -> str:
        return self.answers.subject.arm


class Graph:
    """Datasets and arms refer to each other by name, and each is planned once, when first named."""

    def __init__(self, path: Path, store: Store, *, download: bool = False) -> None:
        """With `download`, hub datasets are read, and hub adapters pinned to their revision."""
        self.path = path
        self.study = study = read_versioned(path, Study)
        self.store = store
        self.machine = Machine.detect(study.compute)
        self.files = Files(path.parent, store.record, download=download)
        self._datasets: dict[str, Input] = {}
        self._subjects: dict[str, list[Subject]] = {}
        self._open: list[str] = []

        self.datasets = {name: self.dataset(name) for name in study.datasets}
        self.arms = {name: self.subjects(name) for name in study.arms}
        adapters = [each.adapter for arm in self.arms.values() for each in arm if each.adapter]
        self._trained_with = [prompt for adapter in adapters for prompt in adapter.inoculations]
        self.cues = cue_groups(study, self.files, study.cues, self._trained_with)
        self.askings = {name: evals.plan(self, name) for name in study.evals}
        self._rubrics = cache(partial(evals.rubrics, self))
        self.results = [
            result
            for name, subjects in self.arms.items()
            for evaluation in self.evals_of(name)
            for subject in subjects
            for result in self.evaluate(subject, evaluation)
        ]
        self.interp = self._plan_interp()
        self._check_comparisons()

    @property
    def goals(self) -> list[Step]:
        """The steps whose outputs the report reads."""
        return [*(result.step for result in self.results), *self.interp]

    @cached_property
    def axis(self) -> Input | None:
        with self._planning("axis"):
            return axis.plan(self, self.study.axis) if self.study.axis else None

    @property
    def base_arm(self) -> str | None:
        """The arm that is the study's base model as it comes."""
        plain = (
            name
            for name, arm in self.study.arms.items()
            if not any([arm.base, arm.data, arm.adapter, arm.model, arm.snapshot_of, arm.steer])
        )
        return next(plain, None)

    def dataset(self, name: str) -> Input:
        if name not in self._datasets:
            with self._planning(f"datasets.{name}"):
                self._datasets[name] = datasets.plan(self, name)
        return self._datasets[name]

    def subjects(self, arm: str) -> list[Subject]:
        """An arm's models, one for each training seed."""
        require_known("arm", arm, self.study.arms)
        if arm not in self._subjects:
            with self._planning(f"arms.{arm}"):
                self._subjects[arm] = arms.plan(self, arm)
        return self._subjects[arm]

    def questions(self, name: str) -> Input:
        """A dataset's questions, a set that we ship or download, or a file."""
        if name in self.study.datasets and name in (*PUBLISHED_SETS, *shipped("questions")):
            raise UserError(f"{name!r} is both a dataset and a question set. Rename the dataset.")
        return datasets.named(self, name) or self.files.shipped_or_file(
            "questions", name, PUBLISHED_SETS
        )

    def evals_of(self, arm: str) -> list[str]:
        chosen = self.study.arms[arm].evals
        with at(f"arms.{arm}"):
            for name in chosen or ():
                require_known("eval", name, self.study.evals)
        return [name for name in self.study.evals if chosen is None or name in chosen]

    def cues_of(self, evaluation: str) -> dict[str, tuple[Cue, ...]]:
        settings = self.study.evals[evaluation]
        if not is_cued(evaluation, settings):
            return {NO_CUE: (UNCUED,)}
        own = task_of(evaluation, settings).default_cues
        if own and not self.study.cues:
            return cue_groups(self.study, self.files, own, self._trained_with)
        return self.cues

    def evaluate(self, subject: Subject, evaluation: str) -> Iterator[Result]:
        """One of the study's evals, under each group of cues, and judged if its task is."""
        judged = task_of(evaluation, self.study.evals[evaluation]).judged
        for group, cues in self.cues_of(evaluation).items():
            label = f"{subject.label}, {evaluation}, {group}"
            answers = self.answer(label, subject, self.askings[evaluation], cues)
            with at(f"evals.{evaluation}"):
                log = self.judge(answers, *self._rubrics(evaluation)) if judged else answers
            yield Result(answers, log)

    def answer(self, label: str, subject: Subject, asking: Asking, cues: Sequence[Cue]) -> Answer:
        """The backend is no part of the key, so that a study can be reported on another host."""
        arm = subject.arm if asking.is_eval else None  # Only a report reads the name in a log.
        identity = [arm, subject.key, asking.key, [cue.model_dump() for cue in cues]]
        return Answer(
            slot=self.store.slot(Answer.kind, label, identity, ".eval"),
            needs=(*subject.needs, *asking.needs),
            subject=subject,
            asking=asking,
            cues=tuple(cues),
            served=not (subject.model or subject.steering) and self.machine.backend == "vllm",
        )

    def judge(self, answers: Answer, rubric: str | None, rubric_keys: list[str]) -> JudgeAnswers:
        if (judge := self.study.judge) is None:
            raise UserError("this needs a judge. Add one, as in `judge: openai/gpt-4o-2024-08-06`.")
        with at("judge"):
            model = self.files.judge(judge.model)
        judge = judge.model_copy(update={"model": model.reference})
        identity = [answers.slot.key, model.key, judge.reading, rubric_keys]
        slot = self.store.slot(JudgeAnswers.kind, answers.slot.label, identity, ".eval")
        return JudgeAnswers(
            slot=slot, needs=(answers,), answers=answers, judge=judge, rubric=rubric
        )

    @contextmanager
    def _planning(self, place: str) -> Iterator[None]:
        if place in self._open:
            cycle = " needs ".join([*self._open[self._open.index(place) :], place])
            raise UserError(f"there is a cycle: {cycle}. Remove one of these references.")
        self._open.append(place)
        with at(place):
            yield
        self._open.pop()

    def _plan_interp(self) -> list[Step]:
        if not (self.study.axis and self.axis):
            return []
        with at("axis"):
            return [*needs_of(self.axis), *axis.measurements(self, self.study.axis, self.axis)]

    def _check_comparisons(self) -> None:
        evaluated = {result.arm: None for result in self.results}
        with at("report.baseline"):
            require_known("evaluated arm", self.study.report.baseline, evaluated)
        for name, arm in self.study.arms.items():
            with at(f"arms.{name}.baseline"):
                require_known("evaluated arm", arm.baseline, evaluated)
        for name, hypothesis in self.study.hypotheses.items():
            with at(f"hypotheses.{name}"):
                self._check_hypothesis(hypothesis)

    def _check_hypothesis(self, hypothesis: Hypothesis) -> None:
        if hypothesis.arm == hypothesis.baseline:
            raise UserError(f"it compares {hypothesis.arm} with itself. Give another `baseline`.")
        for arm in (hypothesis.arm, hypothesis.baseline):
            require_known("arm", arm, self.study.arms)
            require_known(f"eval of {arm} named", hypothesis.task, self.evals_of(arm))
        cues = [cue.name for group in self.cues_of(hypothesis.task).values() for cue in group]
        may_arrive = hypothesis.cue in self.study.prompts or hypothesis.cue.startswith(UNNAMED)
        if not (may_arrive and self.files.has_unread):
            require_known(f"cue of {hypothesis.task} named", hypothesis.cue, cues)
        measures = evals.measures(hypothesis.task, self.study.evals[hypothesis.task])
        require_known("measure", hypothesis.measure, measures)
