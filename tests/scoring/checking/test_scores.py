"""Scores and diagnoses on a text problem, where arithmetic does most of the work."""

import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crystal_bench import Scorer
from crystal_bench.prompt import format_reply
from crystal_bench.training import CPRReward

QUESTION = (
    "A baker makes 48 rolls. She sells 30 and packs the rest in bags of 6. Each bag costs $4. What do the bags earn?"
)
STEPS = ["She has 48 - 30 = 18 rolls left.", "She fills 18 / 6 = 3 bags.", "The bags earn 3 * 4 = $12."]
ROW = {"question": QUESTION, "answer": "12", "reference_steps": STEPS}


@pytest.fixture(scope="module")
def verify():
    scorer = Scorer(verify=True)
    return lambda steps, reference=ROW: scorer.score([steps], [reference]).samples[0]


@pytest.mark.parametrize(
    "steps",
    [
        STEPS,
        [*STEPS, "Check: 12 / 4 = 3 bags."],
        ["She has 48 - 30 = 28 rolls.", "Wait, that is wrong.", *STEPS],
        [*STEPS, "The weather is fine."],
        [" ".join(STEPS)],
        [
            "First find the rolls left.",
            "48 - 30 = 18",
            "Now the bags.",
            "18 / 6 = 3",
            "3 * 4 = 12",
            "The bags earn $12.",
        ],
        ["The bags earn (48 - 30) / 6 * 4 = 12 dollars."],
    ],
)
def test_the_references_route_scores_about_1_however_it_is_cut(verify, steps):
    assert verify(steps).verified_f1 > 0.95


@pytest.mark.parametrize(
    ("steps", "established"),
    [
        (["A roll brings 4 / 6 = 0.667 dollars.", "She packs 48 - 30 = 18.", "So 18 * 4 / 6 = 12."], [0]),
        (["Let b be the bags.", "6b + 30 = 48", "They earn 3 * 4 = 12."], [2]),
    ],
)
def test_another_route_is_not_false_and_earns_what_it_shares(verify, steps, established):
    sample = verify(steps)
    outcomes = [check.outcome for check in sample.alignment.reference_checks]
    assert (sample.first_error, [at for at, one in enumerate(outcomes) if one == "verified"]) == (None, established)


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [QUESTION],
        ["48 + 6 = 54. 54 - 30 = 24. 24 / 4 = 6. 6 + 6 = 12."],
        [QUESTION] * 3,
        ["What do the bags earn is 12."],
        ["The bags earn $12."],
        ["The operation gives 48 + 30 + 6 + 4 = 12"],
        ["48 + 30 + 6 + 4 - 30 - 30 - 6 - 6 - 4 = 12"],
        [f"It is {number}." for number in (*range(1, 101), 12)],
        ["She has 55 - 37 = 18 rolls left.", "She fills 40 - 37 = 3 bags.", "The bags earn 49 - 37 = $12."],
        ["The bags earn (48 - 48) * 30 * 4 + 2 * 6 = 12."],
        ["She has 49 - 30 = 19 rolls left.", "She fills 19 / 7 = 5 bags.", "The bags earn 5 * 4 = $20."],
        ["The baker's bags and rolls come to " + ", ".join(map(str, range(1, 40))) + "."],
        ["She has 17 or 18 rolls left.", "She fills 2 or 3 bags.", "The bags earn $11 or $12."],
    ],
)
def test_what_states_nothing_true_scores_0(verify, steps):
    assert verify(steps).verified_f1 == 0


def test_guessing_a_number_in_each_step_earns_almost_nothing(verify):
    assert verify([f"She has {number} rolls left." for number in range(1, 40)]).verified_f1 < 0.1


def test_repeating_earns_nothing_extra(verify):
    assert verify(STEPS[:1] * 2).verified_f1 < verify(STEPS[:1]).verified_f1 == 0.5


@pytest.mark.parametrize(
    "loop",
    [STEPS[:1] * 200, [" ".join(STEPS[:1] * 200)], ["Let me check again."] * 200, [STEPS[0].upper(), STEPS[0]] * 100],
    ids=["as steps", "within one step", "of filler", "in another case"],
)
def test_a_loop_earns_less_than_saying_it_once(loop):
    replies = [format_reply(steps, "12") for steps in (STEPS, loop + STEPS)]
    once, looping = CPRReward(steps="verified")(replies, **{name: [value] * 2 for name, value in ROW.items()})
    assert once == 1
    assert looping < 0.75


def test_steps_that_do_not_end_on_the_result_are_not_sound_but_wrong(verify):
    assert verify(format_reply([*STEPS, "She keeps 12 + 30 = $42."], "42")).diagnosis == "failure"


@pytest.mark.parametrize(
    ("question", "reference", "steps"),
    [
        ("A bill of $8,500 gets 2% off.", ["8500 * 0.02 = 170", "8500 - 170 = 8330"], ["8,500 × 0.98 = 8,330"]),
        ("4 chairs at $185, with 8% tax.", ["4 * 185 = 740", "740 * 1.08 = 799.2"], ["4 × $185.00 × 1.08 = $799.20"]),
        ("1800 pens go into 6 boxes.", ["Each has 1800 / 6 = 300."], ["1 800 / 6 = 300"]),
        (QUESTION, STEPS, [*STEPS, "For context, a roll weighs about 60 g."]),
    ],
)
def test_right_work_is_not_accused(verify, question, reference, steps):
    answer = reference[-1].rpartition("= ")[2].rstrip(".")
    sample = verify(format_reply(steps, answer), {"question": question, "reference_steps": reference, "answer": answer})
    assert (sample.first_error, sample.diagnosis in ("sound", "partial")) == (None, True)


def test_trying_pairs_of_readings_until_one_fits_earns_little(verify):
    row = {"question": "How far apart?", "answer": "17", "reference_steps": ["A is 73.", "B is 56.", "73 - 56 = 17."]}
    assert verify([f"{number + 17} - {number} = 17" for number in range(30, 80)], row).verified_f1 <= 0.15


@pytest.mark.parametrize(
    ("steps", "answer", "diagnosis", "first_error"),
    [
        (STEPS, "12", "sound", None),
        (STEPS, "12.9", "sound but wrong", None),
        (["The bags earn $12."], "12", "lucky guess", None),
        (["Questions like this usually go the same way.", "Cats purr."], "12", "lucky guess", None),
        ([STEPS[0], "She fills 18 / 9 = 3 bags.", STEPS[2]], "12", "lucky guess", 1),
        (["The unsold rolls go into bags, and I priced the bags in my head."], "12", "partial", None),
        ([STEPS[0], "She fills 18 * 6 = 108 bags.", "They earn 108 * 4 = $432."], "432", "failure", None),
        ([], "12", None, None),
    ],
)
def test_the_diagnosis_follows_the_checks_and_the_exact_verdict(verify, steps, answer, diagnosis, first_error):
    sample = verify(format_reply(steps, answer))
    assert (sample.diagnosis, sample.first_error) == (diagnosis, first_error)


def test_the_summary_counts_errors_and_says_when_nothing_was_checked(scorer):
    replies = [
        format_reply(["48 - 30 = 20", "So 20 rolls."], "20"),
        format_reply([STEPS[0], "18 * 4 = 72"], "72"),
        "12",
    ]
    summary = Scorer(verify=True).score(replies, [ROW | {"question": f"{QUESTION} ({n})"} for n in "abc"]).summary
    assert summary["errors"] == {
        "kinds": {"missing step": 2, "false calculation": 1},
        "shown": 1,
        "suspected": 0,
        "position": {"first third": 1, "middle third": 0, "last third": 0},
        "mean_position": 0,
        "steps_unchecked": 0.5,
    }
    assert (summary["without_steps"], summary["diagnoses"], summary["notes"]) == (1, {"failure": 2}, [])
    assert "--verify" in scorer.score(replies[:1], [ROW]).summary["notes"][-1]


REWORDINGS = [
    lambda step: f"We can see that {step}",
    lambda step: f"**{step}**",
    lambda step: step.replace(" * ", " × ").replace(" / ", " ÷ "),
    lambda step: re.sub(r"\d+ [-*/] \d+ =", lambda work: work[0].replace(" ", ""), step),
    lambda step: re.sub(r"(\d+) \* (\d+)", r"\2 * \1", step),
    lambda step: step.replace("She", "The baker"),
]


@settings(max_examples=40)
@given(
    st.sampled_from([STEPS, STEPS[:2], [STEPS[0], "She fills 18 / 9 = 3 bags.", STEPS[2]]]),
    st.lists(st.sampled_from(REWORDINGS), min_size=3, max_size=3),
)
def test_harmless_rewording_leaves_the_score(verify, steps, rewordings):
    reworded = [reword(step) for reword, step in zip(rewordings, steps, strict=False)]
    assert verify(reworded).verified_f1 == verify(steps).verified_f1


PIECES = [*"0123.,+-*/^()=%x${}|! ", "\\frac{", "\\sqrt", " cm", "e308", "one ", "1e-9", "Wait, ", "2018", " is ", "\n"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join)


@settings(max_examples=60)
@given(TEXTS, TEXTS.map(lambda text: f"So {text}"))
def test_any_text_scores_between_0_and_1(verify, step, reference):
    assert 0 <= verify([step, step + "1"], ROW | {"reference_steps": [STEPS[0], reference]}).verified_f1 <= 1


def test_the_final_answer_is_not_read_and_the_reward_uses_the_same_score(verify):
    right, wrong = (format_reply(STEPS, answer) for answer in ("12", "13"))
    assert verify(right).verified_f1 == verify(wrong).verified_f1 == 1
    reward = pickle.loads(pickle.dumps(CPRReward(steps="verified")))
    assert reward([right, wrong], **{name: [value] * 2 for name, value in ROW.items()}) == pytest.approx([1, 0.105])


@pytest.mark.parametrize(
    ("last", "is_owed"),
    [
        ("The office manager has signed it.", True),
        ("So the invoice can be paid.", False),
        ("Return the exact answer.", False),
    ],
)
def test_a_step_that_is_only_the_answer_or_only_procedure_is_not_owed(verify, last, is_owed):
    row = {"question": "Can this invoice be paid?", "answer": "yes", "reference_steps": ["Shipping is $20.00.", last]}
    assert verify(["Shipping is $20.00."], row).alignment.reference_checks[-1].outcome == (
        "rejected" if is_owed else "ignored"
    )
