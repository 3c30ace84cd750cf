"""Several chains, several samples, rows without steps, and a row's other columns."""

import pickle

import datasets
import evaluate
import pytest
from scipy import stats
from support.commands import ROOT

from crystal_bench import Scorer
from crystal_bench.checking.interface import Findings
from crystal_bench.prompt import format_reply
from crystal_bench.records import StepCheck
from crystal_bench.scoring.metrics import METRICS, Metric
from crystal_bench.summary import Summary
from crystal_bench.training import CPRReward, StepReward, with_prompts

BY_LINES = ["The invoice lists a desk at $200.", "It lists a lamp at $50."]
BY_FOOTER = ["A stamp covers the footer.", "Behind the stamp one can read 250."]
ROW = {"id": "a", "question": "What is due?", "answer": "250", "reference_steps": BY_LINES}
TWO_CHAINS = ROW | {"other_references": [BY_FOOTER]}


def questions(count):
    return [ROW | {"id": n, "question": f"What is due on invoice {n}?"} for n in range(count)]


def samples(*answers):
    return [{"id": "a", "sample": n, "response": format_reply(BY_LINES, one)} for n, one in enumerate(answers)]


@pytest.mark.parametrize("verify", [False, True])
def test_the_best_chain_is_used_and_named(verify):
    scored = Scorer(verify=verify).score([BY_LINES, BY_FOOTER, []], [TWO_CHAINS] * 3).samples
    assert [(sample.chain, sample.match_f1) for sample in scored] == [(0, 1), (1, 1), (0, 0)]
    assert (scored[1].alignment.reference, scored[1].reference.steps) == (tuple(BY_FOOTER), tuple(BY_LINES))


@pytest.mark.parametrize("steps", ["embedding", "overlap", "verified"])
def test_rewards_use_the_best_chain(steps):
    columns = {name: [value] for name, value in TWO_CHAINS.items()}
    completions = [format_reply(BY_FOOTER, "250")]
    assert StepReward(steps)(completions, **columns) == CPRReward(steps=steps)(completions, **columns) == [1]


def test_other_references_must_be_lists(scorer):
    with pytest.raises(ValueError, match="list of step lists"):
        scorer.score(["x"], [ROW | {"other_references": BY_FOOTER}])


@pytest.mark.parametrize(
    ("answers", "passed", "majority"),
    [
        (["250", "$250", "7", "8"], 1, 1),
        (["250", "7", "7.0", "seven"], 1, 0),
        (["250", "250", "7", "seven"], 1, 0.5),
        (["250", "", "", ""], 1, 1),
        (["251", "251", "7", ""], 0, 0),
    ],
)
def test_pass_at_k_and_the_majority_go_by_the_exact_verdict(scorer, answers, passed, majority):
    summary = scorer.score(samples(*answers), [ROW]).summary
    assert (summary["pass_at_k"], summary["majority_accuracy"]) == (passed, majority)
    assert (summary["samples"], summary["questions"], summary["samples_per_question"]) == (4, 1, 4)


def test_a_lacking_sample_is_missing(scorer):
    summary = scorer.score(samples("250", "250"), [ROW, ROW | {"id": "b"}]).summary
    assert (summary["accuracy"], summary["statuses"]) == (0.5, {"ok": 2, "missing": 2})


@pytest.mark.parametrize("copies", ["samples", "rows", "other ids"])
def test_copies_of_a_question_do_not_shrink_an_interval(scorer, copies):
    rows = questions(20)
    replies = [format_reply(BY_LINES[: 1 + n % 3], "250" if n % 2 else "1") for n in range(20)]
    given = {
        "samples": ([{"id": n, "sample": k, "response": replies[n]} for n in range(20) for k in range(8)], rows),
        "rows": (replies * 8, rows * 8),
        "other ids": (replies * 8, [row | {"id": n} for n, row in enumerate(rows * 8)]),
    }
    once, eight = scorer.score(replies, rows).summary, scorer.score(*given[copies]).summary
    for name, interval in once["intervals"].items():
        assert eight["intervals"][name] == pytest.approx(interval)
    assert eight["notes"][0] == "The 160 samples answer 20 distinct questions, and the intervals rest on those."


@pytest.mark.parametrize("right", [0, 11, 12])
def test_a_rate_gets_wilsons_interval(scorer, right):
    summary = scorer.score(["250"] * right + ["1"] * (12 - right), questions(12)).summary
    assert summary["intervals"]["accuracy"] == pytest.approx(stats.binomtest(right, 12).proportion_ci(method="wilson"))


def test_a_row_without_steps_gets_accuracy_alone(scorer):
    report = scorer.score([format_reply(BY_LINES, "250"), "Answer: 1"], [ROW, {"id": "b", "answer": "250"}])
    summary, bare = report.summary, report.samples[1]
    assert (summary["accuracy"], summary["match_f1"], summary["samples_with_reference"]) == (0.5, 1, 1)
    assert (bare.match_f1, bare.chain, bare.diagnosis, bare.correct) == (None, None, None, False)
    assert "cover 1 of 2" in summary["notes"][0]
    assert scorer.score(["250"], [{"answer": "250"}]).summary["match_f1"] is None


def test_text_usage_and_other_columns_are_kept(scorer):
    rows = [row | {"Vendor": "ab"[n % 2]} for n, row in enumerate(questions(4))]
    usage = {"prompt_tokens": 10, "completion_tokens": 3}
    replies = [{"response": f"Answer: {250 * (n % 2)}", "usage": usage, "latency": 0.5} for n in range(4)]
    report = scorer.score(replies, datasets.Dataset.from_list(rows), by=["vendor"])
    assert {name: means["accuracy"] for name, means in report.summary["by_column"]["Vendor"].items()} == {
        "a": 0,
        "b": 1,
    }
    assert report.summary["tokens"] == {"prompt_tokens": 40, "completion_tokens": 12}
    assert (report.samples[1].response, report.samples[1].usage.latency) == ("Answer: 250", 0.5)
    assert report.summary.keys() <= Summary.__annotations__.keys() >= METRICS.keys()
    assert pickle.loads(pickle.dumps(report)) == report
    with pytest.raises(ValueError, match=r"no 'seller' column.*'Vendor'"):
        scorer.score(replies, rows, by=["seller"])


def test_the_metric_takes_all_of_it(scorer):
    given = (samples("250", "7", "7"), [TWO_CHAINS | {"vendor": "x"}, {"id": "b", "answer": "1"}])
    result = evaluate.load(str(ROOT / "metric")).compute(predictions=given[0], references=given[1], by=["vendor"])
    assert result == scorer.score(*given, by=["vendor"]).summary


def test_the_context_is_in_the_training_prompt():
    rows = with_prompts(datasets.Dataset.from_list([ROW | {"context": "Prices are net."}]))
    assert rows[0]["prompt"][0]["content"].startswith("Prices are net.\n\nWhat is due?")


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
