"""Decide whether a run may ship: floors on its metrics, and limits on their drop from a baseline run."""

from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from statistics import fmean
from typing import TypedDict

from crystal_bench.reporting.ranking import mean_of
from crystal_bench.scoring.metrics import METRICS, by_question, values_of
from crystal_bench.scoring.summary import Scores
from crystal_bench.scoring.text.printable import markdown_code, markdown_table, markdown_text

# So that 0.8 - 0.7 is no more than 0.1.
_ROUNDING = 1e-9
_LISTED_REGRESSIONS = 50


class Check(TypedDict):
    metric: str
    value: float
    baseline: float | None
    least: float
    passed: bool


class Regression(TypedDict):
    id: str
    metric: str
    before: float
    after: float
    gold: str
    answer: str


class Gate(TypedDict):
    passed: bool
    checks: list[Check]
    missing_evidence: list[str]
    """Each gap that is larger than allowed. One is enough to fail."""
    regressions: list[Regression]
    signature: str
    notes: list[str]


def check_gate(
    run: Scores,
    baseline: Scores | None,
    floors: Mapping[str, float],
    drops: Mapping[str, float],
    most_missing: float = 0,
) -> Gate:
    checks = [_check(run, key, None, floor) for key, floor in floors.items()]
    regressions: list[Regression] = []
    gaps, notes = list(_gaps("This run", run, [*floors, *drops], False)), run.summary["notes"]
    if baseline:
        gaps += _gaps("The baseline", baseline, drops, True)
        notes = notes + [f"Baseline: {note}" for note in baseline.summary["notes"] if note not in notes]
        checks += [
            _check(run, key, mean_of(baseline, key), mean_of(baseline, key) - drop) for key, drop in drops.items()
        ]
        for key in dict.fromkeys(["exact_accuracy", *drops]):
            regressions += sorted(_regressions(run, baseline, key), key=lambda one: one["after"] - one["before"])
    missing = [sentence for share, sentence in gaps if share > most_missing + _ROUNDING]
    return {
        "passed": all(check["passed"] for check in checks) and not missing,
        "checks": checks,
        "missing_evidence": missing,
        "regressions": regressions,
        "signature": run.summary["signature"],
        "notes": notes,
    }


def as_markdown(gate: Gate) -> str:
    checks = [
        (
            METRICS[check["metric"]].label,
            f"{check['value']:.4f}",
            "–" if check["baseline"] is None else f"{check['baseline']:.4f}",
            f"{check['least']:.4f}",
            "passed" if check["passed"] else "FAILED",
        )
        for check in gate["checks"]
    ]
    parts = [
        f"## The gate {'passed' if gate['passed'] else 'failed'}",
        markdown_table(("Metric", "This run", "Baseline", "At least", "Result"), checks),
    ]
    if missing := gate["missing_evidence"]:
        parts += ["### Evidence is missing", *missing, "Mend that, or allow a share of it with `--max-missing`."]
    if regressions := gate["regressions"]:
        rows = [
            (
                one["id"],
                METRICS[one["metric"]].label,
                f"{one['before']:.2f}",
                f"{one['after']:.2f}",
                one["gold"][:80],
                one["answer"][:80],
            )
            for one in regressions[:_LISTED_REGRESSIONS]
        ]
        parts += [
            f"### {len({one['id'] for one in regressions}):,} question(s) regressed",
            markdown_table(("Id", "Metric", "Before", "After", "Gold", "Answer"), rows),
        ]
        if len(rows) < len(regressions):
            parts.append(f"These are {len(rows)} of {len(regressions):,} rows. `--json` lists them all.")
    notes = (markdown_text(f"Note: {note}") for note in gate["notes"])
    return "\n\n".join([*parts, *notes, f"Signature: {markdown_code(gate['signature'])}"]) + "\n"


def _gaps(owner: str, report: Scores, keys: Iterable[str], counts_failures: bool) -> Iterator[tuple[float, str]]:
    """A failed call scores 0. That counts against a run, but would make a baseline easy to beat."""
    samples = report.samples
    for key in dict.fromkeys(keys):
        metric = METRICS[key]
        expected = [one for one in samples if one.reference.required_checks] if key == "checks_done" else samples
        of_sample = metric.of_sample or attrgetter("exact_correct")
        if count := sum(of_sample(sample) is None for sample in expected):
            yield count / len(expected), f"{owner} has no {metric.label} for {count:,} of {len(expected):,} samples."
    failures = ("failed", "missing", "judge_failed") if counts_failures else ()
    if count := sum(sample.status in failures for sample in samples):
        yield count / len(samples), f"{owner} has a failed or missing call for {count:,} of {len(samples):,} samples."


def _check(run: Scores, key: str, baseline: float | None, least: float) -> Check:
    value = mean_of(run, key)
    return {"metric": key, "value": value, "baseline": baseline, "least": least, "passed": value >= least - _ROUNDING}


def _regressions(run: Scores, baseline: Scores, key: str) -> Iterator[Regression]:
    earlier = {samples[0].id: values_of(METRICS[key], samples) for samples in by_question(baseline.samples)}
    for samples in by_question(run.samples):
        before, after = earlier[samples[0].id], values_of(METRICS[key], samples)
        if before and after and fmean(after) < fmean(before) - _ROUNDING:
            worst = min(samples, key=lambda sample: bool(sample.exact_correct))
            gold = " or ".join(worst.reference.gold)
            yield Regression(
                id=worst.id, metric=key, before=fmean(before), after=fmean(after), gold=gold, answer=worst.answer
            )
