"""Decide which sentences still stand, and which steps of the reference they establish."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from crystal_bench.records import StepCheck
from crystal_bench.scoring.checking.case import Case
from crystal_bench.scoring.checking.claims import Claim, read_claim
from crystal_bench.scoring.checking.reference import ReferenceStep
from crystal_bench.scoring.checking.sentences import Sentence
from crystal_bench.scoring.checking.values import among
from crystal_bench.scoring.matching import PAPER_THRESHOLD, greedy_pairs
from crystal_bench.scoring.text.vocabulary import RETRACTION

# From this cosine on, two sentences are about the same thing even if they share no word.
_PARAPHRASE = 0.55
_SENTENCES_TO_CORRECT_IN = 8
_ALTERNATIVES = re.compile(r"(?:\S++, ){0,8}\S++ or (?:\S++ ?){1,2}")


def set_aside(case: Case) -> None:
    """A repeat counts once. A false sentence is forgiven if the model takes it back and says what is true instead."""
    first_tellings: dict[str, Sentence] = {}
    for position, sentence in enumerate(case.sentences):
        later = case.sentences[position + 1 : position + 1 + _SENTENCES_TO_CORRECT_IN]
        if sentence.is_false and (correction := _correction(case, sentence, later)):
            sentence.check = StepCheck("ignored", f"step {correction.step + 1} corrects it", kind="withdrawn")
            sentence.contradicts = None
        elif not sentence.is_false:
            first = first_tellings.setdefault(sentence.claim.plain.casefold(), sentence)
            if first is not sentence:
                sentence.check = StepCheck("ignored", f"it repeats step {first.step + 1}", kind="repeat")


def established(case: Case) -> dict[int, Sentence]:
    """Match the confirmed sentences to the owed steps, as the paper matches steps. A false step takes no part."""
    false_steps = {one.step for one in case.sentences if one.is_false}
    confirmed = [one for one in case.sentences if one.is_confirmed and one.step not in false_steps]
    # Whoever says both "red" and "green" has established neither.
    disputed = {one.contradicts for one in case.sentences}
    owed = [position for position in case.reference.owed if position not in disputed]
    steps = case.reference.steps
    similarity = np.zeros((len(confirmed), len(owed)))
    for (row, sentence), (column, position) in product(enumerate(confirmed), enumerate(owed)):
        if _may_state(case, sentence.claim, steps[position]):
            similarity[row, column] = case.cosine(sentence.claim, steps[position].claim)
    # Numbers leave no doubt about what was stated, so one sentence may give those of several steps.
    found = {
        position: sentence
        for sentence in reversed(confirmed)
        for position in owed
        if position in sentence.calculates or sentence.claim.plain == steps[position].claim.plain
    }
    for row, column in product(range(len(confirmed)), range(len(owed))):
        if similarity[row, column] and _has_its_own_number(confirmed[row].claim, owed[column], steps):
            found.setdefault(owed[column], confirmed[row])
    similarity[[any(one is used for used in found.values()) for one in confirmed], :] = 0
    similarity[:, [position in found for position in owed]] = 0
    return found | {owed[column]: confirmed[row] for row, column in greedy_pairs(similarity, PAPER_THRESHOLD)}


def reaches_result(case: Case) -> bool:
    """True if the last sentence that asserts something is confirmed, and has the gold answer in it."""
    gold = case.reference.answer
    last = next((one for one in reversed(case.sentences) if one.check.asserts), None)
    if last is None or not last.is_confirmed or not (gold.values or gold.words):
        return False
    has_its_numbers = all(among(value, last.claim.stated_values) for value in gold.values)
    return has_its_numbers and (bool(gold.values) or gold.words <= last.claim.words)


def _correction(case: Case, false: Sentence, later: Sequence[Sentence]) -> Sentence | None:
    is_taken_back = False
    for sentence in later:
        is_taken_back |= bool(RETRACTION.search(sentence.claim.plain))
        if is_taken_back and _replaces(case, sentence, false):
            return sentence
    return None


def _replaces(case: Case, sentence: Sentence, false: Sentence) -> bool:
    if false.claim.fault:
        operands = [value for value in false.claim.values if not among(value, false.claim.stated_values)]
        is_true = any(equation.truth == "true" for equation in sentence.claim.equations) and not sentence.is_false
        return is_true and (bool(sentence.calculates) or all(among(one, sentence.claim.values) for one in operands))
    if misread := {one.cell for one in false.readings if not one.is_right}:
        return misread <= {one.cell for one in sentence.readings if one.is_right}
    if not (steps := [step.claim for step in case.reference.steps] or list(case.reference.facts)):
        return False

    def topic(claim: Claim) -> Claim:
        return max(steps, key=lambda step: case.cosine(claim, step))

    denied = topic(false.claim) if false.contradicts is None else steps[false.contradicts]
    return sentence.is_confirmed and not sentence.claim.negates and topic(sentence.claim) is denied


def _may_state(case: Case, claim: Claim, step: ReferenceStep) -> bool:
    """The reader also confirms echoes, filler, "it is red or green" and "it is not blue". They state no step."""
    reference = case.reference
    shared = (claim.words & step.claim.words) - reference.question.words
    only_denies = claim.negates and not step.claim.negates and len(shared) < 2
    if _hedges(claim, step.claim) or only_denies or claim.is_hypothetical:
        return False
    if not reference.question_and_answer.lacks_a_part_of(claim):
        return False
    if step.calculations and claim.computes:
        return False
    if step.new_values:
        return any(among(value, claim.stated_values) for value in step.new_values)
    return not step.calculations and (bool(shared) or case.cosine(claim, step.claim) > _PARAPHRASE)


def _hedges(claim: Claim, step: Claim) -> bool:
    """True if what it shares with the step is one of several alternatives."""
    listed = read_claim(" ".join(_ALTERNATIVES.findall(claim.plain)))
    is_shared = bool(listed.words & step.words) or any(among(value, step.values) for value in listed.values)
    return is_shared and "or" not in step.words


def _has_its_own_number(claim: Claim, position: int, steps: Sequence[ReferenceStep]) -> bool:
    """True if the claim has the step's numbers, and no other step has just the same."""
    own = steps[position].new_values
    alike = sum({one.amount for one in step.new_values} == {one.amount for one in own} for step in steps)
    return bool(own) and alike == 1 and all(among(value, claim.stated_values) for value in own)
