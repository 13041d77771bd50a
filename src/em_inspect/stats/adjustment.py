"""Adjusting a rate for something that differs between two arms."""

import numpy as np
from numpy.typing import NDArray

from em_inspect.stats.variance import Floats

_BANDS = 4
_FEWEST_IN_A_BAND = 5


def standardised_rate(flagged: NDArray[np.bool_], values: Floats, reference: Floats) -> float:
    """The rate if `values` were spread as `reference` is. NaN where the two overlap too little."""
    if not len(reference) or np.isnan(reference).any():
        return np.nan
    inside = (values >= reference.min()) & (values <= reference.max())
    edges = np.quantile(reference, np.arange(1, _BANDS) / _BANDS)
    weights = np.bincount(np.searchsorted(edges, reference), minlength=_BANDS) / len(reference)
    bands = np.searchsorted(edges, values[inside])
    used = weights > 0
    answers = np.bincount(bands, minlength=_BANDS)[used]
    if answers.min() < _FEWEST_IN_A_BAND:
        return np.nan
    return float(weights[used] @ (np.bincount(bands, flagged[inside], _BANDS)[used] / answers))
