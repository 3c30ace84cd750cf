"""Average the samples into the summary that the library, the metric and the command line all return."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from crystal_bench.records import SAMPLE_SOURCE_PREFIX, Reference, SampleScore
from crystal_bench.scoring.difficulty import LEVELS
from crystal_bench.scoring.statistics import bootstrap_intervals

SAMPLE_NOTE = "Measured on the built-in sample, not on the CRYSTAL benchmark."

# Each rate in the summary, and the field of a sample that it averages.
RATES = {
    "accuracy": "correct",
    "exact_accuracy": "exact_correct",
    "match_f1": "match_f1",
    "precision": "precision",
    "recall": "recall",
    "lis_ratio": "lis_ratio",
    "ordered_f1": "ordered_f1",
    "count_ceiling": "count_ceiling",
    "verified_f1": "verified_f1",
}


def summarise(samples: Sequence[SampleScore], signature: str) -> dict[str, Any]:
    by_difficulty = _breakdown(samples, "difficulty")
    return {
        **_means(samples),
        "reference_steps": fmean(len(sample.alignment.reference) for sample in samples),
        "cut_steps": sum(sample.cut_steps for sample in samples),
        "intervals": _intervals(samples),
        "by_source": _breakdown(samples, "source"),
        "by_difficulty": {name: by_difficulty[name] for name in (*LEVELS, *by_difficulty) if name in by_difficulty},
        "diagnoses": _counts(sample.diagnosis for sample in samples),
        "statuses": _counts(sample.status for sample in samples),
        "notes": _notes(samples),
        "signature": signature,
    }


def rate_values(samples: Sequence[SampleScore], rate: str) -> list[float]:
    """Return each sample's value, without the samples that have none."""
    return [float(value) for sample in samples if (value := getattr(sample, RATES[rate])) is not None]


def _means(samples: Sequence[SampleScore]) -> dict[str, Any]:
    means = {rate: fmean(values) if (values := rate_values(samples, rate)) else None for rate in RATES}
    if means["verified_f1"] is None:
        del means["verified_f1"]
    return {"samples": len(samples), **means, "steps": fmean(len(sample.alignment.predicted) for sample in samples)}


def _intervals(samples: Sequence[SampleScore]) -> dict[str, list[float]]:
    by_count: dict[int, dict[str, list[float]]] = defaultdict(dict)
    for rate in RATES:
        if values := rate_values(samples, rate):
            by_count[len(values)][rate] = values
    intervals: dict[str, list[float]] = {}
    for columns in by_count.values():
        intervals.update(zip(columns, bootstrap_intervals(np.array(list(columns.values())).T).tolist(), strict=True))
    return intervals


def _breakdown(samples: Sequence[SampleScore], field: str) -> dict[str, dict[str, Any]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[getattr(sample.reference, field) or "unknown"].append(sample)
    return {} if set(groups) == {"unknown"} else {name: _means(groups[name]) for name in sorted(groups)}


def _counts(names: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, names)).most_common())


def _notes(samples: Sequence[SampleScore]) -> list[str]:
    """Say what a reader must know before trusting the means."""
    total, any_graded = len(samples), any(sample.correct is not None for sample in samples)
    counted = {
        "have no prediction and score 0": sum(sample.status == "missing" for sample in samples),
        "are failed calls and score 0": sum(sample.status == "failed" for sample in samples),
        "got no verdict from the judge and count as wrong": sum(sample.status == "judge_failed" for sample in samples),
        "have an answer that could not be checked in time, which counts as wrong": sum(
            sample.rule == "timeout" for sample in samples
        ),
        "have no gold answer and are left out of accuracy": sum(
            sample.correct is None and (any_graded or bool(sample.reference.question)) for sample in samples
        ),
        "have steps that were cut at the encoder's length limit": sum(sample.cut_steps > 0 for sample in samples),
    }
    notes = [f"{count:,} of {total:,} samples {what}." for what, count in counted.items() if count]
    return sample_note(sample.reference for sample in samples) + notes


def sample_note(references: Iterable[Reference]) -> list[str]:
    return [SAMPLE_NOTE] if any((row.source or "").startswith(SAMPLE_SOURCE_PREFIX) for row in references) else []
