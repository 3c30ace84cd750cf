"""Compare runs with each other, and with what no reasoning earns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.records import Prediction, Question
from crystal_bench.reporting.figures import paper_figures
from crystal_bench.reporting.leaderboard import tests_table
from crystal_bench.reporting.ranking import ranked_with_tests
from crystal_bench.reporting.report import Report, load_results
from crystal_bench.running.runs import Run, check_comparable
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.metrics import by_question
from crystal_bench.scoring.parsing import from_fields
from crystal_bench.scoring.parsing.prose import split_steps

_Runs = Mapping[str, Report | str | os.PathLike[str]]


def compare(runs: _Runs) -> Any:
    """Test each two runs against each other on the same questions, and return a pandas DataFrame.

    `runs` gives each name a `Report`, or a folder of stored results. A row has a metric, the runs `a` and `b`, their
    means, the difference with its 95% interval, and the p-value before and after Holm's correction.
    """
    if not isinstance(runs, Mapping) or len(runs) < 2:
        raise InputError('Give at least two runs by name, as in compare({"before": report, "after": other}).')
    return tests_table(ranked_with_tests(_comparable(runs)))


def plot(runs: _Runs, scorer: Scorer | None = None) -> dict[str, Any]:
    """Return the paper's two matplotlib figures: "accuracy_against_match_f1" and "precision_against_recall".

    `runs` is as for `compare`. `scorer` scores the baselines, and is needed if the runs have another encoder or τ.
    """
    if not isinstance(runs, Mapping) or not runs:
        raise InputError('Give the runs by name, as in plot({"my model": report}).')
    reports = _comparable(runs)
    first = next(iter(reports.values()))
    questions = [samples[0].reference for samples in by_question(first.samples)]
    if first.summary["match_f1"] is None:
        raise InputError("These runs have no reference steps, and so no Match F1 to plot.")
    scorer = scorer or Scorer()
    if _of_matching(scorer.signature) != _of_matching(first.summary["signature"]):
        raise InputError(
            f"The baselines must be scored as the runs were: {first.summary['signature']}. Pass that scorer, or score "
            "the runs anew."
        )
    return paper_figures(with_baselines(reports, scorer, [replace(one, required_checks=()) for one in questions]))


def _comparable(runs: _Runs) -> dict[str, Report]:
    reports = {name: run if isinstance(run, Report) else load_results(run) for name, run in runs.items()}
    signature = next(iter(reports.values())).summary["signature"]
    check_comparable({name: Run.of(report) for name, report in reports.items()}, signature)
    return reports


def _of_matching(signature: str) -> str:
    """Return the part of a signature that Match F1 and Ordered F1 depend on."""
    return signature.partition("|verify:")[0] + signature[signature.rfind("|rules:") :]


def with_baselines(
    reports: Mapping[str, Report],
    scorer: Scorer,
    questions: Sequence[Question],
    rank_by: str | None = None,
    all_metrics: bool = False,
) -> dict[str, Any]:
    """Rank the reports, which must be of the same questions and scored by `scorer`."""
    comparison = ranked_with_tests(reports, rank_by, all_metrics)
    baselines = _baselines(reports[comparison["runs"][0]["name"]], scorer, questions)
    return comparison | {"baselines": [{"name": name, **report.summary} for name, report in baselines.items()]}


def _baselines(best: Report, scorer: Scorer, questions: Sequence[Question]) -> dict[str, Report]:
    if _of_matching(best.summary["signature"]) != _of_matching(scorer.signature):
        # Stored scores cannot stand beside baselines that were scored in another way.
        return {}
    firsts = [samples[0] for samples in by_question(best.samples)]
    predictions: dict[str, list[Any]] = {}
    if all(question.question for question in questions):
        predictions["repeats the question"] = [[step.text for step in split_steps(row.text)] for row in questions]
    if len(questions) > 1:
        # A shuffled ring, so that no row keeps its own: neighbouring rows are often about one picture.
        ring = Random(0).sample(range(len(questions)), len(questions))
        following = dict(zip(ring, ring[1:] + ring[:1], strict=True))
        others = [firsts[following[position]] for position in range(len(questions))]
        predictions["another question's response"] = [
            Prediction(parsed=from_fields(other.alignment.predicted, other.answer)) for other in others
        ]
    plain = scorer.without_judges()
    if "|verify:no|" in plain.signature:
        # Required checks would start the reader in the step judge's place.
        questions = [replace(one, required_checks=()) for one in questions]
    return {name: plain.score(rows, questions) for name, rows in predictions.items()}
