"""What docs/development.md says about adding a metric or a checker."""

from support.rows import BY_LINES, ROW, questions

from crystal_bench import Scorer, StepCheck
from crystal_bench.records import Findings
from crystal_bench.scoring.metrics import METRICS, Metric


def test_a_new_metric_is_one_row(scorer, monkeypatch):
    monkeypatch.setitem(
        METRICS, "short", Metric("short", "Short", "One step.", lambda s: len(s.alignment.predicted) == 1)
    )
    summary = scorer.score([BY_LINES, BY_LINES[:1]], questions(2)).summary
    assert (summary["short"], len(summary["intervals"]["short"])) == (0.5, 2)


def test_a_new_checker_is_one_class():
    class Credulous:
        name = "credulous"

        def check(self, attempts):
            verified = (StepCheck("verified"),)
            return [[Findings(0, verified * len(a.parsed.steps), verified * len(a.question.steps))] for a in attempts]

    summary = Scorer(checker=Credulous()).score([["Pigs fly."]], [ROW]).summary
    assert (summary["verified_f1"], "verify:credulous" in summary["signature"]) == (1, True)
