from random import Random

import pytest
from sklearn.metrics import cohen_kappa_score
from support.commands import cases, read_jsonl, write_jsonl

from crystal_bench.datasets.sample import sample_question
from crystal_bench.running.drafting.agreement import agreement
from crystal_bench.running.drafting.merge import Merger


def test_true_steps_are_recovered_in_order_and_the_wrong_one_is_dropped():
    random, facts = Random(0), cases("step-facts")
    truths = [facts[start::6] for start in range(6)]
    questions = []
    for truth in truths:
        # Four generators: each leaves out another step, and the last also gets one wrong.
        chains = [[row[random.choice(("reference", "same"))] for row in truth] for _ in range(4)]
        chains[3][4] = truth[4]["wrong"]
        questions.append([chain[:omitted] + chain[omitted + 1 :] for omitted, chain in enumerate(chains)])
    for truth, chain in zip(truths, Merger().merge(questions), strict=True):
        assert len(chain) == len(truth)
        assert all(step.text in (row["reference"], row["same"]) for step, row in zip(chain, truth, strict=True))
        assert [step.support for step in chain] == [3] * 5


def test_steps_that_look_alike_stay_apart_where_the_papers_method_chains_them():
    steps = sample_question(0).steps
    candidates = [[step[0] for step in steps], [step[1] for step in steps]]
    assert all(step.text in pair for step, pair in zip(Merger().merge([candidates])[0], steps, strict=True))
    assert len(Merger("components").merge([candidates])[0]) < len(steps) / 2


@pytest.mark.parametrize(
    "sides", [("The light is green.", "The light is red."), ("It is 3 + 4 = 7.", "It is 3 + 5 = 8.")]
)
def test_contradicting_steps_never_share_a_cluster(sides):
    assert Merger().merge([[[side] for side in sides]]) == [[]]
    assert [step.support for step in Merger().merge([[[side] for side in sides * 2]])[0]] == [2, 2]


def test_a_generator_that_repeats_itself_is_one_voice():
    assert Merger().merge([[["The door is shut.", "The door is closed.", "The door is shut."], []]]) == [[]]


def test_the_command_keeps_every_field_and_names_a_bad_row(crystal):
    rows = [{"id": 1, "weight": 0.5, "candidates": [["The door is shut."], ["The door is closed.", "It rains."]]}]
    assert crystal("references", "merge", write_jsonl("in.jsonl", rows), "--out", "out.jsonl").code == 0
    assert read_jsonl("out.jsonl") == [rows[0] | {"reference_steps": ["The door is shut."], "support": [2]}]
    outcome = crystal(
        "references", "merge", write_jsonl("in.jsonl", [*rows, {"candidates": ["flat"]}]), "--out", "out.jsonl"
    )
    assert outcome.code == 2
    assert "in.jsonl: line 2" in outcome.err


def test_kappa_agrees_with_scikit_learn():
    random = Random(0)
    cosines = [random.random() for _ in range(50)]
    same = [cosine + random.gauss(0, 0.2) > 0.5 for cosine in cosines]
    assert agreement(cosines, same, 0.35).kappa == pytest.approx(cohen_kappa_score([c > 0.35 for c in cosines], same))
