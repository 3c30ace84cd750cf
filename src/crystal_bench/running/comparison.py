"""Compare runs with each other, and with what no reasoning earns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.records import Prediction, Question
from crystal_bench.reporting.frames import tests_table
from crystal_bench.reporting.ranking import ranked_with_tests
from crystal_bench.reporting.report import Report
from crystal_bench.running.runs import Run, check_comparable
from crystal_bench.running.stored import load_results
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.metrics import by_question
from crystal_bench.scoring.parsing import from_fields
from crystal_bench.scoring.parsing.prose import split_steps


def compare(runs: Mapping[str, Report | str | os.PathLike[str]]) -> Any:
    """Test each two runs against each other on the same questions, and return a pandas DataFrame.

    `runs` gives each name a `Report`, or a folder of stored results. A row has a metric, the runs `a` and `b`, their
    means, the difference with its 95% interval, and the p-value before and after Holm's correction.
    """
    if not isinstance(runs, Mapping) or len(runs) < 2:
        raise InputError('Give at least two runs by name, as in compare({"before": report, "after": other}).')
    reports = {name: run if isinstance(run, Report) else load_results(run) for name, run in runs.items()}
    signature = next(iter(reports.values())).summary["signature"]
    check_comparable({name: Run.of(report) for name, report in reports.items()}, signature)
    return tests_table(ranked_with_tests(reports))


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
    if best.summary["signature"] != scorer.signature:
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
