import datasets
import pytest
from support.commands import write_jsonl

from crystal_bench.errors import InputError
from crystal_bench.scoring.inputs.questions import to_question

CHECKS = {"PO match": "The PO matches.", "Time": "It came at 10:30."}


@pytest.mark.parametrize(
    "cell",
    [
        CHECKS,
        CHECKS | {"Another row's": None},
        str(CHECKS),
        '{"PO match": "The PO matches.", "Time": "It came at 10:30."}',
        "PO match: The PO matches.\r\n\r\nTime : It came at 10:30.\n",
        "- PO match: The PO matches.\n- Time: It came at 10:30.",
        "1. PO match: The PO matches. 2. Time: It came at 10:30.",
        ["PO match: The PO matches.", "Time: It came at 10:30."],
        [{"name": name, "statement": text} for name, text in CHECKS.items()],
    ],
)
def test_every_spelling_gives_the_same_checks(cell):
    question = to_question({"Required checks": cell, "answer": "yes"}, 0)
    assert (dict(question.required_checks), question.steps) == (CHECKS, tuple(CHECKS.values()))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("It came at 10:30.", "has no name"), ("A: x\nA: y", "two required checks"), ('{"A": "x"', "broken")],
)
def test_an_unclear_cell_is_refused_with_its_cause(cell, cause):
    with pytest.raises(InputError, match=f"Reference 7.*{cause}"):
        to_question({"id": 7, "required_checks": cell, "answer": "yes"}, 0)


def test_checks_pass_through_a_dataset_and_are_never_dropped_unsaid(crystal, scorer):
    row = {"question": "Pay?", "answer": "yes", "reference_steps": ["It is fine."]}
    assert (
        crystal(
            "dataset", "build", write_jsonl("q.jsonl", [row | {"required_checks": CHECKS}, row]), "--out", "ours"
        ).code
        == 0
    )
    report = scorer.score(["Yes."] * 2, datasets.load_dataset("ours")["test"])
    assert [dict(sample.reference.required_checks) for sample in report.samples] == [CHECKS, {}]
    assert [sample.checks for sample in report.samples] == [dict.fromkeys(CHECKS, "skipped"), {}]
