"""Whole responses, through the parser and the grader together."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import cases, run_python
from support.encoders import Counting

from crystal_bench import Scorer, grade, parse
from crystal_bench.errors import InputError
from crystal_bench.prompt import format_reply
from crystal_bench.records import Prediction
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.inputs.questions import read_question
from crystal_bench.scoring.parsing.marks import split_turn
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
# Each family's way to think "Hm." and answer 7.
FAMILIES = [
    "<think>Hm.</think>7<|im_end|>",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>7<|return|>",
    "analysisHm.assistantfinal7",
    "<|channel>thought\nHm.<channel|>7<turn|>",
    "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>7<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
    "<|begin_of_thought|>Hm.<|end_of_thought|><|begin_of_solution|>7<|end_of_solution|>",
    "[THINK]Hm.[/THINK]7</s>",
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
    return to_attempt((reference, Prediction(text=response))).exact_correct


def verdict_on(case, response):
    return is_right(response, case["gold"], case["choices"], case["question"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_labelled_responses(case):
    assert verdict_on(case, case["response"]) == case["correct"]


def test_at_most_one_ending_in_a_hundred_is_misgraded():
    endings = cases("endings")
    misgraded = [case["response"] for case in endings if verdict_on(case, case["response"]) != case["correct"]]
    assert len(misgraded) <= len(endings) // 100, misgraded


@pytest.mark.parametrize(
    ("response", "gold", "correct"),
    [
        ("Answer: 12.5. Note that the answer is rounded to 1 decimal place", "12.5", True),
        ("The two overdue rows add up to **€1,950**.", "1950", True),
        ("Together they come to **$1,480**, just under the $1,520 spent on housing.", "$1,480", True),
        ("It is dated June 12. Add 30 days to June 12. Payment is due on July 12, 2024.", "2024-07-12", True),
        ("It is dated March 14, 2026.\n\n**Due date: April 13, 2026**", "April 13, 2026", True),
        ("Pupa (chrysalis)", "Pupa", True),
        ("It is not true that there are 5", "5", False),
        ("I do not think it is 5", "5", False),
        ("I do not think the answer is 5", "5", False),
        ("I will check each of the 6 shelves", "6", False),
        ("The answer is 5. Scratch that. So there are 7.", "7", True),
        ("The answer is 5. Wait, let me check. The top row has 2. Yes, that is correct.", "5", True),
        ("Mars", "March", False),
        ("news", "new", False),
        ("cookies", "cookie", True),
        ("mice", "mouse", True),
        ("lower", "lowest", False),
        ("5千", "5", False),
        ("5千", "5000", True),
        ("twenty-first", "20", False),
        ("twenty-first", "21", True),
        ("20", [10, 20, 110, 220], False),
        ("[10, 20, 110, 220]", [10, 20, 110, 220], True),
        ("[20, 10, 110, 220]", [10, 20, 110, 220], False),
        ("0.5", ["0.5", "1/2"], True),
        ("(0, 1)", "[0, 1]", False),
    ],
)
def test_in_prose_and_in_the_answer_field(response, gold, correct):
    assert is_right(response, gold) == correct
    if "\n" not in response and ". " not in response:
        assert is_right(format_reply(["It is read."], response), gold) == correct


def test_an_earlier_no_is_not_the_answer():
    response = "There is no light inside.\n\n**B: the shop is closed.**"
    assert is_right(response, "B", ["Yes", "No"], "Is the shop open?")


def test_options_that_stand_only_in_the_prompt_count():
    prompts = [[{"role": "user", "content": "Which tree?\nA. oak\nB. elm"}]] * 2
    assert AnswerReward()(["Answer: elm", "Answer: oak"], prompts=prompts, answer=["B"] * 2) == [1, 0]


def test_the_named_rule():
    assert grade("height = 3, width = 5", "width = 5, height = 3").rule == "named"


@pytest.mark.parametrize("family", FAMILIES)
def test_a_familys_marks_leave_the_steps_and_the_format_alone(family):
    turn = split_turn(family)
    assert (turn.thinking.strip(), parse(family).answer) == ("Hm.", "7")
    reply = family.replace("7", format_reply(["Four and three."], "7"))
    assert (parse(reply).steps, FormatReward()([reply])) == (["Four and three."], [1])


@given(st.sampled_from(PLAIN), st.sampled_from(PLEASANTRIES))
def test_a_closing_pleasantry_changes_no_verdict(case, pleasantry):
    assert verdict_on(case, f"{case['response']}\n\n{pleasantry}") == case["correct"]


@given(st.sampled_from(PLAIN), st.sampled_from(END_TOKENS))
def test_an_end_token_changes_no_verdict(case, token):
    assert verdict_on(case, case["response"] + token) == case["correct"]


@given(st.sampled_from(PLAIN), st.sampled_from(FAMILIES))
def test_thinking_marks_change_no_verdict(case, family):
    before, _, after = family.partition("7")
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
