"""Tell whether a chain's steps end where the reference's do. The response's answer field is not read."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from crystal_bench.answers.options import picked_options
from crystal_bench.scoring.verified.claims import Claim
from crystal_bench.scoring.verified.facts import Reference
from crystal_bench.scoring.verified.number_check import Trace
from crystal_bench.scoring.verified.task import Task
from crystal_bench.scoring.verified.values import Value, among

_CONCLUDES = re.compile(
    r"\b(?:answer|correct|best|most|closest|therefore|thus|hence|so|select)\b|^[A-J]$", re.IGNORECASE
)
_RULES_OUT = re.compile(r"\b(?:not|incorrect|wrong|unlikely|less|eliminat\w+|rule[sd]? out)\b|n't")
_GIVES_A_REASON = re.compile(r",? (?:because|since|as|rather than|while|whereas|which) ")
_CLOSING_SENTENCES = 3


def closing_option(claims: Sequence[Claim], task: Task) -> int | None:
    """Return the one option that the last sentences put forward as their conclusion."""
    for claim in reversed(claims[-_CLOSING_SENTENCES:] if task.option is not None else []):
        conclusion = _GIVES_A_REASON.split(claim.plain.replace("_", " "))[0]
        if not claim.computes and _CONCLUDES.search(conclusion) and not _RULES_OUT.search(conclusion):
            picked = picked_options(conclusion, task.options, lambda *_: False)
            if len(picked) == 1 and -1 not in picked:
                return picked.pop()
    return None


def other_ending(claims: Sequence[Claim], trace: Trace, reference: Reference) -> str | None:
    """Say how the chain fails to end where the reference does."""
    picked = closing_option(claims, reference.task)
    if picked is not None and picked != reference.task.option:
        return f"the chain ends on option {ascii_uppercase[picked]}"
    wanted = reference.result and reference.result.value
    if not wanted:
        return None
    for position in reversed(range(len(claims))):
        results = [result for result in trace.results.get(position, ()) if result.is_final]
        new = [one for one in results if one.how == "calculated" or one.value not in reference.task.numbers]
        goes_past = bool(new) and among(wanted, new[-1].operands) and not reference.knows(new[-1].value)
        if among(wanted, (one.value for one in results)) or (
            among(wanted, _values(claims[position])) and not goes_past
        ):
            return None
        # Without a gold answer, the reference's last sum may be one fact among others.
        if new and reference.task.answer:
            break
    return f"the chain does not end on {wanted.text}"


def _values(claim: Claim) -> list[Value]:
    amounts = (side.value() for sides in claim.equations for side in sides if side)
    return [*claim.values, *(Value.computed(amount) for amount in amounts if amount is not None)]
