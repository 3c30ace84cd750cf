import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import cases

from crystal_bench import parse
from crystal_bench.scoring.inputs.replies import message_text

PIECES = [
    *"{}[]\"',:\\\n $*#.1A",
    "<think>",
    "</think>",
    "<answer>",
    "</answer>",
    "\\boxed{",
    "```",
    "Answer:",
    "\ud800",
]
PIECES += [
    '"reasoning_steps":',
    '"answer":',
    "\\frac",
    "\\u12",
    "\\[",
    "\\]",
    "1. ",
    "Step 2:",
    "so the answer is ",
    "\0",
]


@pytest.mark.parametrize("case", cases("responses"), ids=lambda case: case["kind"])
def test_labelled_responses(case):
    parsed = parse(case["response"])
    assert (parsed.steps, parsed.answer) == (case["steps"], case["answer"])


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("She has 3 + 4 = <<3+4=7>>7 eggs\nA: 7", "7"),
        ("She has seven eggs.\n#### 7", "7"),
        ("The total is $86.00.\n\nLet me know if you need more help!", "The total is $86.00"),
        ("The animal is a **dog**.\n\nThe other options do not match.", "The animal is a dog"),
        ("<REASONING>The bar is tall.</REASONING><CONCLUSION>40</CONCLUSION></s>", "40"),
        ('{"reasoning_steps": ["Add."], "answer": "9"} as in {"reasoning_steps": ["step 1"], "answer": "..."}', "9"),
        ('{"reasoning_steps": ["Add."], "answer": 1,250}', "1,250"),
        ('{"reasoning_steps": ["Add."], "answer": 1,25', ""),
        ('{"reasoning_steps": ["Add.", "answer": "40"}', "40"),
        ("#### Working\nShe has seven eggs. So the answer is 7.", "7"),
        ("The bar is tall.\n### Final Answer\n\n**B**", "B"),
        ("It is \\boxed{5}. This answer is consistent with the figure.", "5"),
        ("It is \\boxed{A} or \\boxed{B}.", "A or B"),
        ("<answer>A</answer><answer>B</answer>", "A or B"),
        ("Answer: A\nAnswer: B", "A, B"),
        ("A: a cat\nB: a dog\nThe correct option is B.", "B"),
        ("No. The gate is held shut by a chain.", "No"),
        ("The jars hold four and five. There are 9 in all.", "There are 9 in all"),
        ("<think>It must be \\boxed{9}", ""),
        ("<think>It must be <answer>9</answer>", "9"),
        ("<think>It must be <answer>9", ""),
        ("It is \\boxed{5!}", "5!"),
        ('<think>{"reasoning_steps": ["Four and five."], "answer": "9"}', ""),
        ("<think>Four and five. The answer is 9.</think>", "9"),
        ('{"reasoning_steps": ["Add them."], "answer": "12', ""),
        ('{"reasoning_steps": ["Add them."], "answer": 12', ""),
        ('{"reasoning_steps": ["Add them."], "answer": 2.50}', "2.50"),
        ('{"reasoning_steps": ["Add them."]}\nAnswer: 9', "9"),
        ('{"result": {"Steps": ["Add them."], "Final Answer": "9"}}', "9"),
        ("{reasoning_steps: ['Add them.'], answer: 9}", "9"),
    ],
)
def test_final_answer(text, answer):
    assert parse(text).answer == answer


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("It costs $3.50. Two cost $7.00.", ["It costs $3.50.", "Two cost $7.00."]),
        ("Let $a = 2. B = 3$ hold. Then add both of them.", ["Let $a = 2. B = 3$ hold.", "Then add both of them."]),
        ("Dr. Lee has e.g. 3 cats. Each has four legs.", ["Dr. Lee has e.g. 3 cats.", "Each has four legs."]),
        ("The area is\n\\[\n3 \\times 4\n\\]\nThat is twelve.", ["The area is \\[ 3 \\times 4 \\]", "That is twelve."]),
        ("Here is my reasoning:\n1. It is red.\n2. It is round.", ["It is red.", "It is round."]),
        ("Step 1: It is red. Step 2: It is round.", ["It is red.", "It is round."]),
        ("She has 3 + 4 = <<3+4=7>>7 eggs\nA: 7", ["She has 3 + 4 = 7 eggs"]),
        (
            '{"reasoning_steps": ["It reads "STOP" in red.", "So halt."], "answer": "1"}',
            ['It reads "STOP" in red.', "So halt."],
        ),
        ("{'reasoning_steps': ['The cat's bowl is full.'], 'answer': 'no'}", ["The cat's bowl is full."]),
        (
            '{"reasoning_steps": ["Use \\theta \\neq \\beta.\\nDone"], "answer": "1"}',
            ["Use \\theta \\neq \\beta.\nDone"],
        ),
        ('{"reasoning_steps": ["It is red.", "It is ro', ["It is red."]),
        ("42", []),
        ("Zoo:\n- Adults: $5\nMuseum:\n- Adults: $8", ["Zoo: Adults: $5", "Museum: Adults: $8"]),
        (
            "In 2021:\n1. Sales were 4.\n\n**In 2022:**\n1. Sales were 9.",
            ["In 2021: Sales were 4.", "In 2022: Sales were 9."],
        ),
        ("- **Zoo:**\n  - Adults pay $5.\n- The total is $9.", ["Zoo: Adults pay $5.", "The total is $9."]),
        ("### Zoo\n- Adults pay $5.\n\nThat is cheap.", ["Zoo: Adults pay $5.", "That is cheap."]),
        ("There are 2 bars:\n- a red one\n- a blue one", ["There are 2 bars:", "a red one", "a blue one"]),
        ("Sure! Let's solve this step by step.\nHere is my reasoning:\nThe bar is red.", ["The bar is red."]),
        ("It is due on Feb. 9 at noon. It was paid late.", ["It is due on Feb. 9 at noon.", "It was paid late."]),
        ("  125\n+ 340\n-----\n  465\nAnswer: 465", ["125 + 340 = 465"]),
        ('The sign is small.\n<tool_call>{"name": "crop"}</tool_call>\nAnswer: 3', ["The sign is small."]),
        (
            "<think>It is red. It is round.</think>It is round. So it is an apple.",
            ["It is red.", "It is round.", "So it is an apple."],
        ),
        (
            "<think>Red? Round?</think>It is red. It is round. It has a stalk.",
            ["It is red.", "It is round.", "It has a stalk."],
        ),
        (
            "<SUMMARY>I will add.</SUMMARY><CAPTION>Two jars stand.</CAPTION><REASONING>4 + 5 = 10</REASONING>"
            "<CONCLUSION>10</CONCLUSION>",
            ["I will add.", "Two jars stand.", "4 + 5 = 10"],
        ),
        ("1. It is red.\n2. Answer: 40", ["It is red."]),
    ],
)
def test_steps(text, steps):
    assert parse(text).steps == steps


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('{"reasoning_steps": ["Add."], "answer": "9"}', "ok"),
        ('{"reasoning_steps": ["Add.",], "answer": "9"}', "repaired"),
        ('{"reasoning_steps": ["Add."], "answ', "truncated"),
        ("<think>Add four and five.", "truncated"),
        ('{"reasoning_steps": ["Add."]}', "no_answer"),
        ("\\boxed{9}", "no_steps"),
        (None, "empty"),
        pytest.param("x" * 1_000_001, "too_long", id="characters"),
        pytest.param("- One more step.\n" * 2_001, "too_long", id="steps"),
    ],
)
def test_status(text, status):
    assert parse(text).status == status


def test_thinking_in_its_own_field_is_read_as_thinking():
    finished = parse(message_text({"reasoning_content": "It is red. It is round.", "content": "Answer: apple"}))
    assert (finished.steps, finished.answer) == (["It is red.", "It is round."], "apple")
    assert parse(message_text({"reasoning_content": "Answer: apple", "content": None})).answer == ""


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join))
def test_any_text_gives_storable_steps(text):
    parsed = parse(text)
    assert all(step.strip().encode() for step in parsed.steps)
    assert parsed.answer.encode().decode() == parsed.answer


STEP = st.text("abc {}[]\"'\\,:<>/$é", min_size=1).map(str.strip).filter(bool)


@given(st.lists(STEP, min_size=1, max_size=5), STEP, st.sampled_from(["{}", "```json\n{}\n```", "Sure:\n{}\nDone."]))
def test_valid_json_survives(steps, answer, frame):
    parsed = parse(frame.replace("{}", json.dumps({"reasoning_steps": steps, "answer": answer})))
    assert (parsed.steps, parsed.answer, parsed.status) == (steps, answer, "ok")


@given(st.data())
def test_a_cut_never_invents_an_answer(data):
    text = json.dumps({"reasoning_steps": ["The jar holds 12.", "Add 3 more."], "answer": "150"})
    assert parse(text[: data.draw(st.integers(0, len(text)))]).answer in ("", "150")
