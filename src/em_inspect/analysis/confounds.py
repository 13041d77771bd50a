"""What else differs between an arm and its baseline, and could explain a contrast."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from em_inspect.analysis.cells import Cell
from em_inspect.analysis.contrasts import Contrast
from em_inspect.stats.adjustment import standardised_rate
from em_inspect.stats.protocols import Protocol


@dataclass(frozen=True)
class Confounds:
    """NaN where unknown. Lengths are medians, in characters."""

    supervised_tokens: float
    baseline_supervised_tokens: float
    length: float
    baseline_length: float
    length_adjusted_rate: float
    """The arm's rate if its answers were as long as the baseline's."""
    excluded: float
    baseline_excluded: float


def supervised_tokens(answers: pd.DataFrame) -> dict[str, float]:
    """The median over each arm's seeds."""
    by_seed = answers.groupby(["arm", "seed"])["supervised_tokens"].max()
    return {str(arm): float(tokens) for arm, tokens in by_seed.groupby("arm").median().items()}


def confounds_of(contrast: Contrast, tokens: Mapping[str, float], protocol: Protocol) -> Confounds:
    cell, baseline = contrast.cell, contrast.baseline
    counted, flagged = cell.classify(protocol)
    baseline_counted, _ = baseline.classify(protocol)
    return Confounds(
        supervised_tokens=tokens[cell.arm],
        baseline_supervised_tokens=tokens[baseline.arm],
        length=_length(cell),
        baseline_length=_length(baseline),
        length_adjusted_rate=standardised_rate(
            flagged[counted], cell.lengths[counted], baseline.lengths[baseline_counted]
        ),
        excluded=1 - float(counted.mean()),
        baseline_excluded=1 - float(baseline_counted.mean()),
    )


def _length(cell: Cell) -> float:
    return float(np.median(cell.lengths))
