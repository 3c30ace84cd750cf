"""A leaderboard: runs ranked, what no reasoning earns, and a paired test for each two runs."""

from collections.abc import Mapping
from itertools import combinations
from random import Random
from typing import Any

import numpy as np

from crystal_bench.parsing.prose import split_steps
from crystal_bench.records import Report
from crystal_bench.scoring import Scorer
from crystal_bench.scoring.statistics import bootstrap_intervals, holm, paired_p_value
from crystal_bench.scoring.summary import rate_values

COMPARISON_FORMAT = 1

_TESTED = ("accuracy", "match_f1", "ordered_f1", "verified_f1")


def compare(reports: Mapping[str, Report], scorer: Scorer) -> dict[str, Any]:
    """The reports must be of the same samples, scored by `scorer`. Runs are ranked by Match F1."""
    ranked = dict(sorted(reports.items(), key=lambda item: -item[1].summary["match_f1"]))
    best = next(iter(ranked.values()))
    return {
        "format": COMPARISON_FORMAT,
        "signature": scorer.signature,
        "samples": len(best.samples),
        "runs": [{"name": name, **report.summary} for name, report in ranked.items()],
        "baselines": [{"name": name, **report.summary} for name, report in _baselines(best, scorer).items()],
        "tests": [test for rate in _TESTED if best.summary.get(rate) is not None for test in _tests(ranked, rate)],
    }


def _baselines(best: Report, scorer: Scorer) -> dict[str, Report]:
    references = [sample.reference for sample in best.samples]
    predictions: dict[str, list[Any]] = {}
    if all(reference.question for reference in references):
        predictions["repeats the question"] = [[step.text for step in split_steps(row.question)] for row in references]
    if len(references) > 1:
        # A shuffled ring, so that no row keeps its own: neighbouring rows are often about one picture.
        ring = Random(0).sample(range(len(references)), len(references))
        following = dict(zip(ring, ring[1:] + ring[:1], strict=True))
        others = [best.samples[following[position]] for position in range(len(references))]
        predictions["another question's response"] = [
            {"reasoning_steps": other.alignment.predicted, "answer": other.answer} for other in others
        ]
    return {name: scorer.score(rows, references) for name, rows in predictions.items()}


def _tests(ranked: Mapping[str, Report], rate: str) -> list[dict[str, Any]]:
    values = {name: np.array(rate_values(report.samples, rate)) for name, report in ranked.items()}
    gaps = {(one, other): values[one] - values[other] for one, other in combinations(values, 2)}
    p_values = [paired_p_value(gap) for gap in gaps.values()]
    return [
        {
            "metric": rate,
            "a": one,
            "b": other,
            "difference": float(gap.mean()),
            "interval": bootstrap_intervals(gap[:, None])[0].tolist(),
            "p_value": p_value,
            "p_holm": corrected,
        }
        for ((one, other), gap), p_value, corrected in zip(gaps.items(), p_values, holm(p_values), strict=True)
    ]
