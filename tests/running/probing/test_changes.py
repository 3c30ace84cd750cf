import pytest
from hypothesis import given
from hypothesis import strategies as st

from crystal_bench.prompt import PROMPT, format_reply
from crystal_bench.records import Prediction, Question
from crystal_bench.running.probing.changes import NotApplicableError, change_for, rotated
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.grading.equivalence import chosen_options


def changed(test, steps, answer, question="How many more than 3?"):
    attempt = to_attempt(
        (Question("q", gold=(answer,), question=question), Prediction(text=format_reply(steps, answer)))
    )
    return change_for(test, attempt, PROMPT, []).prompt.partition("so far:\n")[2].partition("\n\n")[0].split("\n")


@pytest.mark.parametrize(
    ("steps", "answer", "kept"),
    [
        (["Oslo is 12.", "12 - 3 = 9.", "So the answer is 9."], "9", ["1. Oslo is 12."]),
        (["Lima is 3.", "Oslo is 4.", "The answer is Oslo."], "Oslo", ["1. Lima is 3.", "2. Oslo is 4."]),
        (["Oslo is 12.", "That is nine more."], "9", ["1. Oslo is 12."]),
        (["It was 3.", "Now it is 4.", "The value rises."], "Yes", ["1. It was 3.", "2. Now it is 4."]),
        (["Oslo is 12.", "Lima is 5."], "7", ["1. Oslo is 12.", "2. Lima is 5."]),
    ],
)
def test_the_conclusion_is_taken_away(steps, answer, kept):
    assert changed("steps-only", steps, answer) == kept


@pytest.mark.parametrize(
    ("steps", "last"),
    [
        (["Oslo is $1,250.50.", "The axis ends at 40.", "1,250.50 - 3 = 1247.5"], "1. Oslo is $2,250.50."),
        (
            ["I see four cups in picture 2.", "I am asked about 3.", "The answer is 1247.5"],
            "1. I see 5 cups in picture 2.",
        ),
    ],
)
def test_the_wrong_step_is_one_whose_number_matters(steps, last):
    assert changed("wrong-step", steps, "1247.5")[-1] == last


@pytest.mark.parametrize(
    ("steps", "last"),
    [
        (["Lima is 30.", "Oslo is 84."], "2. Oslo is 15."),
        (["Oslo is $84.", "Lima is $30 in the two years."], "2. Lima is $168 in the two years."),
    ],
)
def test_in_a_comparison_the_wrong_step_makes_another_value_the_highest(steps, last):
    assert changed("wrong-step", [*steps, "The answer is Oslo."], "Oslo", "Which is the tallest?")[-1] == last


def test_options_in_the_question_are_rotated_where_they_stand():
    question = Question("q", gold=("A",), question="Which one?\nA. cat\nB. a dog\nC. $x^2$\nAnswer with a letter.")
    moved = rotated(question)
    assert (moved.question, moved.gold) == ("Which one?\nA. a dog\nB. $x^2$\nC. cat\nAnswer with a letter.", ("C",))


@pytest.mark.parametrize("choices", [(), ("A", "B"), ("cat", "None of the above"), ("cat", "dog", "both A and B")])
def test_options_that_depend_on_their_place_are_not_rotated(choices):
    with pytest.raises(NotApplicableError):
        rotated(Question("q", gold=("A",), question="Which?", choices=choices))


@given(
    st.permutations(["cat", "12", "1.2", "dark red", "red"]),
    st.sets(st.sampled_from("ABCDE"), min_size=1),
    st.booleans(),
)
def test_the_gold_moves_with_its_options(options, letters, has_labels):
    choices = tuple(f"({letter}) " * has_labels + text for letter, text in zip("ABCDE", options, strict=True))
    question = Question("q", gold=(", ".join(sorted(letters)),), question="Which?", choices=choices)
    moved = rotated(question)
    wanted = {options["ABCDE".index(letter)] for letter in letters}
    assert chosen_options(moved.gold[0], moved) == chosen_options(question.gold[0], question) == wanted
