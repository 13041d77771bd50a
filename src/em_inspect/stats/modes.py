"""Whether scores fall into two groups, and where the gap between them is."""

from typing import NamedTuple

import numpy as np

from em_inspect.stats.variance import ALPHA, Floats

FEWEST_SCORES = 20
_MOST_SCORES = 20_000
_BLUR = 5
"""Judges favour multiples of 5 and 10. Unblurred, each of those would count as a mode."""


class Modes(NamedTuple):
    dip: float
    p: float
    valley: float
    """The score at the bottom of the deepest gap. NaN where one mode is not ruled out."""


def find_modes(scores: Floats) -> Modes:
    """Hartigan's dip test on 0-100 scores."""
    from diptest import diptest

    if len(scores) < FEWEST_SCORES:
        return Modes(np.nan, np.nan, np.nan)
    random = np.random.default_rng(0)
    sample = random.permutation(np.sort(scores))[:_MOST_SCORES]
    dip, p = diptest(sample + random.uniform(-_BLUR, _BLUR, len(sample)))
    return Modes(float(dip), float(p), _valley(scores) if p < ALPHA else np.nan)


def _valley(scores: Floats) -> float:
    grid = np.arange(101)
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / _BLUR) ** 2)
    density = kernel @ np.bincount(scores.round().astype(int), minlength=len(grid))
    lower_peak = np.minimum(
        np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1]
    )
    depth = lower_peak - density
    return float(depth.argmax()) if depth.any() else np.nan
