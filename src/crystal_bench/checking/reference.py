"""Stage 3: read the reference into facts, a sentence at a time, so that how it is cut into steps does not matter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from crystal_bench.checking.claims import Claim, read_claim
from crystal_bench.checking.givens import constants, rate_factors
from crystal_bench.checking.ledger import Ledger, Origin, Result
from crystal_bench.checking.rules import ARGUES, PLANS, SETS_THE_SCENE
from crystal_bench.checking.sentences import sentences
from crystal_bench.checking.task import Task, read_task
from crystal_bench.checking.values import Value, ValueIndex, among, combinations_of, index_of
from crystal_bench.records import Chain
from crystal_bench.text.units import PERCENT
from crystal_bench.text.words import MONTHS

Kind = Literal["observation", "calculation", "formula", "argument", "conclusion", "given"]

_LONGEST_OBSERVATION = 24
_RECENT_NUMBERS = 8


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    """An `observation` had to be seen. A `calculation`, `formula` or `argument` belongs to the reference's own route.
    A `conclusion` is the answer again, and what is `given` adds nothing to the question."""

    step: int
    claim: Claim
    kind: Kind
    values: tuple[Value, ...] = ()
    """The numbers that it brings in, or works out."""
    origin: Origin = Origin(True)  # noqa: RUF009
    operands: tuple[Value, ...] = ()
    """What the last of those numbers is worked out from."""

    @property
    def is_a_reading(self) -> bool:
        return self.kind == "observation" and bool(self.values)

    @property
    def has_amounts(self) -> bool:
        """Whether it cannot be stated without its numbers. "Two dogs" can be "a pair of dogs"."""
        return not all(map(_is_a_word, self.values))


@dataclass(frozen=True)
class Reference:
    task: Task
    length: int
    facts: tuple[Fact, ...]
    by_value: ValueIndex[Fact]
    result: Fact | None
    """The calculation that gives the answer, if there is one."""
    observed: ValueIndex[Value]
    """The numbers that come from neither the question nor its own work."""
    numbers: ValueIndex[Value]
    words: frozenset[str]
    has_algebra: bool
    """Without algebra, every number of a sound route can be traced."""

    @property
    def claims(self) -> list[Claim]:
        """The question's statements, and then the chain's sentences."""
        return [*(one for one in self.task.claims if not one.text.endswith("?")), *(fact.claim for fact in self.facts)]

    @property
    def is_a_derivation(self) -> bool:
        """True where it observes nothing, or argues more than it observes. Other routes then reuse its words."""
        kinds = [fact.kind for fact in self.facts]
        return kinds.count("observation") < max(1, kinds.count("argument") + kinds.count("formula"))

    def knows(self, value: Value) -> bool:
        return value in self.numbers or value in self.task.numbers

    def passes_through(self, value: Value) -> bool:
        """True for a number that one of its calculations has on the way, such as the 740 of 4 × 185 + 2 × 420."""
        return value in self.numbers and not any(among(value, claim.values) for claim in self.claims)

    def unknown(self, values: Sequence[Value]) -> list[Value]:
        """Return those that it does not have. A small number in words, as in "both of the two", is only a word."""
        return [one for one in values if not (self.knows(one) or one.amount == 1 or _is_a_word(one))]

    def unknown_date(self, claim: Claim) -> str | None:
        """Return a month or year that it does not have. One that names no month may write its dates in digits."""
        if MONTHS.isdisjoint(self.words):
            return None
        unknown = (one for one in claim.dates - self.words if not one.isdigit() or not self.knows(Value(int(one), one)))
        return min(unknown, default=None)

    def is_result(self, value: Value) -> bool:
        return self.result is not None and self.result.values[-1].same(value)


@lru_cache(maxsize=256)
def read_reference(chain: Chain, text: str, choices: tuple[str, ...], gold: tuple[str, ...]) -> Reference:
    task = read_task(text, choices, gold)
    claims = [(step, read_claim(sentence)) for step, sentence in list(sentences(chain)) or [(0, chain[0][:600])]]
    walk = _Walk(task, " ".join([text, *chain]))
    found = [walk.fact(step, claim) for step, claim in claims]
    facts, result = _with_roles(found, task)
    factors = [
        factor for _, claim in claims for value in claim.values for factor in rate_factors(value) if factor.size < 2
    ]
    return Reference(
        task=task,
        length=len(chain),
        facts=tuple(facts),
        by_value=ValueIndex((value, fact) for fact in facts for value in fact.values),
        result=result,
        observed=index_of(walk.observed),
        numbers=index_of([*(value for _, claim in claims for value in claim.values), *walk.on_the_way, *factors]),
        words=task.words.union(("total", "sum", "result", "check"), *(claim.words for _, claim in claims)),
        has_algebra=any("\\" in one.plain or one.formulas for one in (*task.claims, *(claim for _, claim in claims))),
    )


class _Walk:
    """Trace a reference as a response is traced, but take its word for every number."""

    def __init__(self, task: Task, text: str) -> None:
        self._task, self._ledger = task, Ledger(task.given, constants(text), fewest_roots=True)
        self.observed: list[Value] = []
        self.on_the_way: list[Value] = []
        self._recent = [value for value, size in task.given if value.size == size]
        self._seen = index_of(self._recent)
        self._formulas = set(task.formulas)
        self._has_begun_work = False

    def fact(self, step: int, claim: Claim) -> Fact:
        results = self._ledger.work(claim, self._source)
        self.on_the_way += [result.value for result in results]
        is_new_formula = not claim.formulas <= self._formulas
        self._formulas |= claim.formulas
        if self._task.is_restated_by(claim):
            return Fact(step, claim, "given")
        plans = bool(PLANS.search(claim.plain)) and not claim.equations
        self._has_begun_work |= claim.computes or (plans and bool(self.observed))
        new = [value for value in claim.values if value not in self._seen]
        worked = [one for one in results if one.is_final and (one.how != "calculated" or self._uses_the_case(one))]
        worked = [one for one in worked if one.value not in self._seen or self._task.is_result(one.value)]
        if claim.computes and worked:
            values = tuple(next((v for v in claim.values if v.amount == one.value.amount), one.value) for one in worked)
            fact = Fact(step, claim, "calculation", values, worked[-1].origin, worked[-1].operands)
        elif claim.computes:
            fact = Fact(step, claim, "formula" if is_new_formula else "given")
        elif plans and not new:
            fact = Fact(step, claim, "given")
        else:
            fact = self._statement(step, claim, new)
        for value in (*new, *fact.values):
            self._seen.add(value, value)
        self._recent += fact.values
        return fact

    def _uses_the_case(self, result: Result) -> bool:
        """False for a sum of constants, which needs no look at the question or the picture."""
        return bool(result.origin.roots) or any(among(operand, self.observed) for operand in result.operands)

    def _statement(self, step: int, claim: Claim, new: list[Value]) -> Fact:
        operands = [self._in_the_head(value) for value in new] if self._has_begun_work else []
        origins = [Origin.joined(map(self._ledger.origin, pair)) if pair else None for pair in operands]
        for value, origin in zip(new, origins or [None] * len(new), strict=True):
            self._ledger.know(value, origin) if origin else self._observe(value)
        if origins and origins[-1] and all(origins):
            return Fact(step, claim, "calculation", tuple(new), origins[-1], operands[-1])
        is_short = len(claim.plain.split()) <= _LONGEST_OBSERVATION and "\\" not in claim.plain
        # Two bars may be equally tall, so a number that is not new is still what the sentence tells.
        told = new or [value for value in claim.values if value not in self._task.numbers and not value.is_common]
        return Fact(step, claim, "observation" if is_short and not ARGUES.search(claim.plain) else "argument", (*told,))

    def _source(self, value: Value) -> Origin:
        if operands := self._in_the_head(value):
            return self._ledger.know(value, Origin.joined(map(self._ledger.origin, operands)))
        return self._observe(value)

    def _observe(self, value: Value) -> Origin:
        self.observed.append(value)
        return self._ledger.know(value, Origin(True, frozenset({value.size})))

    def _in_the_head(self, value: Value) -> tuple[Value, ...]:
        """Find the two numbers that the writer combined without showing it."""
        recent = self._recent[: -_RECENT_NUMBERS - 1 : -1]
        # A tax of 8% is not the 4 chairs times the 2 desks.
        alike = [one for one in recent if value.unit != PERCENT or one.unit == PERCENT]
        return combinations_of(alike).get(value.size, ())


def _is_a_word(value: Value) -> bool:
    return value.size <= 12 and value.text[0].isalpha()


def _with_roles(facts: Sequence[Fact], task: Task) -> tuple[list[Fact], Fact | None]:
    """Set apart what only opens the chain or states its answer, unless the chain has nothing else."""
    calculations = [fact for fact in facts if fact.kind == "calculation"]
    if task.answer is None:
        result = next((fact for fact in calculations[-1:] if fact in facts[-2:]), None)
    else:
        reaching = (fact for fact in reversed(calculations) if task.is_result(fact.values[-1]))
        result = max(reaching, key=lambda fact: len(fact.origin.roots), default=None)

    def role(fact: Fact) -> Kind:
        if fact is result or fact.kind in ("given", "formula", "calculation"):
            return fact.kind
        if task.is_answered_by(fact.claim) or (fact is facts[-1] and _concludes(fact, task)):
            return "conclusion"
        opens = fact is facts[0] and SETS_THE_SCENE.search(fact.claim.plain)
        return "given" if opens or (not fact.values and fact.claim.words <= task.words) else fact.kind

    placed = [fact if (kind := role(fact)) == fact.kind else replace(fact, kind=kind) for fact in facts]
    if all(fact.kind in ("given", "conclusion") for fact in placed):
        placed = [replace(fact, kind="observation") for fact in facts]
    return placed, result


def _concludes(last: Fact, task: Task) -> bool:
    """A last sentence that has the answer in it, or that argues, could be written from the answer alone."""
    if task.answer is None:
        return False
    is_verdict = task.answer.plain.lower() in ("yes", "no", "true", "false")
    has_answer = task.answer.words & last.claim.words or any(among(v, task.answer.values) for v in last.claim.values)
    # A yes or no is given in the question's terms. A sentence about something else is one more thing that was seen.
    is_on_the_question = any(word.startswith(asked) for word in last.claim.words for asked in task.words)
    return bool(has_answer or last.kind == "argument" or (is_verdict and is_on_the_question and not last.values))
