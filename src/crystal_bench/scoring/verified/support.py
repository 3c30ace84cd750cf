"""Decide whether one predicted sentence states one reference step, and if not, why."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from math import isclose

from crystal_bench.answers.free_text import RIVAL_WORDS
from crystal_bench.answers.quantities import Quantity
from crystal_bench.answers.stance import HEDGE
from crystal_bench.encoding.entailment import Inference
from crystal_bench.scoring.verified.claims import Claim, among, same_amount
from crystal_bench.scoring.verified.expectations import Expectations, Expected

Infer = Callable[[str, str], Inference]

CONTRADICTION = 0.85
_SURE_ENTAILMENT = 0.9
_ENTAILMENT = 0.5
_FAINT_ENTAILMENT = 0.05
_CLOSE_COSINE = 0.7
_FORMULA_COSINE = 0.5
_MOST_UNKNOWN_NUMBERS = 8
_LONGEST_FOR_INFERENCE = 45
_VERB = re.compile(r"is|are|was|were|has|have|will|can|must|show|stand|hold|lie|reach|read|point")


def asserted(claim: Claim, wanted: Expectations) -> list[Quantity]:
    """Return the numbers that a sentence commits to: none from a list of guesses, and none from a flood."""
    unknown = {number.value for number in claim.numbers if not among(number, wanted.known)}
    if len(unknown) > _MOST_UNKNOWN_NUMBERS:
        return []
    guesses = [number for run in claim.listed if any(n.value in unknown for n in run) for number in run]
    return [number for number in claim.numbers if number not in guesses]


def holds(claim: Claim, numbers: list[Quantity], key: Quantity, step: Expected) -> bool:
    """Using a result in a later sum is not the same as working it out."""
    stated = [number for number in numbers if key not in step.claim.results or number not in claim.operands]
    return among(key, stated) or (bool(numbers) and any(isclose(value, key.value) for value in claim.worked))


def objection(claim: Claim, step: Expected, cosine: float, is_nearest: bool, infer: Infer) -> str | None:
    """Return None if the sentence states the step. The step's key quantities are known to be in the prediction."""
    wanted = step.claim
    if claim.plain == wanted.plain:
        return None
    if claim.fault:
        return claim.fault
    if not (step.key and (wanted.computes or claim.computes)) and (swapped := swapped_number(claim, wanted)):
        return swapped
    if wanted.computes or len(wanted.words) > _LONGEST_FOR_INFERENCE:
        # The inference model cannot read formulas, so it is asked only about a denial.
        if claim.negates != wanted.negates and (is_denial(claim, wanted) or contradicts(claim, wanted, infer)):
            return contradiction_reason(claim)
        return None if step.key or cosine >= _FORMULA_COSINE else "not stated"
    if HEDGE.search(claim.plain) and not claim.computes and _offers_alternatives(claim, wanted):
        return "offers alternatives"
    if contradicts(claim, wanted, infer):
        return contradiction_reason(claim)
    entailment = infer(respelled(claim, wanted), wanted.text).entailment
    if step.key:
        return "gives the number to something else" if _is_misplaced(claim, step, cosine, entailment) else None
    if entailment >= _ENTAILMENT:
        return None
    if (
        is_nearest
        and not (left_out := _left_out(claim, wanted))
        and (entailment >= _FAINT_ENTAILMENT or cosine >= _CLOSE_COSINE)
    ):
        return None
    return f"leaves out {left_out!r}" if is_nearest and left_out else "not stated"


def contradicts(claim: Claim, wanted: Claim, infer: Infer) -> bool:
    return is_denial(claim, wanted) or infer(respelled(claim, wanted), wanted.text).contradiction >= CONTRADICTION


def contradiction_reason(claim: Claim) -> str:
    return f"contradicted by {claim.text[:80]!r}"


def swapped_number(claim: Claim, wanted: Claim) -> str | None:
    """Name a number that stands in the place of one of the reference's."""
    missing = [number for number in wanted.numbers if not among(number, claim.numbers)]
    extra = [number for number in claim.numbers if not among(number, wanted.numbers)]
    return f"says {extra[-1].text}, the reference has {missing[-1].text}" if missing and extra else None


def is_denial(claim: Claim, wanted: Claim) -> bool:
    """True when one of the two is the other's own words with a negation."""
    affirming, denying = sorted((claim, wanted), key=lambda one: one.negates)
    return (
        denying.negates != affirming.negates
        and affirming.content <= denying.content
        and len(denying.content - affirming.content) <= 3
    )


def is_rival(claim: Claim, other: Claim) -> bool:
    """True when two sentences differ in one place, and that place is not what they are about.

    "The car is red" and "the car is blue" are rivals. "The car is red" and "the bus is red" can both be true.
    """
    if is_denial(claim, other):
        return True
    changes = [
        change for change in SequenceMatcher(None, other.words, claim.words).get_opcodes() if change[0] != "equal"
    ]
    if len(changes) != 1 or changes[0][0] != "replace":
        return False
    _, start, end, _, _ = changes[0]
    verb = next((position for position, word in enumerate(other.words) if _VERB.fullmatch(word)), 1)
    return start >= verb or (start == 0 and end == 1 and any(number.start == 0 for number in other.numbers))


def respelled(claim: Claim, wanted: Claim) -> str:
    """Write equal amounts as the reference does: the inference model takes 150 cm and 1.5 m for a contradiction."""
    text = claim.plain
    for number in reversed(claim.numbers):
        twin = next((other for other in wanted.numbers if same_amount(number, other)), None)
        if twin and (twin.value != number.value or re.search("[/,.]", twin.text + number.text)):
            text = text[: number.start] + twin.text + text[number.end :]
    return claim.text if text == claim.plain else text


def _is_misplaced(claim: Claim, step: Expected, cosine: float, entailment: float) -> bool:
    """True when a sentence has the step's number but none of its words, or another step's word in place of one."""
    if claim.computes:
        return False
    shared = [word for word in claim.content & step.claim.content if word.isalpha()]
    added, dropped = claim.content - step.claim.content, step.claim.content - claim.content
    is_swap = len(added) == len(dropped) == 1 and added <= step.reference_words
    return is_swap or (not shared and bool(added) and cosine < _CLOSE_COSINE and entailment < _SURE_ENTAILMENT)


def _offers_alternatives(claim: Claim, wanted: Claim) -> bool:
    def alternatives(one: Claim) -> set[str]:
        return {"or", "either", "maybe", "perhaps"}.intersection(one.words)

    return bool(alternatives(claim)) and not alternatives(wanted)


def _left_out(claim: Claim, wanted: Claim) -> str:
    """Name the fact that a vaguer sentence drops: a colour or side, or any word if it adds none of its own."""
    missing = [word for word in wanted.words if word in wanted.content - claim.content]
    facts = [word for word in missing if any(word in rivals and not rivals & claim.content for rivals in RIVAL_WORDS)]
    return " ".join(facts or (missing if claim.content <= wanted.content else ()))
