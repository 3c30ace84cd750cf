"""Inputs that once gave a wrong result in silence."""

import os
import signal
import threading

import pytest
from support.rows import BY_LINES, ROW, questions

from crystal_bench import Scorer, compare, grade
from crystal_bench.errors import InputError
from crystal_bench.prompt import format_reply
from crystal_bench.reporting import wording
from crystal_bench.scoring.grading import symbolic


@pytest.mark.parametrize(
    ("row", "accuracy", "is_shown"),
    [
        ({}, 0, False),
        ({"source": "plotqa"}, 1, True),
        ({"tolerance": "6%"}, 1, True),
        ({"tolerance": 0.05}, 0, True),
        ({"tolerance": "0,06", "answer_type": "integer"}, 1, True),
        ({"source": "plotqa", "tolerance": 0}, 0, False),
    ],
)
def test_accuracy_is_exact_unless_the_row_says_otherwise(scorer, row, accuracy, is_shown):
    summary = scorer.score(["Answer: 1900"], [{"answer": "2014", **row}]).summary
    assert (summary["accuracy"], summary["exact_accuracy"]) == (accuracy, 0)
    assert ("accuracy" in [metric.key for metric in wording.shown_metrics(summary)]) == is_shown


def test_there_is_no_diagnosis_unless_steps_are_checked(scorer):
    report = scorer.score([format_reply(["The invoice lists a desk at $900.", BY_LINES[1]], "250")], [ROW])
    assert (report.summary["diagnoses"], report.to_pandas()["diagnosis"].isna().all()) == ({}, True)
    assert report.to_pandas()["reason"][0].startswith("2 of 2 reference steps are matched. Only topics")


def test_required_checks_switch_checking_on(scorer):
    report = scorer.score([format_reply(BY_LINES, "250")], [ROW | {"required_checks": {"Lamp": BY_LINES[1]}}])
    assert (report.samples[0].checks, report.summary["signature"]) == ({"Lamp": "done"}, Scorer(verify=True).signature)


@pytest.mark.parametrize(
    ("predictions", "references", "mend"),
    [
        ([{"id": key, "response": "1"} for key in "ba"], [{"answer": "1"}, {"answer": "2"}], "the same ids"),
        (["250"] * 5 + ["1"], [*questions(5), questions(1)[0]], "no copy"),
        (["4"], [{"answer": "4", "answer_type": "intger"}], "Use one of"),
        (["4"], ["4"], "give them as"),
        (["4"], [{"answer": "4", "tolerance": 5}], "as 0.05 or as 5%"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_mend(scorer, predictions, references, mend):
    with pytest.raises(InputError, match=mend):
        scorer.score(predictions, references)


def test_an_identical_extra_row_is_padding(scorer):
    assert scorer.score(["250"] * 6, [*questions(5), questions(1)[0]]).summary["samples"] == 5


def test_a_formula_keeps_its_verdict_while_its_process_waits_for_a_processor():
    assert grade("\\sqrt{12}", "2\\sqrt{3}").correct
    worker = symbolic._checker_of(os.getpid())._child
    worker.send_signal(signal.SIGSTOP)
    threading.Timer(6, worker.send_signal, [signal.SIGCONT]).start()
    assert grade("\\sqrt{75}", "5\\sqrt{3}").correct


def test_an_answer_that_the_judge_failed_on_has_no_verdict():
    class Failing:
        name = "failing"

        def decide(self, cases):
            return [None] * len(cases)

    report = Scorer(judge=Failing()).score(["Answer: sofa", "Answer: couch"], [{"answer": "couch"}] * 2)
    assert ([one.correct for one in report.samples], report.summary["accuracy"]) == ([None, True], 1)
    assert not any("gold answer" in note for note in report.summary["notes"])


def test_only_crystals_rows_get_an_estimated_difficulty(scorer):
    rows = [ROW | {"id": "7", "source": "mathvision"}, ROW | {"id": "x-7", "source": "mathvision"}, ROW]
    assert [one.reference.difficulty for one in scorer.score(["250"] * 3, rows).samples] == ["easy", None, None]


def test_a_paired_interval_over_questions_that_all_agree_has_a_width(scorer):
    report = scorer.score(["Answer: 250"] * 12, questions(12))
    test = compare({"a": report, "b": report}).iloc[0]
    assert (test["low"], test["high"]) == pytest.approx((-0.2425, 0.2425), abs=1e-4)


def test_the_mean_of_steps_leaves_out_missing_responses(scorer):
    assert scorer.score([BY_LINES, None], questions(2)).summary["steps"] == 2
