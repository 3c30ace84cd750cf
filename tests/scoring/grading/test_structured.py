"""The rules for answers with parts, each with a right answer and with the wrong ones that come nearest."""

import pytest

from crystal_bench import grade

VOTES = ["2"] * 6 + ["3"] * 3 + ["4"]
# The gold, its declared type, right answers, and wrong answers.
CASES = {
    "an object": (
        '{"total": 12.50, "paid": true, "items": ["pen", "ink"]}',
        None,
        ['{"items": ["Pen", "ink"], "paid": true, "total": "12.5"}'],
        [
            '{"items": ["ink", "pen"], "paid": true, "total": 12.5}',
            '{"items": ["pen"], "paid": true, "total": 12.5}',
            '{"items": ["pen", "ink"], "paid": 1, "total": 12.5}',
            '{"items": ["pen", "ink"], "paid": true, "total": "twelve"}',
            '{"items": ["pen", "ink"], "paid": true, "total": 12.5, "tax": 0}',
        ],
    ),
    "a set": ("cat, dog", "set", ["dog and cat"], ["dog", "dog, cat, fox", "dog, or maybe cat"]),
    "a list": ("[10, 20, 30]", None, ["10, 20, 30"], ["30, 20, 10", "10, 20", "10, 20, or 30"]),
    "a closed interval": ("[0, 1]", None, ["[0, 1]"], ["(0, 1)"]),
    "a range": ("18-24", None, ["between 18 and 24", "18 to 24"], ["18-25", "not 18-24", "18-24 or 25-34"]),
    "named values": (
        "width = 5, height = 3",
        None,
        ["height = 3, w = 5", "5, 3"],
        ["width = 3, height = 5", "3, 5", "width = 5", "width = 5, height = 3, depth = 1"],
    ),
    "an identifier": (
        "PO-7713",
        "identifier",
        ["The order is PO-7713"],
        ["PO-77130", "It is not PO-7713", "PO-7713 or PO-7714", "It is PO-7713, PO-7714"],
    ),
    "a code of letters": ("LHR", "identifier", ["It lands at LHR"], ["It lands at LHR, JFK"]),
    "ten people's numbers": (VOTES, None, ["2", "3"], ["4"]),
    "a date": ("2024-03-15", None, ["15 March 2024"], ["not 15 March 2024", "before 15 March 2024"]),
    "a type that its gold does not have": ("pending", "date", ["Pending"], ["It is pending or paid"]),
}


@pytest.mark.parametrize("name", CASES)
def test_only_the_right_answers_are_accepted(name):
    gold, answer_type, right, wrong = CASES[name]
    assert [one for one in (*right, *wrong) if grade(one, gold, answer_type=answer_type).correct] == right


def test_an_answer_may_have_2000_characters():
    assert grade("red".ljust(2_000), "red").correct
    assert grade("red".ljust(2_001), "red").rule == "too_long"
