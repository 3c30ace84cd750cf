"""Stage 10: ask the reader whether the response makes each check that the reference requires."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from crystal_bench.checking.asking import NO_ANSWER, Asking, Vectors, cosine
from crystal_bench.checking.claims import Claim, read_claim
from crystal_bench.checking.reading import respelled
from crystal_bench.checking.reference import Reference
from crystal_bench.checking.rules import DISCLAIMS, SUPPOSES
from crystal_bench.checking.values import among
from crystal_bench.encoding.reader import Inference, Pair
from crystal_bench.records import CheckResult, RequiredCheck, StepCheck

_STEPS_FOR_A_CHECK = 3
_SENTENCES_OF_A_STEP = 4
_NEAR, _AS_NEAR = 0.3, 0.2
_UNLIKELY, _LIKELY, _DENIED = 0.1, 0.5, 0.9


@dataclass(frozen=True, slots=True)
class _Passage:
    """Sentences that are near to a check, by position, and the step of the nearest."""

    step: int
    claims: Mapping[int, Claim]
    is_on_topic: bool = False
    """It is about as near to this check as to anything else in the reference."""

    @property
    def quote(self) -> str:
        return "; ".join(claim.text for claim in self.claims.values()).replace(".; ", ". ")


@dataclass(frozen=True)
class _Check:
    name: str
    statement: Claim
    reference: Reference
    vectors: Vectors

    def passages(self, claims: Mapping[int, Claim], steps: Sequence[int]) -> list[_Passage]:
        """Return the few steps that are nearest to it, in meaning and in words."""
        words = (self.statement.words | read_claim(self.name).words) - self.reference.task.words
        nearness = {
            at: cosine(self.statement, claim, self.vectors) + len(claim.words & words) / max(1, len(words))
            for at, claim in claims.items()
        }
        by_step = defaultdict(list)
        for position in sorted((at for at in claims if nearness[at] > _NEAR), key=lambda at: -nearness[at]):
            by_step[steps[position]].append(position)
        return [
            _Passage(
                step, {at: claims[at] for at in sorted(near[:_SENTENCES_OF_A_STEP])}, self._is_about(claims[near[0]])
            )
            for step, near in list(by_step.items())[:_STEPS_FOR_A_CHECK]
        ]

    def pair(self, passage: _Passage, denied: bool = False) -> Pair:
        """A calculation stays whole here: "the total is right" is shown by the sum, and not by its result."""
        claims, text = passage.claims.values(), self.statement.plain
        premise = " ".join(f"{one.plain}." if one.computes else respelled(one, self.statement.values) for one in claims)
        return premise, f"It is not true that {text[:1].lower()}{text[1:]}." if denied else f"{text}."

    def is_stated_by(self, passage: _Passage, answers: Mapping[Pair, Inference]) -> bool:
        answer = answers.get(self.pair(passage), NO_ANSWER)
        if answer.entailment > _LIKELY:
            return True
        # The reader finds a statement entailed only if its every detail is told. It is quicker to reject its denial.
        rejects_the_denial = answers.get(self.pair(passage, denied=True), NO_ANSWER).contradiction > _LIKELY
        has_its_words = any(map(self._has_its_words, passage.claims.values()))
        return passage.is_on_topic and answer.contradiction < _UNLIKELY and (rejects_the_denial or has_its_words)

    def is_misread_in(self, passage: _Passage, verdicts: Mapping[int, StepCheck]) -> bool:
        """A false number does not deny that two amounts are equal, but the check that uses it is still wrong."""
        false = (claim for at, claim in passage.claims.items() if verdicts[at].outcome == "rejected" and claim.values)
        return any(self._is_about(claim) and claim.words & self.statement.words for claim in false)

    def _is_about(self, claim: Claim) -> bool:
        nearest = max(cosine(claim, fact.claim, self.vectors) for fact in self.reference.facts)
        return cosine(claim, self.statement, self.vectors) > nearest - _AS_NEAR

    def _has_its_words(self, claim: Claim) -> bool:
        """A line of a checklist leaves out what the question is about: "Signed by the budget owner"."""
        news = self.statement.words - self.reference.task.words
        has_its_numbers = all(among(value, claim.values) for value in self.statement.values)
        return len(news) > 1 and news <= claim.words and claim.negates == self.statement.negates and has_its_numbers


def read_required(
    required: Sequence[RequiredCheck],
    claims: Mapping[int, Claim],
    steps: Sequence[int],
    verdicts: Mapping[int, StepCheck],
    reference: Reference,
    vectors: Vectors,
) -> Asking[tuple[CheckResult, ...]]:
    """`claims` are the sentences that assert something, and `verdicts` what the earlier stages made of them."""
    disclaiming = {at: claim for at, claim in claims.items() if DISCLAIMS.search(claim.plain)}
    asserting = {at: one for at, one in claims.items() if at not in disclaiming and not SUPPOSES.search(one.plain)}
    checks = [_Check(name, read_claim(statement), reference, vectors) for name, statement in required]
    near = [(check, check.passages(asserting, steps)) for check in checks]
    answers = dict((yield [check.pair(passage) for check, passages in near for passage in passages]))
    unstated = [(check, own) for check, own in near if not any(check.is_stated_by(one, answers) for one in own)]
    denials = [check.pair(one, denied=True) for check, own in unstated for one in own if one.is_on_topic]
    answers |= yield [*denials, *(check.pair(one) for check, own in unstated for one in _together(own))]

    def result(check: _Check, passages: list[_Passage]) -> CheckResult:
        stating = (one for one in chain(passages, _together(passages)) if check.is_stated_by(one, answers))
        # A step about a look-alike thing also seems to contradict it.
        denying = [
            one
            for one in passages
            if one.is_on_topic and answers.get(check.pair(one), NO_ANSWER).contradiction > _DENIED
        ]
        if shown := next(chain(denying, stating), None):
            is_false = denying or any(
                verdicts[at].outcome == "rejected" for at in shown.claims if steps[at] == shown.step
            )
            return CheckResult(check.name, "wrong" if is_false else "done", shown.step, shown.quote)
        if misread := next((one for one in passages if check.is_misread_in(one, verdicts)), None):
            return CheckResult(check.name, "wrong", misread.step, misread.quote)
        excuses = (one for one in check.passages(disclaiming, steps) if one.is_on_topic)
        return next(
            (CheckResult(check.name, "skipped", one.step, one.quote) for one in excuses),
            CheckResult(check.name, "skipped"),
        )

    return tuple(result(check, passages) for check, passages in near)


def _together(passages: Sequence[_Passage]) -> list[_Passage]:
    """A comparison may take several steps."""
    claims = dict(sorted(item for passage in passages for item in passage.claims.items()))
    return [_Passage(passages[0].step, claims)] if len(passages) > 1 else []
