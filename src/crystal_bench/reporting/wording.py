"""The words and number formats that every view of a score shares."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from crystal_bench.records import SampleScore, StepCheck
from crystal_bench.scoring.diagnosis import steps_confirmed, steps_established
from crystal_bench.scoring.inputs.difficulty import difficulty_title
from crystal_bench.scoring.metrics import METRICS, Metric

ON_REQUEST = ("lis_ratio", "count_ceiling")
NO_CAUSE = "not shown"
TERMS = {
    "Sound": "The answer is right, no step is false, most steps are confirmed, and every required check is done.",
    "Partial": "The answer is right and no step is false, but too little is confirmed, or a check is not done.",
    "Lucky guess": "The answer is right, but a step is false, or no step gives a reason for it.",
    "Sound but wrong": "The steps reach the reference's result, but the answer is another.",
    "Failure": "The answer is wrong, and the steps are not sound.",
    "Perception": "The first false step misreads the picture or the question.",
    "Knowledge": "It uses a wrong definition, formula or fact about the world. Only a step judge names this cause.",
    "Calculation": "Its arithmetic is false.",
    "Logic": "It does not follow from the steps before it. Only a step judge names this cause.",
    "Not shown": "A step conflicts with the reference, but nothing shows why.",
    "Missing step": "No confirmed step states a fact of the reference. That is no false step.",
}
OUTCOMES = {"verified": "confirmed", "rejected": "false", "ignored": "not checked"}
REFERENCE_OUTCOMES = {"verified": "established", "rejected": "not established", "ignored": "not owed"}


def rate(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def shown_metrics(summary: Mapping[str, Any]) -> list[Metric]:
    """A second accuracy is shown only where it can differ, or where runs are ranked by it."""
    tolerant = summary.get("samples_with_tolerance", 0)
    hidden = set(ON_REQUEST if tolerant else ("accuracy", *ON_REQUEST)).difference(summary.get("also_shown", ()))
    shown = [metric for key, metric in METRICS.items() if summary.get(key) is not None and key not in hidden]
    first = "accuracy" if 2 * tolerant > summary["samples"] else "exact_accuracy"
    return sorted(shown, key=lambda metric: metric.key != first)


def showing(summary: Mapping[str, Any], metrics: Iterable[str]) -> dict[str, Any]:
    """Return a summary whose views also have these metrics."""
    return {**summary, "also_shown": list(metrics)}


def headline_metrics(summary: Mapping[str, Any]) -> list[Metric]:
    return [metric for metric in shown_metrics(summary) if metric.headline]


def marked(name: str, summary: Mapping[str, Any]) -> str:
    """A table may be copied without its notes, so this stands in the table itself."""
    return f"{name} (without pictures)" if summary.get("without_pictures") else name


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


def diagnoses(summary: Mapping[str, Any]) -> dict[str, int]:
    return {**summary["diagnoses"], **({"no steps": count} if (count := summary["without_steps"]) else {})}


def facts(summary: Mapping[str, Any]) -> dict[str, str]:
    """The counts that stand under a summary's table. Those with nothing to say are left out."""
    errors, read = summary.get("errors", {}), summary.get("readings")
    lines = {
        "Accuracy by chance": rate(summary["chance"]) if "chance" in summary else "",
        "Diagnoses": counts(diagnoses(summary)) if summary["diagnoses"] else "",
        "Samples with each kind of error or gap": counts(errors["kinds"]) if errors else "",
        "Causes of first errors": counts(causes(summary)),
        **{f"Required check {name}": check_counts(one) for name, one in summary.get("checks", {}).items()},
        "Values read": "{read:,}, and {right:,} of them rightly".format(**read) if read else "",
        "First errors": f"{shown:,} shown to be false ({counts(errors['position'])})"
        if (shown := errors.get("shown"))
        else "",
        "Steps not checked": f"{errors['steps_unchecked']:.0%}" if "steps_unchecked" in errors else "",
        "Step judge": judge_totals(summary["step_judge"]) if "step_judge" in summary else "",
        "Statuses": counts(summary["statuses"]),
        "Tokens": counts(summary.get("tokens", {})).replace("_tokens", ""),
    }
    return {name: line for name, line in lines.items() if line}


def causes(summary: Mapping[str, Any]) -> dict[str, int]:
    named = summary.get("causes", {})
    shown = summary["errors"]["shown"] if "causes" in summary else 0
    unknown = shown - sum(count for name, count in named.items() if name != "skipped check")
    return {**named, **({NO_CAUSE: unknown} if unknown else {})}


def check_counts(by_outcome: Mapping[str, int]) -> str:
    total = sum(by_outcome.values())
    faults = [
        f"{outcome} in {by_outcome[outcome]:,} of {total:,}" for outcome in ("skipped", "wrong") if by_outcome[outcome]
    ]
    return ", ".join(faults) or f"done in {total:,} of {total:,}"


def judge_totals(totals: Mapping[str, Any]) -> str:
    agreement = "" if totals["agreement"] is None else f"; all votes agree on {totals['agreement']:.0%} of steps"
    tokens = f"{totals['prompt_tokens']:,} prompt and {totals['completion_tokens']:,} completion tokens"
    return f"{totals['responses']:,} responses, {totals['failed']:,} failed; {tokens}{agreement}"


def finding(check: StepCheck) -> str:
    """A check's reason, with who made it if that was not the built-in checker."""
    return check.reason if check.by in ("rules", "reader", "table") else f"{check.reason} (by the {check.by})"


def diagnosis_sentence(sample: SampleScore) -> str:
    alignment = sample.alignment
    if sample.chain is None and not (alignment.is_checked or alignment.judging):
        return "There are no reference steps, so only the answer is scored."
    if not alignment.predicted:
        return "The response has no steps, so only its answer is judged."
    if alignment.judging and alignment.judging.failed:
        return "The step judge gave no usable reply, so there is no diagnosis."
    several = f" Chain {(sample.chain or 0) + 1} of {len(sample.reference.chains)} suits it best."
    chain = several if len(sample.reference.chains) > 1 else ""
    if alignment.is_checked:
        is_right = sample.correct if sample.reference.tolerance else sample.exact_correct
        verdict = "The answer has no verdict" if sample.diagnosis is None else sample.diagnosis.capitalize()
        answer = {None: "", True: "the answer is right, and ", False: "the answer is wrong, and "}[is_right]
        return f"{verdict}: {answer}{_what_the_checks_show(sample)}.{_what_to_fix(sample)}{chain}"
    matched = f"{len(alignment.matches)} of {len(alignment.reference)} reference steps are matched."
    return f"{matched}{chain} Only topics were compared, and no fact was checked."


def _what_the_checks_show(sample: SampleScore) -> str:
    checks = sample.alignment.predicted_checks
    if sample.first_error is not None and not sample.first_error_is_suspected:
        reason = re.sub(r'\.("?)$', r"\1", finding(checks[sample.first_error]))
        return f"step {sample.first_error + 1} is false: {'it ' * reason.startswith('conflicts')}{reason}"
    if any(check.outcome == "rejected" for check in checks):
        return "a step is false"
    if sample.diagnosis == "lucky guess":
        return "no step gives a reason for it"
    confirmed, asserting = steps_confirmed(sample.alignment)
    established, owed = steps_established(sample.alignment)
    of_the_reference = f". Established: {established} of {owed} reference steps that are owed" if owed else ""
    of_the_response = f"Confirmed: {confirmed} of {asserting} steps that assert something"
    return f"no step is shown to be false. {of_the_response}{of_the_reference}"


def _what_to_fix(sample: SampleScore) -> str:
    cause = "" if sample.cause in (None, "skipped check") else f" The cause is {sample.cause}."
    undone = [f"{name} is {outcome}" for name, outcome in sample.checks.items() if outcome != "done"]
    return cause + (f" Of the required checks, {', and '.join(undone)}." if undone else "")
