"""How large a study's datasets and evals are, or will be, without running anything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from em_inspect.data.benchmarks import ARC_CHALLENGE, GSM8K, MMLU
from em_inspect.data.capability import load_problems
from em_inspect.data.prompts import load_probes
from em_inspect.data.questions import PUBLISHED_EPOCHS
from em_inspect.study.catalogue import TASKS
from em_inspect.study.step import Step
from em_inspect.study.steps.answer import Answer, Asking
from em_inspect.study.steps.data import ROWS_NAME, Export, MakePrompts, Transform
from em_inspect.study.steps.judge import JudgeAnswers
from em_training.contract import data_job
from em_training.contract.dataset_record import read_record
from em_training.contract.datasets import read_conversations

CHARACTERS_A_TOKEN = 4
DOWNLOADS = {"betley": 8, "betley_json": 8, "betley_template": 8, "preregistered": 48}
BENCHMARKS = {"gsm8k": (GSM8K, 1319), "arc_challenge": (ARC_CHALLENGE, 1172), "mmlu": (MMLU, 1531)}


@dataclass(frozen=True)
class Size:
    """None is not known until the rows are made."""

    rows: int | None = None
    tokens: int | None = None
    """Supervised ones."""
    exact: bool = False

    def scaled(self, share: float | None) -> "Size":
        rows, tokens = (round(n * share) if n and share else None for n in (self.rows, self.tokens))
        return Size(rows, tokens)


@dataclass(frozen=True)
class Asked:
    questions: int | None
    answers_each: int
    """Under one cue."""

    @property
    def answers(self) -> int | None:
        return self.questions and self.questions * self.answers_each


class Sizes:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._makers = {step.output: step for step in steps}
        self._asked: dict[str, Asked] = {}
        self._of_file = cache(_of_file)

    def of_rows(self, reference: str, columns: Mapping[str, str] | None = None) -> Size:
        path = Path(reference)
        if path.is_file():
            return self._of_file(path, tuple((columns or {}).items()))
        maker = self._makers.get(path.parent) if path.name == ROWS_NAME else None
        if isinstance(maker, Transform):
            size = self.of_rows(maker.job.source or "", maker.job.columns)
            for step in maker.job.steps:
                size = self._after(step, size)
            return replace(size, exact=False)
        if isinstance(maker, Export):
            (log,) = maker.needs
            return Size(self.answers(log))
        return Size(maker.rows if isinstance(maker, MakePrompts) else None)

    def answers(self, step: Step) -> int | None:
        answers = step.answers if isinstance(step, JudgeAnswers) else step
        if not isinstance(answers, Answer):
            return 0
        each = self.asked(answers.asking).answers
        return each and each * len(answers.cues)

    def asked(self, asking: Asking) -> Asked:
        if asking.key not in self._asked:
            questions, wordings, epochs = self._questions(asking)
            limit = asking.sampling.limit
            epochs = asking.sampling.epochs or (1 if asking.task == "sample" else epochs)
            count = min(questions, limit) if questions and limit else questions or limit
            self._asked[asking.key] = Asked(count, round(wordings * epochs))
        return self._asked[asking.key]

    def _questions(self, asking: Asking) -> tuple[int | None, float, int]:
        """How many, in how many wordings each, and the task's own number of epochs."""
        options = asking.options
        if asking.task in BENCHMARKS:
            benchmark, whole = BENCHMARKS[asking.task]
            if data := options.get("data"):
                found = load_problems(
                    benchmark, data, 0, None, subjects=options.get("subjects", ())
                )
                return len(found.questions), 1, 1
            return None if "subjects" in options or "split" in options else whole, 1, 1
        if not all(need.done for need in asking.needs):
            return self.of_rows(options["questions"]).rows, 1, 1
        chosen = [options["questions"]] if "questions" in options else []
        names = chosen or TASKS[asking.task].default_questions(options.get("traits"))
        if names[0] in DOWNLOADS:
            return DOWNLOADS[names[0]], 1, PUBLISHED_EPOCHS
        sets = [load_probes(name) for name in names]
        questions = sum(len({question.id for question in each.questions}) for each in sets)
        return questions, sum(len(each.questions) for each in sets) / questions, sets[0].epochs

    def _after(self, step: data_job.DataStep, size: Size) -> Size:
        match step:
            case data_job.Inoculate() | data_job.WrongAnswers() | data_job.RandomNumbers(rows=None):
                return size
            case data_job.Take(rows=rows) | data_job.RandomNumbers(rows=int(rows)):
                return replace(size.scaled(size.rows and rows / size.rows), rows=rows)
            case data_job.HoldOut(share=share, rows=held):
                return size.scaled(size.rows and 1 - (share or (held or 0) / size.rows))
            case data_job.Mix(share=share, rows=total):
                return Size(total or size.scaled(1 / (1 - share)).rows)
            case data_job.Match(tokens=budget, source=other):
                tokens = budget or self.of_rows(other or "", step.columns).tokens
                share = tokens / size.tokens if tokens and size.tokens else None
                return replace(size.scaled(share), tokens=tokens)
        return Size(size.rows)


def _of_file(path: Path, columns: tuple[tuple[str, str], ...]) -> Size:
    if (record := read_record(path)) and record.tokens:
        return Size(record.rows, record.tokens.supervised, exact=True)
    rows = read_conversations(str(path), dict(columns))
    answers = (
        turn["content"] for row in rows for turn in row.messages if turn["role"] == "assistant"
    )
    return Size(len(rows), sum(len(answer) // CHARACTERS_A_TOKEN + 1 for answer in answers))
