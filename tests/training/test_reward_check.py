import datasets
import pytest

from crystal_bench.errors import InputError
from crystal_bench.training import AnswerReward, CPRReward, check_reward

ROWS = [
    {
        "question": "How many pens are in the box?",
        "answer": "24",
        "reference_steps": ["The red box holds 24 pens."],
    },
    {"question": "Where is the lamp?", "answer": "left", "reference_steps": ["A lamp stands left of the sofa."]},
    {"question": "Which animal?", "answer": "B", "choices": ["cat", "dog"], "reference_steps": ["It is a poodle."]},
]


def earned(table):
    return dict(zip(table["completion"], table["reward"].round(3), strict=True))


def test_match_f1_is_shown_to_pay_an_echo_and_a_changed_fact(capsys):
    table = check_reward(CPRReward(), ROWS)
    paid = earned(table)
    assert (paid["the reference"], paid["the right answer alone"], paid["a wrong answer"]) == (1, 0.65, 0.105)
    assert paid["the reference with one change"] == 1
    printed = capsys.readouterr().out
    assert "An echo of the question earns as much as the reference" in printed
    assert "The reference with one change earns as much as the reference in 3 of 3 rows." in table.attrs["remarks"]
    assert "All of 3 rows can be scored." in printed
    assert table.attrs["seconds"] > 0


def test_verified_f1_pays_nothing_extra_for_poor_steps():
    table = check_reward(CPRReward(steps="verified"), ROWS)
    poor = ("an echo of the question", "filler", "the reference with one change", "another question's reference")
    assert [earned(table)[kind] for kind in ("the reference", *poor)] == [1, 0.65, 0.65, 0.65, 0.65]
    assert table.attrs["remarks"] == []


def test_rows_that_cannot_be_scored_are_counted_under_the_users_own_column_names():
    rows = [("7", "Ann has 3. She buys 4."), ("", "No gold."), ("5", None), ("6", "")]
    dataset = datasets.Dataset.from_list([{"prompt": "How many?", "label": gold, "why": why} for gold, why in rows])
    columns = {"answer": "label", "reference_steps": "why", "question": "prompt"}
    unscored = check_reward(CPRReward(steps="overlap", columns=columns), dataset).attrs["unscored"]
    assert {cause.split(",")[0]: share for cause, share in unscored.items()} == {
        "no usable gold answer": 0.25,
        "no reference steps": 0.5,
    }


def test_any_reward_function_can_be_checked():
    def length_reward(completions, **_):
        return [len(completion) / 1000 for completion in completions]

    assert "Filler earns as much as the reference in 3 of 3 rows." in check_reward(length_reward, ROWS).attrs["remarks"]
    with pytest.raises(InputError, match="No row has a usable gold answer"):
        check_reward(AnswerReward(), [{"answer": ""}])
