"""Rank runs, with a paired test for each two of them."""

from collections.abc import Hashable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crystal_bench.errors import InputError
from crystal_bench.reporting.wording import ON_REQUEST, showing
from crystal_bench.scoring.metrics import METRICS, Metric, by_question, clustered_values
from crystal_bench.scoring.statistics import holm, paired_interval, paired_p_value
from crystal_bench.scoring.summary import Scores

COMPARISON_FORMAT = 1

_HINTS = {
    "verified_f1": " Add --verify for verified_f1.",
    "checks_done": " For checks_done, give the references required_checks.",
}


def ranked_with_tests(
    reports: Mapping[str, Scores], rank_by: str | None = None, all_metrics: bool = False
) -> dict[str, Any]:
    """The default ranking is by Match F1, if there is any."""
    has_steps = any(report.summary["match_f1"] is not None for report in reports.values())
    rank_by = rank_by or ("match_f1" if has_steps else "exact_accuracy")
    scores = {name: mean_of(report, rank_by) for name, report in reports.items()}
    ranked = dict(sorted(reports.items(), key=lambda item: -scores[item[0]]))
    best = next(iter(ranked.values()))
    tested = [
        metric
        for key, metric in METRICS.items()
        if metric.tested and all(one.summary.get(key) is not None for one in reports.values())
    ]
    shown = [rank_by, *(ON_REQUEST if all_metrics else ())]
    return {
        "format": COMPARISON_FORMAT,
        "signature": best.summary["signature"],
        "ranked_by": rank_by,
        "samples": len(best.samples),
        "questions": best.summary["questions"],
        "runs": [{"name": name, **showing(report.summary, shown)} for name, report in ranked.items()],
        "baselines": [],
        "tests": [test for metric in tested for test in _tests(ranked, metric)],
    }


def mean_of(report: Scores, key: str) -> float:
    """Return a metric that a user named."""
    summary: Mapping[str, Any] = report.summary
    if key not in METRICS or summary.get(key) is None:
        known = ", ".join(name for name in METRICS if summary.get(name) is not None)
        hint = _HINTS.get(key, "")
        raise InputError(f"These scores have no {key!r}. They have {known}.{hint}")
    return float(summary[key])


def _tests(ranked: Mapping[str, Scores], metric: Metric) -> list[dict[str, Any]]:
    values = {name: clustered_values(metric, by_question(report.samples)) for name, report in ranked.items()}
    gaps = {(one, other): _gaps(values[one], values[other]) for one, other in combinations(values, 2)}
    gaps = {pair: gap for pair, gap in gaps.items() if len(gap)}
    p_values = [paired_p_value(gap) for gap in gaps.values()]
    return [
        {
            "metric": metric.key,
            "a": one,
            "b": other,
            "difference": float(gap.mean()),
            "interval": paired_interval(gap),
            "p_value": p_value,
            "p_holm": corrected,
        }
        for ((one, other), gap), p_value, corrected in zip(gaps.items(), p_values, holm(p_values), strict=True)
    ]


def _gaps(one: Mapping[Hashable, list[float]], other: Mapping[Hashable, list[float]]) -> NDArray[np.float64]:
    """One difference for each distinct question that both runs have a value for, weighted as in their means."""
    shared = [key for key in one if key in other]

    def weighted(clusters: Mapping[Hashable, list[float]]) -> NDArray[np.float64]:
        count = sum(len(clusters[key]) for key in shared)
        return np.array([sum(clusters[key]) * len(shared) / count for key in shared])

    return weighted(one) - weighted(other)
