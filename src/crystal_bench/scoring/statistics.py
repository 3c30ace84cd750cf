"""Intervals and paired tests from per-sample scores, which are computed once and then resampled."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1_000
PERMUTATIONS = 9_999
_ROUNDING = 1e-9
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


def paired_p_value(differences: NDArray[np.float64]) -> float:
    """Two-sided paired permutation test: how often random signs give a mean at least as far from 0.

    With differences of ±1 this is McNemar's exact test, and with few it is exact too.
    """
    from scipy import stats

    nonzero = differences[np.abs(differences) > _ROUNDING]
    if not len(nonzero):
        return 1.0
    if np.all(np.abs(nonzero) == 1):
        return float(stats.binomtest(int((nonzero > 0).sum()), len(nonzero)).pvalue)
    observed = abs(nonzero.sum()) - _ROUNDING
    if 2 ** len(nonzero) <= PERMUTATIONS:
        return float(np.mean(np.abs(np.array(list(product((-1, 1), repeat=len(nonzero)))) @ nonzero) >= observed))
    generator = np.random.default_rng(_SEED)
    at_once = max(1, _DRAWS_AT_ONCE // len(nonzero))
    as_far = 0
    for done in range(0, PERMUTATIONS, at_once):
        signs = 2 * generator.integers(2, size=(min(at_once, PERMUTATIONS - done), len(nonzero)), dtype=np.int8) - 1
        as_far += int((np.abs(signs @ nonzero) >= observed).sum())
    return (as_far + 1) / (PERMUTATIONS + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct for testing many pairs at once."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(value) for value in np.minimum(stepped, 1)[np.argsort(order)]]
