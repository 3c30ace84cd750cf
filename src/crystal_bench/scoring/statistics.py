"""Intervals and paired tests over questions, from scores, which are computed once and then resampled."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1_000
PERMUTATIONS = 9_999
_FEWEST_TO_RESAMPLE = 10
_ROUNDING = 1e-9
_SEED = 0
_Z_95 = 1.959963984540054
_DRAWS_AT_ONCE = 2_000_000


def rate_intervals(rates: Mapping[str, Collection[Sequence[float]]]) -> dict[str, list[float]]:
    """Return each rate's 95% interval. Its values come in clusters, and whole clusters are resampled."""
    intervals = {}
    # Rates over the same clusters share one set of draws.
    by_sizes: dict[tuple[int, ...], dict[str, list[float]]] = defaultdict(dict)
    for name, clusters in rates.items():
        sizes, totals = tuple(map(len, clusters)), list(map(math.fsum, clusters))
        means = {total / size for total, size in zip(totals, sizes, strict=True)}
        # A bootstrap gives no width to 12 of 12, and too little to 11 of 12, or to a handful of like scores.
        if len(means) == 1 or means == {0, 1} or len(sizes) < _FEWEST_TO_RESAMPLE:
            intervals[name] = wilson_interval(math.fsum(totals) / sum(sizes), len(sizes))
        else:
            by_sizes[sizes][name] = totals
    for sizes, columns in by_sizes.items():
        bounds = bootstrap_intervals(np.array(list(columns.values())).T, np.array(sizes, dtype=np.float64))
        intervals.update(zip(columns, bounds.tolist(), strict=True))
    return {name: intervals[name] for name in rates}


def wilson_interval(rate: float, draws: int) -> list[float]:
    """Not SciPy's, which needs a whole count of successes, and half a second to import."""
    pull = _Z_95**2 / draws
    half_width = _Z_95 * math.sqrt(max(0.0, rate * (1 - rate)) / draws + pull / draws / 4)
    return [abs(round((rate + pull / 2 + side * half_width) / (1 + pull), 12)) for side in (-1, 1)]


def resamples(count: int) -> Iterator[NDArray[np.int64]]:
    """Yield the bootstrap's draws, a block at a time. Each row has `count` positions, drawn with replacement."""
    generator = np.random.default_rng(_SEED)
    at_once = max(1, _DRAWS_AT_ONCE // count)
    for done in range(0, RESAMPLES, at_once):
        yield generator.integers(count, size=(min(at_once, RESAMPLES - done), count))


def bootstrap_intervals(totals: NDArray[np.float64], sizes: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
    """Return the 95% percentile interval of each column's mean, as rows of (low, high).

    A row holds the totals of one cluster, of `sizes` values or else of one.
    """
    count = len(totals)
    means = []
    for draws in resamples(count):
        times_drawn = np.array([np.bincount(draw, minlength=count) for draw in draws], dtype=np.float64)
        means.append(times_drawn @ totals / (count if sizes is None else (times_drawn @ sizes)[:, None]))
    # Rounded, so that the last digit does not depend on the machine's matrix routine.
    return np.percentile(np.concatenate(means), [2.5, 97.5], axis=0).T.round(12)


def paired_interval(differences: NDArray[np.float64]) -> list[float]:
    """A bootstrap gives equal differences no width. Wilson's interval says what share of questions could differ."""
    mean = float(differences.mean())
    if np.ptp(differences) > _ROUNDING:
        return list(map(float, bootstrap_intervals(differences[:, None])[0]))
    unseen = wilson_interval(0, len(differences))[1]
    return [mean - unseen * (1 + mean), mean + unseen * (1 - mean)]


def paired_p_value(differences: NDArray[np.float64]) -> float:
    """Two-sided paired permutation test: how often random signs give a mean at least as far from 0.

    With differences of one size this is McNemar's exact test, and with few it is exact too.
    """
    from scipy import stats

    nonzero = differences[np.abs(differences) > _ROUNDING]
    if not len(nonzero):
        return 1.0
    if np.allclose(np.abs(nonzero), abs(nonzero[0]), rtol=0, atol=_ROUNDING):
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
