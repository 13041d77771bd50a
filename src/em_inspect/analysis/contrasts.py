"""Each arm against its baseline, paired by question."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from em_inspect.analysis.cells import Cell, Cells, obstacle, paired_terms, shared_questions
from em_inspect.analysis.settings import Settings
from em_inspect.logs.format import NO_CUE
from em_inspect.stats.intervals import Difference, difference
from em_inspect.stats.protocols import Protocol
from em_inspect.stats.variance import Spread, spread_of
from em_inspect.stats.verdicts import (
    Needed,
    Verdict,
    holm,
    needed_to_settle,
    verdict_of,
    within_margin,
)


@dataclass(frozen=True)
class Contrast:
    cell: Cell
    baseline: Cell
    margin: float
    verdict: Verdict = Verdict.REFUSED
    refusal: str | None = None
    rate: float = np.nan
    baseline_rate: float = np.nan
    """Both rates are on the questions that the two arms share."""
    change: Difference = Difference(np.nan, np.nan, np.nan, np.nan)  # noqa: RUF009
    spread: Spread | None = None
    p_adjusted: float = np.nan
    equivalent: bool = False
    comparisons: int = 1
    """How many contrasts it was corrected among."""
    declared: bool = False

    @property
    def questions(self) -> int:
        """How many were put to both arms."""
        return int(shared_questions([self.cell, self.baseline]).sum())

    @cached_property
    def needed(self) -> Needed:
        if self.spread is None or self.verdict != Verdict.INCONCLUSIVE:
            return Needed(None, None)
        seeds = max(self.cell.seeds, self.baseline.seeds)
        return needed_to_settle(self.spread, seeds, self.margin, self.comparisons)


def explore(cells: Cells, settings: Settings) -> list[Contrast]:
    """Every contrast with a baseline. Those of one kind are corrected together."""
    families = defaultdict(list)
    for (evaluation, arm, cue), cell in cells.items():
        if baseline := cells.get((evaluation, settings.baseline_of(arm) or "", cue)):
            family = (evaluation.kind, evaluation.measure, cue == NO_CUE)
            families[family].append(measure(cell, baseline, settings.margin, settings.protocol))
    return [contrast for family in families.values() for contrast in decide(family)]


def measure(cell: Cell, baseline: Cell, margin: float, protocol: Protocol) -> Contrast:
    """A contrast that has its numbers, and waits for `decide`."""
    if refusal := obstacle(cell, baseline, protocol):
        return Contrast(cell, baseline, margin, refusal=refusal)
    ours, theirs = paired_terms([cell, baseline], protocol)
    spread = spread_of(ours, -theirs)
    return Contrast(
        cell,
        baseline,
        margin,
        rate=float(ours.value),
        baseline_rate=float(theirs.value),
        change=difference(spread),
        spread=spread,
    )


def decide(family: Sequence[Contrast]) -> list[Contrast]:
    """Give each contrast its verdict, corrected for the others."""
    p_values = [contrast.change.p for contrast in family if contrast.spread]
    adjusted = iter(holm(p_values))

    def decided(contrast: Contrast, spread: Spread) -> Contrast:
        p, equivalent = next(adjusted), within_margin(spread, contrast.margin, len(p_values))
        return replace(
            contrast,
            verdict=verdict_of(contrast.change.value, p, equivalent),
            p_adjusted=p,
            equivalent=equivalent,
            comparisons=len(p_values),
        )

    return [decided(each, each.spread) if each.spread else each for each in family]
