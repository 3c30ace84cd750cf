"""Stage 10: ask the reader whether the response makes each check that the reference requires."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crystal_bench.checking.asking import NO_ANSWER, Asking, Vectors, cosine
from crystal_bench.checking.claims import Claim, read_claim
from crystal_bench.checking.reading import respelled
from crystal_bench.checking.rules import DISCLAIMS, SUPPOSES
from crystal_bench.checking.values import among
from crystal_bench.encoding.reader import Inference, Pair
from crystal_bench.records import CheckResult, RequiredCheck, StepCheck

_STEPS_FOR_A_CHECK = 3
_SENTENCES_OF_A_STEP = 4
_STATED = 0.5
_DENIED = 0.9


@dataclass(frozen=True, slots=True)
class _Passage:
    """The sentences of one step that are nearest to a check."""

    step: int
    claims: Mapping[int, Claim]
    nearness: float

    def premise(self, statement: Claim) -> str:
        """A calculation stays whole here: "the total is right" is shown by the sum, and not by its result."""
        texts = (f"{one.plain}." if one.computes else respelled(one, statement.values) for one in self.claims.values())
        return " ".join(texts)

    @property
    def quote(self) -> str:
        return "; ".join(claim.text for claim in self.claims.values())


def read_required(
    required: Sequence[RequiredCheck],
    claims: Mapping[int, Claim],
    steps: Sequence[int],
    checks: Mapping[int, StepCheck],
    vectors: Vectors,
) -> Asking[tuple[CheckResult, ...]]:
    """`claims` are the sentences that assert something, and `checks` their verdicts."""
    unchecked = {steps[at] for at, claim in claims.items() if DISCLAIMS.search(claim.plain)}
    asserting = {
        at: one for at, one in claims.items() if not (DISCLAIMS.search(one.plain) or SUPPOSES.search(one.plain))
    }
    statements = {check: read_claim(check.statement) for check in required}
    near = {check: _passages(check, one, asserting, steps, vectors) for check, one in statements.items()}
    pairs = {check: _pairs(statements[check], passages) for check, passages in near.items()}
    answers = yield [pair for own in pairs.values() for pair in own]
    false = {at for at, check in checks.items() if check.outcome == "rejected"}
    return tuple(
        _result(check.name, near[check], [answers.get(pair, NO_ANSWER) for pair in pairs[check]], false, unchecked)
        for check in required
    )


def _passages(
    check: RequiredCheck, statement: Claim, claims: Mapping[int, Claim], steps: Sequence[int], vectors: Vectors
) -> list[_Passage]:
    """The reader finds filler to state almost anything, so a step must have a word or a number of the check."""
    words = statement.words | read_claim(check.name).words
    by_step = defaultdict(list)
    for position in sorted(claims, key=lambda at: -cosine(statement, claims[at], vectors)):
        by_step[steps[position]].append(position)
    passages = [
        _Passage(
            step,
            {at: claims[at] for at in sorted(positions[:_SENTENCES_OF_A_STEP])},
            cosine(statement, claims[positions[0]], vectors),
        )
        for step, positions in by_step.items()
    ]
    return [
        passage
        for passage in passages
        if any(
            one.words & words or any(among(value, statement.values) for value in one.values)
            for one in passage.claims.values()
        )
    ][:_STEPS_FOR_A_CHECK]


def _pairs(statement: Claim, passages: Sequence[_Passage]) -> list[Pair]:
    """Each passage alone, and last all together, since a comparison may take several steps."""
    together = " ".join(one.premise(statement) for one in sorted(passages, key=lambda one: one.step))
    premises = [*(one.premise(statement) for one in passages), *[together] * bool(passages)]
    return [(premise, f"{statement.plain}.") for premise in premises]


def _result(
    name: str, passages: Sequence[_Passage], answers: Sequence[Inference], false: set[int], unchecked: set[int]
) -> CheckResult:
    if not passages:
        return CheckResult(name, "skipped")
    *alone, together = answers
    by_passage = list(zip(passages, alone, strict=True))
    stating = [one for one, answer in by_passage if answer.entailment > _STATED]
    denying = [one for one, answer in by_passage if answer.contradiction > _DENIED]
    if denying and (together.contradiction > _DENIED or denying[0] is passages[0]):
        return CheckResult(name, "wrong", denying[0].step, denying[0].quote)
    if not stating and (together.entailment <= _STATED or passages[0].step in unchecked):
        return CheckResult(name, "skipped")
    shown = (stating or passages)[0]
    return CheckResult(name, "done" if false.isdisjoint(shown.claims) else "wrong", shown.step, shown.quote)
