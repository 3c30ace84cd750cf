"""Check a whole predicted chain against a reference: which steps are stated, and which sentences count against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crystal_bench.answers.quantities import Quantity
from crystal_bench.records import Matrix, StepCheck
from crystal_bench.scoring.verified.claims import Claim, among, read_claim, sentences
from crystal_bench.scoring.verified.expectations import Expectations, Expected, restates
from crystal_bench.scoring.verified.support import (
    Infer,
    asserted,
    contradicts,
    holds,
    is_denial,
    is_rival,
    objection,
    swapped_number,
)

_ON_TOPIC = 0.2
_SAME_SUBJECT = 0.3
_RIVAL_COSINE = 0.5
_CANDIDATES = 3
_VERIFIED = StepCheck("verified")


@dataclass(frozen=True, slots=True)
class Findings:
    """One check for each reference step, and one for each predicted sentence."""

    steps: tuple[StepCheck, ...]
    sentences: tuple[StepCheck, ...]


class ChainCheck:
    def __init__(self, claims: Sequence[Claim], wanted: Expectations, cosines: Matrix) -> None:
        self._claims, self._wanted, self._cosines = claims, wanted, cosines
        self._nearest = cosines.argmax(axis=1).tolist()
        self._idle = self._find_idle()
        self._live = [row for row in range(len(claims)) if row not in self._idle]
        self._numbers = {row: asserted(claims[row], wanted) for row in self._live}

    def run(self, infer: Infer) -> Findings:
        found = [self._find(column, step, infer) for column, step in enumerate(self._wanted.steps)]
        supporters = {row for _, rows in found for row in rows}
        steps = [check for check, _ in found]
        checks = {row: StepCheck("ignored", reason) for row, reason in self._idle.items()}
        checks |= dict.fromkeys(supporters, _VERIFIED)
        strays = self._strays(supporters)
        for row in self._live:
            if row in supporters:
                continue
            column = self._nearest[row]
            if found[column][1] and self._is_rival(row, column, found[column][1][0], infer):
                steps[column] = StepCheck("rejected", f"also says {self._claims[row].text[:80]!r}")
                checks[row] = StepCheck("rejected", "asserts the other side too")
            else:
                reason = self._fault(row, strays.get(row), infer)
                checks[row] = StepCheck("rejected", reason) if reason else StepCheck("ignored")
        if (last := self._wanted.conclusion) is not None:
            steps[last] = replace(self._overshoot(last, steps[last], strays), concludes=True)
        return Findings(tuple(steps), tuple(checks[row] for row in range(len(self._claims))))

    def _overshoot(self, column: int, check: StepCheck, strays: dict[int, Quantity]) -> StepCheck:
        """A chain that passes the result and ends on a number of its own has not arrived at it."""
        key = self._wanted.steps[column].key[-1]
        last = next((self._claims[row] for row in reversed(self._live) if self._claims[row].numbers), None)
        if check.outcome != "verified" or last is None or among(key, last.results or last.numbers):
            return check
        ends_on = [number for number in last.results or last.numbers if among(number, strays.values())]
        return StepCheck("rejected", f"ends on {ends_on[-1].text}, the reference on {key.text}") if ends_on else check

    def _find_idle(self) -> dict[int, str]:
        """Find the sentences that can earn nothing: repeats, and copies of the question."""
        counted = {step.claim.words for step in self._wanted.steps if step.counted}
        idle, seen = {}, set()
        for row, claim in enumerate(self._claims):
            if claim.plain in seen:
                idle[row] = "repeats an earlier step"
            elif claim.words not in counted and restates(claim, self._wanted.question, self._wanted.given):
                idle[row] = "restates the question"
            seen.add(claim.plain)
        return idle

    def _find(self, column: int, step: Expected, infer: Infer) -> tuple[StepCheck, list[int]]:
        """Return the finding on a reference step, and the sentences that state it."""
        if not step.counted:
            return StepCheck("ignored", "restates the question"), []
        if verbatim := self._verbatim(step.claim):
            return _VERIFIED, verbatim
        cosines = self._cosines[:, column]
        floor = _ON_TOPIC if step.key else _SAME_SUBJECT
        # A bare formula has no topic, so its result alone ties it to a step.
        near = (
            row for row in self._live if cosines[row] >= floor or (step.claim.results and self._claims[row].results)
        )
        ranked = sorted(near, key=lambda row: -cosines[row])
        holders = [
            [row for row in ranked if holds(self._claims[row], self._numbers[row], key, step)] for key in step.key
        ]
        for key, rows in zip(step.key, holders, strict=True):
            if not rows:
                return StepCheck("rejected", self._missing(key, step, ranked)), []
        reasons = []
        for row in (holders[-1] if holders else ranked)[:_CANDIDATES]:
            reason = objection(self._claims[row], step, float(cosines[row]), self._nearest[row] == column, infer)
            if reason is None:
                return _VERIFIED, [row, *(rows[0] for rows in holders if row not in rows)]
            # A sentence about another step is no contradiction of this one, whatever the model says.
            reasons.append(reason if self._nearest[row] == column else "not stated")
        if (pieces := self._pieces(column)) and (
            joined := read_claim(" ".join(self._claims[row].text for row in pieces))
        ):
            is_whole = step.claim.content <= joined.content and joined.negates == step.claim.negates
            if is_whole and objection(joined, step, 1.0, True, infer) is None:
                return _VERIFIED, pieces
        return StepCheck("rejected", reasons[0] if reasons else "not stated"), []

    def _verbatim(self, wanted: Claim) -> list[int]:
        """Return the sentences that are the step itself, word for word."""
        rows = {self._claims[row].plain: row for row in reversed(range(len(self._claims)))}
        parts = [read_claim(sentence).plain for sentence in sentences(wanted.text)]
        return [rows[part] for part in parts] if all(part in rows for part in parts) else []

    def _pieces(self, column: int) -> list[int]:
        """Return the best sentence for a step with its neighbours, in case the model cut the step up."""
        best = int(np.argmax(self._cosines[:, column]))
        wanted = self._wanted.steps[column].claim
        near = [row for row in self._live if abs(row - best) <= 2 and self._claims[row].content]
        pieces = [row for row in near if self._claims[row].content <= wanted.content or self._nearest[row] == column]
        return pieces if len(pieces) > 1 else []

    def _missing(self, key: Quantity, step: Expected, ranked: list[int]) -> str:
        for row in ranked[:1]:
            claim = self._claims[row]
            if among(key, claim.numbers):
                is_used = among(key, claim.operands)
                return f"uses {key.text} without working it out" if is_used else f"lists {key.text} among other numbers"
            said = [number for number in claim.results or claim.numbers if not among(number, step.claim.numbers)]
            if said and self._wanted.steps[self._nearest[row]] is step:
                return f"says {said[-1].text}, the reference has {key.text}"
        return f"does not state {key.text}"

    def _is_rival(self, row: int, column: int, supporter: int, infer: Infer) -> bool:
        claim, wanted = self._claims[row], self._wanted.steps[column].claim
        if self._cosines[row, column] < _RIVAL_COSINE:
            return False
        if (claim.computes or wanted.computes) and all(among(number, self._wanted.known) for number in claim.numbers):
            return is_denial(claim, wanted)
        rival_of = [other for other in (wanted, self._claims[supporter]) if is_rival(claim, other)]
        return any(swapped_number(claim, other) or contradicts(claim, other, infer) for other in rival_of)

    def _strays(self, supporters: set[int]) -> dict[int, Quantity]:
        """Find where each number first appears that the reference lacks and that leads to none of its steps."""
        useful = list(self._wanted.known)
        for row in reversed(self._live):
            claim = self._claims[row]
            if row in supporters or any(among(result, useful) for result in claim.results):
                useful += self._numbers[row]
        strays = {}
        for row in self._live:
            claim = self._claims[row]
            if new := [number for number in claim.results or claim.numbers if not among(number, useful)]:
                strays[row] = new[-1]
                useful += new
        return strays

    def _fault(self, row: int, stray: Quantity | None, infer: Infer) -> str | None:
        """Return why a sentence that states no reference step counts against the chain, if it does."""
        claim, column = self._claims[row], self._nearest[row]
        wanted, cosine = self._wanted.steps[column].claim, self._cosines[row, column]
        if claim.fault:
            return claim.fault
        if claim.plans:
            return None
        if stray:
            return f"{stray.text} is not in the reference and leads to none of its steps"
        if cosine < _ON_TOPIC and not claim.computes and claim.content.isdisjoint(self._wanted.vocabulary):
            return "unrelated to the reference"
        if cosine >= _RIVAL_COSINE and not (wanted.computes or claim.computes) and contradicts(claim, wanted, infer):
            return f"disagrees with reference step {column + 1}"
        return None
