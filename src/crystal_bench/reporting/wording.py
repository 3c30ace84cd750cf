"""The words and number formats that every view of a score shares."""

from collections.abc import Mapping
from typing import Any

from crystal_bench.inputs.difficulty import difficulty_title
from crystal_bench.records import SampleScore
from crystal_bench.scoring.metrics import METRICS, Metric

_DIAGNOSES = {
    "sound": "the answer is right, and the steps follow the reference",
    "partial": "the answer is right, but the steps follow the reference only in part",
    "lucky guess": "the answer is right, but the steps do not show why",
    "sound but wrong": "the steps follow the reference, but the answer is wrong",
    "failure": "the answer is wrong, and the steps do not follow the reference closely",
}


def rate(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def shown_metrics(summary: Mapping[str, Any]) -> list[Metric]:
    return [metric for key, metric in METRICS.items() if summary.get(key) is not None]


def headline_metrics(summary: Mapping[str, Any]) -> list[Metric]:
    return [metric for metric in shown_metrics(summary) if metric.headline]


def label(summary: Mapping[str, Any], metric: Metric) -> str:
    return metric.label.replace("@k", f"@{summary.get('samples_per_question', 'k')}")


def mean(means: Mapping[str, Any], metric: Metric) -> str:
    return rate(means.get(metric.key))


def breakdowns(summary: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return each breakdown under its title: those asked for, and the two usual ones if they have several groups."""
    rated = sum(means["samples"] for name, means in summary["by_difficulty"].items() if name != "unknown")
    titles = {"source": "Source", "difficulty": difficulty_title(summary.get("estimated_difficulties", 0), rated)}
    usual = {column: groups for column in titles if len(groups := summary[f"by_{column}"]) > 1}
    return {titles.get(column, column): groups for column, groups in (usual | summary.get("by_column", {})).items()}


def interval(summary: Mapping[str, Any], name: str) -> str:
    bounds = summary["intervals"].get(name)
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}" if bounds else ""


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in by_name.items())


def diagnosis_sentence(sample: SampleScore) -> str:
    if sample.chain is None:
        return "There are no reference steps, so only the answer is scored."
    covered = f"{len(sample.alignment.matches)} of {len(sample.alignment.reference)} reference steps are matched."
    if len(sample.reference.chains) > 1:
        covered += f" Chain {sample.chain + 1} of {len(sample.reference.chains)} suits it best."
    if sample.diagnosis is None:
        return f"There is no gold answer, so only the steps are scored. {covered}"
    return f"{sample.diagnosis.capitalize()}: {_DIAGNOSES[sample.diagnosis]}. {covered}"
