"""Whole responses, through the parser and the grader together."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import cases, run_python
from support.encoders import Counting

from crystal_bench import Scorer, grade, parse
from crystal_bench.errors import InputError
from crystal_bench.grading.stated_number import PREFERENCES, stated_quantity
from crystal_bench.inputs.questions import read_question
from crystal_bench.parsing.candidates import RULES
from crystal_bench.parsing.marks import FAMILIES, split_turn
from crystal_bench.prompt import format_reply
from crystal_bench.records import Prediction
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.text.quantities import find_quantities
from crystal_bench.training import AnswerReward, FormatReward

CASES = cases("verdicts")
# A reply that has marks of its own, or stops in the middle, cannot be wrapped in more.
PLAIN = [case for case in CASES if split_turn(case["response"]).visible == case["response"]]
PLEASANTRIES = [
    "Let me know if you need anything else!",
    "Would you like me to go through the other 3 charts?",
    "I hope this helps.",
    "Feel free to ask about option B.",
]
END_TOKENS = ["<|im_end|>", "<|eot_id|>", "</s>", "<end_of_turn>", "<|return|>", "<|endoftext|>"]
HEDGES = [
    "The answer is {} or {}.",
    "Answer: {}, {}",
    "\\boxed{{{}}} \\boxed{{{}}}",
    "<answer>{}</answer><answer>{}</answer>",
    "Answer: {}\nAnswer: {}",
    "The answer is {}. Or maybe {}.",
    "It is either {} or {}.",
    "{}\n{}",
    '{{"reasoning_steps": ["I looked."], "answer": "{} or {}"}}',
    "答案是{}或{}",
]


def is_right(response, gold, choices=None, question=""):
    reference = read_question({"answer": gold, "choices": choices, "question": question}, "")
    return to_attempt((reference, Prediction(text=response))).graded.exact_correct


def verdict_on(case, response):
    return is_right(response, case["gold"], case["choices"], case["question"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_labelled_responses(case):
    assert verdict_on(case, case["response"]) == case["correct"]
    assert (
        grade(parse(case["response"]).answer, case["gold"], case["choices"], case["question"]).correct
        == case["correct"]
    )


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.family)
def test_a_familys_marks_leave_the_steps_and_the_format_alone(family):
    turn = split_turn(family.example)
    assert (turn.thinking.strip(), parse(family.example).answer) == ("Hm.", "7")
    if "CONCLUSION" not in family.example:
        reply = family.example.replace("7", format_reply(["Four and three."], "7"))
        assert (parse(reply).steps, FormatReward()([reply])) == (["Four and three."], [1])


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_finds_its_example(rule):
    assert parse(RULES[rule][1]).found_by == rule


@pytest.mark.parametrize("preference", PREFERENCES, ids=lambda preference: preference.name)
def test_each_preference_picks_the_result_of_its_example(preference):
    question, reply = preference.example
    assert len(find_quantities(reply)) > 1
    assert stated_quantity(reply, question, find_quantities("1 cm")[0].unit).value == 5


@given(st.sampled_from(PLAIN), st.sampled_from(PLEASANTRIES))
def test_a_closing_pleasantry_changes_no_verdict(case, pleasantry):
    assert verdict_on(case, f"{case['response']}\n\n{pleasantry}") == case["correct"]


@given(st.sampled_from(PLAIN), st.sampled_from(END_TOKENS))
def test_an_end_token_changes_no_verdict(case, token):
    assert verdict_on(case, case["response"] + token) == case["correct"]


@given(st.sampled_from(PLAIN), st.sampled_from([family for family in FAMILIES if "CONCLUSION" not in family.example]))
def test_thinking_marks_change_no_verdict(case, family):
    before, _, after = family.example.partition("7")
    draft = before.replace("Hm.", f"Hm. Answer: {case['gold']}\nOr is it 991?")
    assert verdict_on(case, draft + case["response"] + after) == case["correct"]


@given(st.sampled_from(HEDGES), st.lists(st.integers(1, 999), min_size=2, max_size=2, unique=True))
def test_two_numbers_are_never_right(hedge, numbers):
    assert [is_right(hedge.format(*numbers), gold) for gold in numbers] == [False, False]


@given(st.sampled_from(HEDGES), st.lists(st.sampled_from("ABCD"), min_size=2, max_size=2, unique=True))
def test_two_options_are_never_right(hedge, letters):
    choices = ["oak", "elm", "ash", "fir"]
    assert [is_right(hedge.format(*letters), gold, choices) for gold in letters] == [False, False]


@pytest.mark.parametrize(
    ("answer_type", "gold", "right", "wrong"),
    [
        ("identifier", "1.10", "1.10", "1.1"),
        ("identifier", "004512", "The invoice number is 004512", "4512"),
        ("integer", "1200", "1,200", "1190"),
        ("money", "86.40", "$86.40", "$86.45"),
        ("date", "2024-03-15", "15 March 2024", "16 March 2024"),
        ("set", "oak, elm", "elm and oak", "oak"),
        ("json", '{"a": 1, "b": [2]}', '{"b": [2], "a": 1}', '{"a": 1}'),
    ],
)
def test_a_declared_type_rules_out_the_tolerance(answer_type, gold, right, wrong):
    assert grade(right, gold, answer_type=answer_type).correct
    assert grade(wrong, gold, tolerance=True, answer_type=answer_type).correct is False
    replies = [f"<answer>{answer}</answer>" for answer in (right, wrong)]
    assert AnswerReward()(replies, answer=[gold] * 2, answer_type=[answer_type] * 2) == [1, 0]


def test_an_unknown_type_is_named():
    with pytest.raises(InputError, match="identifier"):
        grade("1", "1", answer_type="serial")
    summary = Scorer(encoder=Counting()).score(["Answer: 1"], [{"answer": "1", "answer_type": "serial"}]).summary
    assert summary["accuracy"] == 1
    assert any("serial" in note for note in summary["notes"])


@pytest.mark.parametrize("gold", ["E", "2"])
def test_gold_that_is_no_option_gives_no_verdict(gold):
    choices = ["oak", "elm", "ash"]
    rows = [{"id": "odd", "answer": gold, "choices": choices}, {"id": "fine", "answer": "B", "choices": choices}]
    report = Scorer(encoder=Counting()).score(["Answer: B"] * 2, rows)
    assert (report.summary["accuracy"], report.samples[0].correct, report.samples[0].rule) == (1, None, "bad_gold")
    assert any("odd" in note and "left out of accuracy" in note for note in report.summary["notes"])
    assert AnswerReward()(["Answer: B"], answer=[gold], choices=[choices]) == [None]


def test_a_broken_formula_library_raises(tmp_path):
    (tmp_path / "math_verify.py").write_text(
        "class LatexExtractionConfig:\n    def __init__(self, **_): ...\n"
        "def parse(*_, **__): raise TypeError('changed')\nverify = parse\n"
    )
    code = "from crystal_bench import grade\ntry: grade('(x+1)^2', 'x^2+2x+1')\nexcept Exception as error: print(error)"
    assert "failed its self-test" in run_python(code, PYTHONPATH=str(tmp_path)).out
