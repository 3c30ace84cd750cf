"""The words and number formats that every view of a score shares."""

from collections.abc import Mapping
from typing import Any

from crystal_bench.records import SampleScore

LABELS = {
    "accuracy": "Accuracy",
    "exact_accuracy": "Exact accuracy",
    "match_f1": "Match F1",
    "verified_f1": "Verified F1",
    "precision": "Precision",
    "recall": "Recall",
    "lis_ratio": "LIS ratio",
    "ordered_f1": "Ordered F1",
    "count_ceiling": "Count ceiling",
}
BREAKDOWNS = {"by_source": "Source", "by_difficulty": "Difficulty"}
BREAKDOWN_RATES = ("accuracy", "match_f1", "verified_f1", "precision", "recall", "ordered_f1")

_DIAGNOSES = {
    "sound": "the answer is right, and the steps follow the reference",
    "partial": "the answer is right, but the steps follow the reference only in part",
    "lucky guess": "the answer is right, but the steps do not show why",
    "sound but wrong": "the steps follow the reference, but the answer is wrong",
    "failure": "the answer is wrong, and the steps do not follow the reference closely",
}


def rate(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def interval(summary: Mapping[str, Any], name: str) -> str:
    bounds = summary["intervals"].get(name)
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}" if bounds else ""


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in by_name.items())


def diagnosis_sentence(sample: SampleScore) -> str:
    covered = f"{len(sample.alignment.matches)} of {len(sample.alignment.reference)} reference steps are matched."
    if sample.diagnosis is None:
        return f"There is no gold answer, so only the steps are scored. {covered}"
    return f"{sample.diagnosis.capitalize()}: {_DIAGNOSES[sample.diagnosis]}. {covered}"
