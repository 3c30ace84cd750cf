import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import cases

from crystal_bench import Scorer
from crystal_bench.data.sample import sample_rows
from crystal_bench.prompt import format_reply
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
        ["A roll brings 4 / 6 = 0.667 dollars.", "She packs 48 - 30 = 18.", "So 18 * 4 / 6 = 12."],
        ["Let b be the bags.", "6b + 30 = 48", "b = 3", "They earn 3 * 4 = 12."],
        [*STEPS, "Check: 12 / 4 = 3 bags."],
        ["She has 48 + 30 = 78 rolls.", "Wait, that is wrong.", *STEPS],
        [*STEPS, "The weather is fine."],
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
        ["What do the bags earn is 12."],
        ["The bags earn $12."],
        ["She has 55 - 37 = 18 rolls left.", "She fills 40 - 37 = 3 bags.", "The bags earn 49 - 37 = $12."],
        ["The bags earn (48 - 48) * 30 * 6 * 4 + 2 * 2 * (1 + 2) = 12."],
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
    assert verify(STEPS[:1] * 2).verified_f1 == verify(STEPS[:1]).verified_f1 == 0.25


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


@pytest.mark.parametrize(
    ("steps", "reference", "kind", "reason"),
    [
        (["The limit is 35 mph."], ["The limit is 25 mph."], "misread fact", "says 35 mph, the reference has 25 mph"),
        (["Each bag costs $6."], ROW, "misread fact", "says $6, the question has $4"),
        (["She fills 18 / 9 = 3 bags."], ROW, "false calculation", "18 / 9 is 2, not 3"),
        (["The bags earn 49 - 37 = $12."], ROW, "unsupported number", "49 is not in the question"),
        (["The traffic light is red."], SCENE, "contradiction", "reference step 3 says 'The traffic light is green.'"),
        (["So PQ = 4."], {"question": "Find PQ.", "reference_steps": ["PQ = 2 * 3 = 6."]}, "contradiction", "PQ = 4"),
    ],
)
def test_a_rejection_has_a_kind_and_a_reason(verify, steps, reference, kind, reason):
    sample = verify(["I look at it closely.", *steps], reference)
    check = sample.alignment.predicted_checks[1]
    assert (check.outcome, check.kind, sample.first_error, sample.first_error_is_suspected) == (
        "rejected",
        kind,
        1,
        False,
    )
    assert reason in check.reason


def test_a_chain_that_goes_past_the_result_gets_half(verify):
    sample = verify([*STEPS, "She keeps 12 + 30 = $42."])
    assert (reasons(sample)[2], sample.verified_f1) == ("the chain does not end on $12", 0.4)


def test_both_sides_lose_the_step_but_other_objects_do_not(verify):
    assert (
        reasons(verify([*SCENE, "The traffic light is red."], SCENE))[2]
        == "contradicted by 'The traffic light is red.'"
    )
    assert verify([*SCENE, "The van on the right is blue."], SCENE).verified_f1 == 1
    assert verify(["The traffic light is green or red."], SCENE).verified_f1 == 0


def test_the_labelled_chains():
    rows = cases("chains")
    samples = Scorer(verify=True).score([row["response"] for row in rows], rows).samples
    found = [(sample.diagnosis == "sound", sample.verified_f1 >= 0.75) for sample in samples]
    assert [row["kind"] for row, both in zip(rows, found, strict=True) if both != (row["sound"],) * 2] == []


@pytest.mark.parametrize(
    ("steps", "answer", "diagnosis", "first_error"),
    [
        (STEPS, "12", "sound", None),
        (STEPS, "12.9", "sound but wrong", 2),
        (["The bags earn $12."], "12", "lucky guess", None),
        ([STEPS[0], "She fills 18 / 9 = 3 bags.", STEPS[2]], "12", "lucky guess", 1),
        (["The unsold rolls go into bags, and I priced the bags in my head."], "12", "partial", None),
        ([STEPS[0], "She fills 18 * 6 = 108 bags.", "They earn 108 * 4 = $432."], "432", "failure", 1),
        ([], "12", None, None),
    ],
)
def test_the_diagnosis_follows_the_checks_and_the_exact_verdict(verify, steps, answer, diagnosis, first_error):
    sample = verify(format_reply(steps, answer))
    assert (sample.diagnosis, sample.first_error) == (diagnosis, first_error)


def test_the_summary_counts_errors_and_says_when_nothing_was_checked(scorer):
    replies = [format_reply(["48 - 30 = 20", "So 20 rolls."], "20"), format_reply(STEPS[:1], "18"), "12"]
    summary = Scorer(verify=True).score(replies, [ROW | {"question": f"{QUESTION} ({n})"} for n in "abc"]).summary
    assert summary["errors"] == {
        "kinds": {"missing step": 2, "false calculation": 1},
        "shown": 1,
        "suspected": 1,
        "position": {"first third": 2, "middle third": 0, "last third": 0},
        "mean_position": 0,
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
    st.booleans(),
    st.booleans(),
)
def test_harmless_rewording_leaves_the_score(verify, steps, rewordings, as_one_step, one_reference_step):
    reworded = [reword(step) for reword, step in zip(rewordings, steps, strict=False)]
    row = ROW | {"reference_steps": [" ".join(STEPS)]} if one_reference_step else ROW
    assert verify([" ".join(reworded)] if as_one_step else reworded, row).verified_f1 == verify(steps).verified_f1


PIECES = [*"0123.,+-*/^()=%x${}|! ", "\\frac{", "\\sqrt", " cm", "e308", "one ", "1e-9", "Wait, ", "2018", " is ", "\n"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join)


@given(TEXTS, TEXTS.map(lambda text: f"So {text}"))
def test_any_text_scores_between_0_and_1(verify, step, reference):
    assert 0 <= verify([step, step + "1"], ROW | {"reference_steps": [STEPS[0], reference]}).verified_f1 <= 1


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
    right, wrong = (format_reply(STEPS, answer) for answer in ("12", "13"))
    assert verify(right).verified_f1 == verify(wrong).verified_f1 == 1
    reward = pickle.loads(pickle.dumps(CPRReward(steps="verified")))
    assert reward([right, wrong], **{name: [value] * 2 for name, value in ROW.items()}) == pytest.approx([1, 0.105])
