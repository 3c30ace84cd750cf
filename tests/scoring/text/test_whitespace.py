"""How a response is spaced changes neither its steps nor its verdict."""

import re
from random import Random

import pytest
from support.commands import cases

from crystal_bench import grade, parse
from crystal_bench.records import Prediction
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.inputs.questions import read_question

SPACES = [" ", " ", "  ", "\xa0", "\u2009", "\u202f", "\t", " \u200b", "\u3000"]


def outcome(row, response):
    attempt = to_attempt((read_question(row, ""), Prediction(text=response)))
    return attempt.parsed.steps, attempt.parsed.answer, attempt.exact_correct


def test_any_kind_of_space_or_line_end_gives_the_same_outcome():
    random = Random(0)
    rows = [row for row in cases("visual-chains") if not row["response"].startswith(("{", "```"))]
    assert len(rows) > 100
    for row in rows:
        respaced = re.sub(" ", lambda _: random.choice(SPACES), row["response"])
        respaced = respaced.replace("\n", random.choice(["\r\n", " \n", "\r"]))
        assert outcome(row, respaced) == outcome(row, row["response"]), row["id"]


@pytest.mark.parametrize("position", range(12))
def test_a_line_break_inside_a_sentence_ends_nothing(position):
    words = re.findall(r"\S+", "The tallest bar is the red one, so the final answer is 7. It took 3 looks.")
    assert parse(" ".join(words[: position + 1]) + "\n" + " ".join(words[position + 1 :])).answer == "7"


def test_lines_in_lower_case_stay_apart():
    assert parse("The bar is red\nanswer: 7").answer == "7"
    assert parse("the bar is red\nthe line is blue").steps == ["the bar is red", "the line is blue"]


@pytest.mark.parametrize("separator", [",", " ", "\xa0", "\u2009", "\u202f", "'", "’"])
def test_thousands(separator):
    assert grade(f"It comes to 1{separator}250{separator}000 euros", "1250000").correct
