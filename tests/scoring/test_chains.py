"""A question may have several reference chains, or none."""

import pytest
from support.rows import BY_FOOTER, BY_LINES, ROW, TWO_CHAINS

from crystal_bench import Scorer
from crystal_bench.prompt import format_reply
from crystal_bench.training import CPRReward, StepReward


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


def test_a_row_without_steps_gets_accuracy_alone(scorer):
    report = scorer.score([format_reply(BY_LINES, "250"), "Answer: 1"], [ROW, {"id": "b", "answer": "250"}])
    summary, bare = report.summary, report.samples[1]
    assert (summary["accuracy"], summary["match_f1"], summary["samples_with_reference"]) == (0.5, 1, 1)
    assert (bare.match_f1, bare.chain, bare.diagnosis, bare.correct) == (None, None, None, False)
    assert "cover 1 of 2" in summary["notes"][0]
    assert scorer.score(["250"], [{"answer": "250"}]).summary["match_f1"] is None
