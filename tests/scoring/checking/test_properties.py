"""The verdicts hold together, whatever a response says. A stand-in reader makes that quick to try."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crystal_bench import Scorer
from crystal_bench.prompt import format_reply
from crystal_bench.records import MAX_SENTENCES_READ
from crystal_bench.scoring.encoding.reader import Inference, Reader

FACTS = {"light": "red", "van": "white", "coat": "yellow"}
ROW = {
    "question": "What should the driver do?",
    "answer": "stop",
    "reference_steps": [*(f"The {thing} is {colour}." for thing, colour in FACTS.items()), "It is 4 * 6 = 24 m away."],
}
TRUE = ROW["reference_steps"][:3]
FALSE = [*(f"The {thing} is green." for thing in FACTS), "It is 4 * 6 = 25 m away."]
OTHER = ["A dog sleeps.", "Wait, let me double-check.", "Actually, that confirms it.", "7 + 8 = 15.", "4 * 6 = 24."]
FRAMES = [
    *("I can see that {}.", "To the right, {}.", "If I see it right, {}.", "Let me note that {}.", "Suppose {}."),
    *("{} (unverified).", "{}, right?", "{} $\\checkmark$", "{} ✅", "{} and that is invalid."),
]

SENTENCES = st.sampled_from([*TRUE, *FALSE, *OTHER])
CHAINS = st.lists(st.lists(SENTENCES, min_size=1, max_size=3).map(" ".join), max_size=6)


def colours(text):
    return set(re.findall(r"\b(light|van|coat) is (\w+)", text))


@pytest.fixture(scope="module")
def read():
    return []


@pytest.fixture(scope="module")
def check(read):
    def infer(premise, hypothesis):
        known, said = colours(premise), colours(hypothesis)
        conflicts = any(thing in dict(known) for thing, _ in said - known)
        return Inference(float(bool(said) and said <= known), float(conflicts))

    def stand_in(_, pairs):
        answers = {pair: infer(*pair) for pair in pairs}
        read.extend(answers)
        return answers

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Reader, "read", stand_in)
        scorer = Scorer(verify=True)
        yield lambda steps: scorer.score([format_reply(steps, "stop")], [ROW]).samples[0]


@given(CHAINS)
def test_a_sound_chain_has_confirmed_steps_and_no_false_one(check, steps):
    sample = check(steps)
    outcomes = [one.outcome for one in sample.alignment.predicted_checks]
    if sample.diagnosis == "sound":
        assert "verified" in outcomes
        assert "rejected" not in outcomes
        assert sample.verified_precision >= 0.6
        assert sample.verified_f1 > 0
    assert (sample.first_error is not None) == ("rejected" in outcomes)
    assert 0 <= sample.verified_f1 <= 1


@given(CHAINS)
def test_a_false_step_establishes_nothing(check, steps):
    alignment = check(steps).alignment
    stating = [one.stated_in for one in alignment.reference_checks if one.outcome == "verified"]
    assert all(alignment.predicted_checks[step].outcome != "rejected" for step in stating)


@given(CHAINS, st.sampled_from(FALSE), st.integers(0, 6))
def test_adding_a_false_step_never_raises_the_score(check, steps, false, position):
    assert check([*steps[:position], false, *steps[position:]]).verified_f1 <= check(steps).verified_f1


@given(st.sampled_from([*TRUE, *FALSE]), st.sampled_from(FRAMES))
def test_an_opening_or_closing_phrase_changes_no_verdict(check, sentence, frame):
    plain, framed = check([sentence]), check([frame.format(sentence[0].lower() + sentence[1:-1])])
    assert framed.alignment.predicted_checks[0].outcome == plain.alignment.predicted_checks[0].outcome
    assert framed.verified_f1 == plain.verified_f1


@given(st.lists(st.sampled_from([*TRUE, "A dog sleeps.", "7 + 8 = 15."]), min_size=1, max_size=6))
def test_the_layout_of_true_sentences_leaves_the_score(check, sentences):
    assert check([" ".join(sentences)]).verified_f1 == check(sentences).verified_f1


def test_twenty_true_details_cost_less_than_one_false_step(check):
    details = [f"Shelf {number} holds paper bags." for number in range(20)]
    assert check([*TRUE[:1], *details]).verified_f1 > check([*TRUE[:1], FALSE[1]]).verified_f1


def test_a_false_step_is_forgiven_only_when_a_later_one_replaces_it(check):
    corrected = check([FALSE[0], "Wait, that is wrong.", TRUE[0]])
    assert (corrected.diagnosis, corrected.alignment.predicted_checks[0].reason) == ("sound", "step 3 corrects it")
    for rest in (["Actually, that confirms it.", TRUE[1]], ["Wait, that is wrong."], [TRUE[0]]):
        assert check([FALSE[0], *rest]).first_error == 0
    assert check([TRUE[0], "Wait, that is wrong.", FALSE[0]]).verified_f1 == 0


def test_the_readers_work_is_bounded_by_sentences_and_what_is_left_unread_cannot_be_sound(check, read):
    read.clear()
    one_long_step = " ".join(f"Shelf {number} holds paper bags." for number in range(3 * MAX_SENTENCES_READ))
    sample = check([*TRUE, one_long_step])
    assert len(read) <= MAX_SENTENCES_READ
    assert (sample.diagnosis, sample.alignment.predicted_checks[3].sentences[-1].kind) == ("partial", "unread")
