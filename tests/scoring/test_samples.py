"""Several samples for a question, and the intervals over questions."""

import pytest
from scipy import stats
from support.rows import BY_LINES, ROW, questions, samples

from crystal_bench.prompt import format_reply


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
