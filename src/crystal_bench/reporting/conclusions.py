"""Say in plain sentences what a comparison shows."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from crystal_bench.reporting import wording
from crystal_bench.scoring.metrics import METRICS

SIGNIFICANCE = 0.05

_Comparison = Mapping[str, Any]


def leader(comparison: _Comparison) -> str:
    top, key = comparison["runs"][0], comparison["ranked_by"]
    tied = [run["name"] for run in comparison["runs"] if run[key] == top[key]]
    who = f"{', '.join(tied[:-1])} and {tied[-1]} share the first rank" if tied[1:] else f"{top['name']} ranks first"
    return f"{who} by {METRICS[key].label}, with {wording.rate(top[key])}."


def differences(comparison: _Comparison) -> Iterator[str]:
    """One sentence for the top run against each other one, and for each two that are neighbours in rank."""
    names = [run["name"] for run in comparison["runs"]]
    alike = []
    for one, other in dict.fromkeys([*((names[0], other) for other in names[1:]), *pairwise(names)]):
        gaps = [
            f"{'higher' if test['difference'] > 0 else 'lower'} in {METRICS[test['metric']].label} "
            f"by {abs(test['difference']):.3f}"
            for test in shown_tests(comparison)
            if (test["a"], test["b"]) == (one, other) and test["p_holm"] < SIGNIFICANCE
        ]
        if gaps:
            yield f"Compared with {other}, {one} is {', and '.join(gaps)}."
        else:
            alike.append(f"between {one} and {other}")
    if alike:
        yield f"These questions show no clear difference {', or '.join(alike)}."


def notes(comparison: _Comparison) -> Iterator[str]:
    """Each note once, with the runs that it is about unless that is all of them."""
    runs = comparison["runs"]
    for note in dict.fromkeys(note for run in runs for note in run["notes"]):
        names = [run["name"] for run in runs if note in run["notes"]]
        yield note if len(names) == len(runs) else f"{', '.join(names)}: {note}"


def shown_tests(comparison: _Comparison) -> list[Mapping[str, Any]]:
    shown = {metric.key for metric in wording.shown_metrics(comparison["runs"][0])}
    return [test for test in comparison["tests"] if test["metric"] in shown]


def warnings(comparison: _Comparison) -> Iterator[str]:
    for run in comparison["runs"]:
        for baseline in comparison["baselines"]:
            lower = [
                metric.label
                for metric in wording.shown_metrics(run)
                if metric.tested and run[metric.key] < (baseline.get(metric.key) or 0)
            ]
            if lower:
                yield f'{run["name"]} is below the baseline "{baseline["name"]}" in {", ".join(lower)}.'


def is_best(comparison: _Comparison, run: Mapping[str, Any], key: str) -> bool:
    """A value that every run shares is not marked."""
    values = {one.get(key) or 0 for one in comparison["runs"]}
    return len(values) > 1 and METRICS[key].headline and run in comparison["runs"] and run.get(key) == max(values)


def differs_from_the_top(comparison: _Comparison, run: Mapping[str, Any], key: str) -> bool:
    pair = (key, comparison["runs"][0]["name"], run["name"])
    return any(
        (test["metric"], test["a"], test["b"]) == pair and test["p_holm"] < SIGNIFICANCE for test in comparison["tests"]
    )
