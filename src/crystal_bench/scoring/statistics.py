"""Intervals from per-sample scores, which are computed once and then resampled."""

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1_000
_SEED = 0
_DRAWS_AT_ONCE = 2_000_000


def bootstrap_intervals(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the 95% percentile interval of each column's mean, as rows of (low, high). Rows are samples."""
    count = len(scores)
    generator = np.random.default_rng(_SEED)
    at_once = max(1, _DRAWS_AT_ONCE // count)
    means = []
    for done in range(0, RESAMPLES, at_once):
        draws = generator.integers(count, size=(min(at_once, RESAMPLES - done), count))
        times_drawn = np.array([np.bincount(draw, minlength=count) for draw in draws], dtype=np.float64)
        means.append(times_drawn @ scores / count)
    # Rounded, so that the last digit does not depend on the machine's matrix routine.
    return np.percentile(np.concatenate(means), [2.5, 97.5], axis=0).T.round(12)
