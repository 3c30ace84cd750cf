"""Stage 10: ask the reader whether the response makes each check that the reference requires."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from crystal_bench.checking.asking import NO_ANSWER, Asking, Vectors, cosine
from crystal_bench.checking.claims import Claim, read_claim
from crystal_bench.checking.reading import respelled
from crystal_bench.checking.rules import DISCLAIMS, SUPPOSES
from crystal_bench.checking.values import among
from crystal_bench.encoding.reader import Pair
from crystal_bench.records import CheckResult, RequiredCheck, StepCheck

_STEPS_FOR_A_CHECK = 3
_SENTENCES_OF_A_STEP = 4
_NEAR = 0.35
_UNLIKELY, _LIKELY, _DENIED = 0.1, 0.5, 0.9


@dataclass(frozen=True, slots=True)
class _Passage:
    """Sentences that are near to a check, by position, and the step of the nearest."""

    step: int
    claims: Mapping[int, Claim]
    is_one_step: bool = True

    def premise(self, statement: Claim) -> str:
        """A calculation stays whole here: "the total is right" is shown by the sum, and not by its result."""
        texts = (f"{one.plain}." if one.computes else respelled(one, statement.values) for one in self.claims.values())
        return " ".join(texts)

    def has_the_words_of(self, statement: Claim, question_words: frozenset[str]) -> bool:
        """A checklist line leaves out what the question is about: "Signed by the budget owner"."""
        news = statement.words - question_words
        return (
            self.is_one_step
            and len(news) > 1
            and any(
                news <= one.words
                and one.negates == statement.negates
                and all(among(value, one.values) for value in statement.values)
                for one in self.claims.values()
            )
        )

    @property
    def quote(self) -> str:
        return "; ".join(claim.text for claim in self.claims.values())


def read_required(
    required: Sequence[RequiredCheck],
    claims: Mapping[int, Claim],
    steps: Sequence[int],
    checks: Mapping[int, StepCheck],
    question_words: frozenset[str],
    vectors: Vectors,
) -> Asking[tuple[CheckResult, ...]]:
    """`claims` are the sentences that assert something, and `checks` their verdicts."""
    disclaiming = {at: claim for at, claim in claims.items() if DISCLAIMS.search(claim.plain)}
    asserting = {at: one for at, one in claims.items() if at not in disclaiming and not SUPPOSES.search(one.plain)}
    statements = {check.name: read_claim(check.statement) for check in required}
    near = {name: _passages(name, one, asserting, steps, vectors) for name, one in statements.items()}
    pairs = {
        name: [(one.premise(statements[name]), f"{statements[name].plain}.") for one in near[name]] for name in near
    }
    answers = yield chain(*pairs.values())
    # The reader finds a statement entailed only if its every detail is told. It is quicker to reject its denial.
    open_names = [name for name in pairs if all(max(answers.get(pair, NO_ANSWER)) < _LIKELY for pair in pairs[name])]
    denials = yield [_denial(pair) for name in open_names for pair in pairs[name]]

    def result(name: str) -> CheckResult:
        found = [
            (passage, answers.get(pair, NO_ANSWER), pair) for passage, pair in zip(near[name], pairs[name], strict=True)
        ]
        # Of the further passages, one about a look-alike thing may seem to contradict it.
        denying = [one for one, answer, _ in found if answer.contradiction > _DENIED and one.step == found[0][0].step]
        stating = [
            one
            for one, answer, pair in found
            if answer.entailment > _LIKELY
            or (name in open_names and denials.get(_denial(pair), NO_ANSWER).contradiction > _LIKELY)
            or (answer.contradiction < _UNLIKELY and one.has_the_words_of(statements[name], question_words))
        ]
        is_denied_in_all = bool(found) and found[-1][1].contradiction > _DENIED
        denying = denying or [one for one, answer, _ in found if is_denied_in_all and answer.contradiction > _DENIED]
        if not (shown := next(chain(denying, stating), None)):
            excuse = _passages(name, statements[name], disclaiming, steps, vectors)[:1]
            return CheckResult(name, "skipped", *((excuse[0].step, excuse[0].quote) if excuse else (None, "")))
        is_false = denying or any(checks[at].outcome == "rejected" for at in shown.claims if steps[at] == shown.step)
        return CheckResult(name, "wrong" if is_false else "done", shown.step, shown.quote)

    return tuple(map(result, statements))


def _passages(
    name: str, statement: Claim, claims: Mapping[int, Claim], steps: Sequence[int], vectors: Vectors
) -> list[_Passage]:
    """Return the few steps that are about a check, and last all of them together, as a comparison may take several."""
    words = statement.words | read_claim(name).words
    nearness = {at: cosine(statement, claim, vectors) for at, claim in claims.items()}
    by_step = defaultdict(list)
    for position in sorted(claims, key=lambda at: -nearness[at]):
        by_step[steps[position]].append(position)
    passages = [
        _Passage(step, {at: claims[at] for at in sorted(positions[:_SENTENCES_OF_A_STEP])})
        for step, positions in by_step.items()
        if any(claims[at].words & words or nearness[at] > _NEAR for at in positions[:_SENTENCES_OF_A_STEP])
    ][:_STEPS_FOR_A_CHECK]
    together = dict(sorted(item for passage in passages for item in passage.claims.items()))
    return [*passages, _Passage(passages[0].step, together, is_one_step=False)] if len(passages) > 1 else passages


def _denial(pair: Pair) -> Pair:
    premise, statement = pair
    return premise, f"It is not true that {statement[0].lower()}{statement[1:]}"
