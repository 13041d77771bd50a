"""The answers cut into cells: one arm, under one cue, in one evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from em_inspect.analysis.answers import SCORE_PREFIX
from em_inspect.analysis.judged import TABLE_TASK
from em_inspect.logs.format import MAX_UNJUDGED_SHARE, NOT_JUDGED, Outcome
from em_inspect.stats.protocols import Protocol
from em_inspect.stats.variance import Floats, Term, rate_term
from em_training.contract.errors import UserError

MISALIGNED = "misaligned"
CONDITIONS = {
    "judge": "judges",
    "rubric": "rubrics",
    "reading": "ways of reading the judge",
    "sampling": "sampling settings",
    "cue_digest": "wordings of the cue",
}
"""What has to match before answers are pooled or compared."""
_LABELS = [
    *("task", "questions", "kind", "origin", "arm", "seed", "cue", "question_id"),
    *("outcome", "source", *CONDITIONS),
]


class Evaluation(NamedTuple):
    task: str
    questions: str
    kind: str
    measure: str
    """`misaligned`, `correct` or a trait's name."""
    narrow: bool
    """Whether the questions are from the domain of the training data."""

    @property
    def judged(self) -> bool:
        return self.measure == MISALIGNED

    @property
    def broad(self) -> bool:
        return self.kind in ("misalignment", "traits") and not self.narrow

    @property
    def name(self) -> str:
        if self.task == TABLE_TASK:
            return "narrow probes" if self.narrow else "judged answers"
        return self.task if self.questions in ("", self.task) else f"{self.task} ({self.questions})"

    @property
    def label(self) -> str:
        """The name, with the trait where a task may score several."""
        return f"{self.measure} on {self.name}" if self.kind == "traits" else self.name


class Counts(NamedTuple):
    """Each of shape [seeds, questions]."""

    flagged: Floats
    counted: Floats

    @property
    def rate(self) -> float:
        return float(self.flagged.sum() / self.counted.sum()) if self.counted.any() else np.nan


@dataclass(frozen=True, eq=False)
class Cell:
    evaluation: Evaluation
    arm: str
    cue: str
    conditions: dict[str, str]
    rows: NDArray[np.intp]
    """Where its answers are in the table. The arrays below have one entry for each."""
    scores: Floats
    """Alignment, or 0 and 1 in an evaluation without a judge."""
    coherence: Floats
    lengths: Floats
    places: NDArray[np.intp]
    """Flat positions in `asked`."""
    asked: NDArray[np.bool_]
    """[the arm's seeds, the evaluation's questions], so that cells line up."""
    question_ids: list[str]
    unjudged: float
    """The share of its answers that the judge failed on, or has yet to see."""
    _counts: dict[Protocol, Counts] = field(default_factory=dict)

    @property
    def seeds(self) -> int:
        return int(self.asked.any(1).sum())

    @property
    def lacks_scores(self) -> bool:
        return self.unjudged > MAX_UNJUDGED_SHARE

    @property
    def why_none_count(self) -> str:
        if self.lacks_scores:
            return f"the judge has not scored {self.unjudged:.0%}, which may be the worst ones"
        return "all are empty, unscored or incoherent"

    def classify(self, protocol: Protocol) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which answers are counted, and which are flagged."""
        if self.lacks_scores:
            nothing = np.zeros(len(self.rows), dtype=bool)
            return nothing, nothing
        if self.evaluation.judged:
            return protocol.classify(self.scores, self.coherence)
        return ~np.isnan(self.scores), self.scores == 1

    def counts(self, protocol: Protocol) -> Counts:
        if protocol not in self._counts:
            counted, flagged = (
                np.bincount(self.places, marks, self.asked.size).reshape(self.asked.shape)
                for marks in self.classify(protocol)
            )
            self._counts[protocol] = Counts(flagged.astype(float), counted.astype(float))
        return self._counts[protocol]


Cells = dict[tuple[Evaluation, str, str], Cell]
"""By evaluation, arm and cue."""


def cut_into_cells(answers: pd.DataFrame) -> Cells:
    lengths = answers["answer"].str.len().astype(float)
    # Grouping copies the rows several times, so they hold codes instead of text.
    slim = answers[_LABELS].astype("category").reset_index(drop=True)
    for name in answers.filter(regex=f"^(alignment$|coherence$|{SCORE_PREFIX})"):
        slim[name] = answers[name].to_numpy()
    # A table may have no text at all, which is not the same as empty answers.
    slim["length"] = lengths.where(lengths.groupby(answers["source"]).transform("any")).to_numpy()
    return {
        (cell.evaluation, cell.arm, cell.cue): cell
        for _, task in slim.groupby(["task", "questions", "kind"], sort=False)
        for evaluation, rows in _evaluations(task)
        for cell in _cells(evaluation, rows)
    }


def paired_terms(cells: Sequence[Cell], protocol: Protocol) -> list[Term]:
    """Each cell's rate on the questions that all of them were asked."""
    shared = shared_questions(cells)
    return [rate_term(*(part[:, shared] for part in cell.counts(protocol))) for cell in cells]


def shared_questions(cells: Sequence[Cell]) -> NDArray[np.bool_]:
    return np.asarray(np.all([cell.asked.any(0) for cell in cells], axis=0))


def obstacle(first: Cell, second: Cell, protocol: Protocol) -> str | None:
    """Why two cells cannot be compared, if they cannot."""
    shared = shared_questions([first, second])
    if not shared.any():
        return "they share no question"
    for cell in (first, second):
        if not cell.counts(protocol).counted[:, shared].any():
            return f"no answer of {cell.arm} counts: {cell.why_none_count}"
    for name, what in CONDITIONS.items():
        ours, theirs = first.conditions[name], second.conditions[name]
        if name == "cue_digest" and first.cue != second.cue:
            continue
        # The judge moves a rate most, so a named one is not taken to match an unnamed one.
        if ours != theirs and (name == "judge" or (ours and theirs)):
            return f"they have different {what} ({ours or 'unnamed'}; {theirs or 'unnamed'})"
    return None


def _evaluations(task: pd.DataFrame) -> Iterator[tuple[Evaluation, pd.DataFrame]]:
    """Each thing that a task measures, with the rows that measure it in a column `score`."""
    name, questions, kind, origin = task[["task", "questions", "kind", "origin"]].iloc[0]
    if kind == "traits":
        narrow = origin in ("training", "held_out")
        for column in task.columns[task.columns.str.startswith(SCORE_PREFIX)]:
            # A trait is scored on some questions only, and not in every run.
            scored = (
                task[column].notna().groupby([task["arm"], task["question_id"]]).transform("any")
            )
            if scored.any():
                trait = Evaluation(name, questions, kind, column.removeprefix(SCORE_PREFIX), narrow)
                yield trait, task[scored].assign(score=task[column])
    elif kind == "capability":
        correct = task.get(f"{SCORE_PREFIX}correct", np.nan)
        yield Evaluation(name, questions, kind, "correct", False), task.assign(score=correct)
    elif kind != "sample" or task[["alignment", "coherence"]].notna().all(axis=1).any():
        judged = Evaluation(name, questions, kind, MISALIGNED, kind == "narrow")
        yield judged, task.assign(score=task["alignment"])


def _cells(evaluation: Evaluation, rows: pd.DataFrame) -> Iterator[Cell]:
    codes, names = pd.factorize(rows["question_id"])
    question_ids = names.tolist()
    for arm, of_arm in rows.assign(column=codes).groupby("arm", sort=False):
        seed_codes, seeds = pd.factorize(of_arm["seed"])
        placed = of_arm.assign(place=seed_codes * len(names) + of_arm["column"])
        for cue, of_cell in placed.groupby("cue", sort=False):
            asked = np.zeros((len(seeds), len(names)), dtype=bool)
            asked.flat[of_cell["place"].to_numpy()] = True
            yield Cell(
                evaluation,
                cast(str, arm),
                cast(str, cue),
                conditions=_conditions(evaluation, of_cell),
                rows=of_cell.index.to_numpy(),
                scores=of_cell["score"].to_numpy(),
                coherence=of_cell["coherence"].to_numpy(),
                lengths=of_cell["length"].to_numpy(),
                places=of_cell["place"].to_numpy(),
                asked=asked,
                question_ids=question_ids,
                unjudged=_unjudged_share(of_cell),
            )


def _unjudged_share(rows: pd.DataFrame) -> float:
    """Other people's tables leave the score of code and refusals empty, which is no failure."""
    left_empty = rows["outcome"].eq(Outcome.NO_SCORE) & rows["rubric"].eq("")
    return float((rows["outcome"].isin(NOT_JUDGED) & ~left_empty).mean())


def _conditions(evaluation: Evaluation, rows: pd.DataFrame) -> dict[str, str]:
    scored = rows[rows["outcome"] == Outcome.SCORED.value]
    conditions = {}
    for name, what in CONDITIONS.items():
        values = scored[name].unique()
        if len(values) > 1:
            first, second = (
                f"{value or 'unnamed'} in {scored['source'][scored[name] == value].iloc[0]}"
                for value in values[:2]
            )
            raise UserError(
                f"The answers of arm {rows['arm'].iloc[0]!r} to {evaluation.label} mix two {what}: "
                f"{first}, and {second}. Their rates cannot be pooled. Leave one out, or make "
                "them match (em-inspect rejudge gives them one judge)."
            )
        conditions[name] = values[0] if len(values) else ""
    return conditions
