"""Answering the hypotheses that a study declared."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from em_inspect.analysis.cells import Cells
from em_inspect.analysis.contrasts import Contrast, decide, measure
from em_inspect.analysis.settings import Hypothesis, Settings
from em_inspect.stats.verdicts import Verdict


@dataclass(frozen=True)
class Tested:
    hypothesis: Hypothesis
    contrast: Contrast | None
    """None where one of the arms has no such answers."""

    @property
    def answer(self) -> Literal["supported", "contradicted", "not settled", "not tested"]:
        contrast = self.contrast
        if contrast is None or contrast.verdict == Verdict.REFUSED:
            return "not tested"
        if self.hypothesis.direction == "equivalent":
            if contrast.equivalent:
                return "supported"
            outside = max(contrast.change.low, -contrast.change.high) > contrast.margin
            differs = outside and contrast.verdict != Verdict.INCONCLUSIVE
            return "contradicted" if differs else "not settled"
        if contrast.verdict == Verdict.INCONCLUSIVE:
            return "not settled"
        predicted = Verdict(self.hypothesis.direction)
        return "supported" if contrast.verdict == predicted else "contradicted"


def answer_hypotheses(cells: Cells, settings: Settings) -> list[Tested]:
    """Those that stand as declared are corrected among themselves, and changed ones among all."""
    matches = [
        (hypothesis, contrast)
        for hypothesis in settings.hypotheses
        for contrast in _contrasts(hypothesis, cells, settings)
    ]
    among_all = decide([contrast for _, contrast in matches])
    declared = iter(decide([replace(c, declared=True) for h, c in matches if not h.changed]))
    tested = [
        Tested(hypothesis, exploratory if hypothesis.changed else next(declared))
        for (hypothesis, _), exploratory in zip(matches, among_all, strict=True)
    ]
    return [
        each
        for hypothesis in settings.hypotheses
        for each in [t for t in tested if t.hypothesis is hypothesis] or [Tested(hypothesis, None)]
    ]


def _contrasts(hypothesis: Hypothesis, cells: Cells, settings: Settings) -> Iterator[Contrast]:
    """One for each question set and trait of the task."""
    task = hypothesis.task.rpartition("/")[2]
    for (evaluation, arm, cue), cell in cells.items():
        if (
            (evaluation.task, arm, cue) == (task, hypothesis.arm, hypothesis.cue)
            and hypothesis.measure in (None, evaluation.measure)
            and (baseline := cells.get((evaluation, hypothesis.baseline, cue)))
        ):
            yield measure(cell, baseline, hypothesis.margin or settings.margin, settings.protocol)
