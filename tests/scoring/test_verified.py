import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import cases

from crystal_bench import Scorer
from crystal_bench.answers.spelling import plain
from crystal_bench.data.sample import sample_rows
from crystal_bench.prompt import format_reply
from crystal_bench.scoring.verified.equations import check_arithmetic
from crystal_bench.training import CPRReward

QUESTION = (
    "A baker makes 48 rolls. She sells 30 and packs the rest in bags of 6. Each bag costs $4. What do the bags earn?"
)
STEPS = ["She has 48 - 30 = 18 rolls left.", "She fills 18 / 6 = 3 bags.", "The bags earn 3 * 4 = $12."]
ROW = {"question": QUESTION, "answer": "12", "reference_steps": STEPS}
SCENE = ["The car on the left is red.", "Two people wait at the crossing.", "The traffic light is green."]


@pytest.fixture(scope="module")
def verify():
    scorer = Scorer(verify=True)
    return lambda steps, reference=ROW: scorer.score([steps], [reference]).samples[0]


def reasons(sample):
    return [check.reason for check in sample.alignment.reference_checks]


@pytest.mark.parametrize("name", ["step-facts", "more-step-facts"])
@pytest.mark.parametrize("length", [1, 6])
def test_paraphrases_are_kept_and_wrong_facts_rejected(name, length):
    rows = cases(name)
    chains = [rows[start : start + length] for start in range(0, len(rows), length)]
    references = [[row["reference"] for row in chain] for chain in chains]
    for side, outcome in (("same", "verified"), ("wrong", "rejected")):
        samples = Scorer(verify=True).score([[row[side] for row in chain] for chain in chains], references).samples
        outcomes = [check.outcome for sample in samples for check in sample.alignment.reference_checks]
        assert outcomes.count(outcome) >= 0.9 * len(rows)


@pytest.mark.parametrize(
    "steps",
    [
        STEPS,
        STEPS[::-1],
        [" ".join(STEPS)],
        ["Eighteen rolls are left, and they fill three bags, which earn twelve dollars."],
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
def test_a_sound_chain_scores_1_however_it_is_cut(verify, steps):
    assert verify(steps).verified_f1 == 1


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [QUESTION],
        [QUESTION] * 3,
        ["She has 49 - 30 = 19 rolls left.", "She fills 19 / 7 = 5 bags.", "The bags earn 5 * 4 = $20."],
        ["The baker's bags and rolls come to " + ", ".join(map(str, range(1, 40))) + "."],
        ["She has 17 or 18 rolls left.", "She fills 2 or 3 bags.", "The bags earn $11 or $12."],
        [step.replace("She", "It is not true that she").replace("earn", "do not earn") for step in STEPS],
    ],
)
def test_what_states_nothing_true_scores_0(verify, steps):
    assert verify(steps).verified_f1 == 0


def test_guessing_a_number_in_each_step_earns_almost_nothing(verify):
    assert verify([f"She has {number} rolls left." for number in range(1, 40)]).verified_f1 < 0.1


def test_repeating_earns_nothing_extra(verify):
    assert verify(STEPS[:1] * 8).verified_f1 == verify(STEPS[:1]).verified_f1 == 0.25


def test_each_rejection_has_its_reason(verify):
    assert reasons(verify(["The limit is 35 mph."], ["The limit is 25 mph."])) == [
        "says 35 mph, the reference has 25 mph"
    ]
    assert reasons(verify([STEPS[0], "She fills 18 / 9 = 3 bags.", STEPS[2]]))[1] == "18 / 9 is 2, not 3"
    assert reasons(verify([*STEPS, "She keeps 12 + 5 = $17."]))[2] == "ends on $17, the reference on $12"
    assert reasons(verify(["The car is on the left."], SCENE))[0] == "leaves out 'red'"
    assert reasons(verify(["The traffic light is green or red."], SCENE))[2] == "offers alternatives"


def test_both_sides_lose_the_step_but_other_objects_do_not(verify):
    assert reasons(verify([*SCENE, "The traffic light is red."], SCENE))[2] == "also says 'The traffic light is red.'"
    assert reasons(verify([*SCENE, "The van on the right is blue."], SCENE)) == ["", "", ""]


@pytest.mark.parametrize(
    ("reference", "predicted"),
    [
        (
            ["The bar for 2019 is 40.", "The bar for 2020 is 65."],
            ["The bar for 2019 is 65.", "The bar for 2020 is 40."],
        ),
        (
            ["There are 3 red cubes.", "There are 2 blue spheres."],
            ["There are 3 red spheres.", "There are 2 blue cubes."],
        ),
        (["The red bar is 40.", "The blue bar is 65."], ["My uncle is 40.", "The bus is number 65."]),
    ],
)
def test_a_number_counts_only_for_its_own_object(verify, reference, predicted):
    assert verify(predicted, reference).verified_f1 == 0


def test_a_rounded_area_in_other_units_is_kept(verify):
    assert verify(["The area is about 78.5 cm²."], ["The area is 78.54 square cm."]).verified_f1 == 1


@pytest.mark.parametrize(
    ("reference", "same", "wrong"),
    [
        ("The total on the invoice is $1,250.", "The invoice comes to 1250 dollars.", "The invoice comes to $1,520."),
        ("The two lines are parallel.", "The lines run parallel to each other.", "The three lines are parallel."),
    ],
)
def test_a_number_may_be_regrouped_and_a_known_count_left_out(verify, reference, same, wrong):
    assert [verify([step], [reference]).verified_f1 for step in (same, wrong)] == [1, 0]


def test_swapped_readings_are_rejected(verify):
    reference = ["The bar for Oslo is at 40.", "The bar for Lima is at 70."]
    assert verify(["The bar for Oslo is at 70.", "The bar for Lima is at 40."], reference).verified_f1 == 0


def test_negated_sample_chains(scorer):
    rows = list(sample_rows(6))
    negated = [[step.replace(" is ", " is not ", 1) for step in row["reference_steps"]] for row in rows]
    summary = Scorer(verify=True).score(negated, rows).summary
    assert summary["verified_f1"] <= 0.2
    assert summary["match_f1"] == scorer.score(negated, rows).summary["match_f1"] > 0.9


def test_the_final_answer_is_not_read_and_the_reward_uses_the_same_score(verify):
    right, wrong = (format_reply(STEPS[1:], answer) for answer in ("12", "13"))
    assert verify(right).verified_f1 == verify(wrong).verified_f1 == 0.8
    reward = pickle.loads(pickle.dumps(CPRReward(steps="verified")))
    assert reward([right, wrong], **{name: [value] * 2 for name, value in ROW.items()}) == pytest.approx([0.93, 0.084])


@pytest.mark.parametrize(
    ("text", "is_false"),
    [
        ("It is 7 x 8 = 54.", True),
        ("6 girls + 12 boys = 19 kids", True),
        ("So $\\frac{3}{4} \\times 8 = 5$.", True),
        ("The total is 1,200 + 300 = $1,600", True),
        ("40 times 2 is 125.", True),
        ("The gap is 65 plus 40, which equals 25.", True),
        ("Pears sold more since 50 < 30.", True),
        ("5 plus 3 is 2 more than 6", False),
        ("The total is $80 + 10% = $88.", False),
        ("2 + 3 = 5 * 2 = 10", False),
        ("10 / 3 = 3.33", False),
        ("20% of 50 + 3 = 13", False),
        ("2x + 3 + 1 = 11", False),
        ("x - 3 + 1 = 11", False),
        ("3 + 1 = 2x", False),
        ("2 hours * 3 = 360 minutes", False),
        ("3 / 4 * 100 = 75%", False),
        ("6 / 1/2 = 12", False),
        ("9^9^9^9 = 1", False),
        ("1 / 0 = 2", False),
    ],
)
def test_equations(text, is_false):
    assert (check_arithmetic(plain(text)).fault is not None) == is_false


@given(st.integers(1, 999), st.sampled_from("+-*"), st.integers(1, 999), st.integers(0, 2))
def test_whole_number_arithmetic(left, sign, right, error):
    result = {"+": left + right, "-": left - right, "*": left * right}[sign] + error
    assert (check_arithmetic(f"So {left} {sign} {right} = {result}.").fault is not None) == bool(error)


@given(st.lists(st.sampled_from([*"0129.+-*/^()=%x $", "\\frac{", "}", " cats", "e308"]), max_size=20).map("".join))
def test_any_text_can_be_checked(text):
    assert check_arithmetic(text).fault is None or "=" in text
