"""Read a reference chain into its facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from crystal_bench.records import Chain
from crystal_bench.scoring.verified.claims import Claim, Reading, read_claim
from crystal_bench.scoring.verified.facts import Fact, Kind, Reference
from crystal_bench.scoring.verified.givens import constants
from crystal_bench.scoring.verified.layout import clauses, sentences
from crystal_bench.scoring.verified.ledger import Ledger, Origin, Result
from crystal_bench.scoring.verified.task import ANSWER_WORDS, Task, read_task
from crystal_bench.scoring.verified.values import Value, ValueIndex, among, index_of

_LONGEST_OBSERVATION = 16
_MOST_WORDS_BESIDE_A_COUNT = 3
_SHORTEST_CHAIN_WITH_A_SCENE = 4
_WHOLE_ANGLES = (180, 360)
_ARGUES = re.compile(
    r"\b(?:because|since|if|would|could|should|must|may|might|implies|means|suggests?|typically|choice|option)\b"
    r"|^(?:so|therefore|thus|hence|this|that)\b|\\[a-z]{2}|_",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"^(?:so|therefore|thus|hence|select)\b|\b(?:answer|option|choice)\b", re.IGNORECASE)
_SETS_THE_SCENE = re.compile(
    r"(?:the|this) (?:\w+ )?(?:image|picture|photo\w*|figure|diagram|chart|graph|plot) ", re.IGNORECASE
)


@lru_cache(maxsize=256)
def read_reference(chain: Chain, text: str, choices: tuple[str, ...], gold: tuple[str, ...]) -> Reference:
    task = read_task(text, choices, gold)
    claims = [(step, read_claim(sentence)) for step, sentence in sentences(chain) or [(0, chain[0])]]
    reader = _Reader(task, " ".join([text, *chain]))
    found = [fact for step, claim in claims for fact in reader.facts(step, claim)]
    result = _result(found, task)
    facts = _with_roles(found, task, result)
    assignments = defaultdict(list)
    for name, value in reader.ledger.assignments:
        assignments[name].append(value)
    own = [claim for _, claim in claims]
    has_algebra = any("\\" in claim.plain or claim.formulas for claim in (*task.claims, *own))
    return Reference(
        task=task,
        length=len(chain),
        facts=tuple(facts),
        by_value=ValueIndex((fact.value, fact) for fact in facts if fact.value),
        result=result,
        inputs=index_of(reader.inputs),
        numbers=index_of([*(value for claim in own for value in claim.values), *reader.on_the_way]),
        assignments=assignments,
        is_plain_arithmetic=bool(result) and not has_algebra,
        words=task.words.union(*(claim.content for claim in (*own, *map(read_claim, task.options)))),
    )


class _Reader:
    """Trace a reference as a response is traced, but take its word for every number."""

    def __init__(self, task: Task, text: str) -> None:
        self._task = task
        self.ledger = Ledger(task.given, constants(text), fewest_roots=True)
        self.inputs: list[Value] = []
        self.on_the_way: list[Value] = []
        self._established: ValueIndex[Value] = ValueIndex()
        self._formulas = set(task.formulas)
        self._has_worked = False

    def facts(self, step: int, claim: Claim) -> list[Fact]:
        if self._task.is_restated_by(claim):
            self.ledger.work(claim, self._trust)
            return [Fact(step, claim, "given")]
        found = self._of_a_calculation(step, claim) if claim.computes else self._of_a_statement(step, claim)
        if not found and not claim.formulas <= self._formulas:
            found = [Fact(step, claim, "formula")]
        self._formulas |= claim.formulas
        self._has_worked |= claim.computes
        if found and (self._has_worked or not _counts_in_passing(claim)):
            return found
        if (kind := _kind_in_words(claim)) == "argument":
            return [Fact(step, read_claim(clause), kind) for clause in clauses(claim.text)]
        return [Fact(step, claim, kind)]

    def _of_a_statement(self, step: int, claim: Claim) -> list[Fact]:
        asserted = [fact for reading in claim.readings if (fact := self._asserted(step, claim, reading))]
        results = self._work(claim)
        return asserted or list(self._worked(step, claim, results))

    def _of_a_calculation(self, step: int, claim: Claim) -> list[Fact]:
        found = list(self._worked(step, claim, self._work(claim)))
        for reading in claim.readings:
            if not self.ledger.origin(reading.value) and (fact := self._asserted(step, claim, reading)):
                found.append(fact)
        # The result may close the sentence in words: "..., and hence DM is 2 cm".
        for last in filter(self._task.is_result, claim.values[-1:]):
            if not among(last, (fact.value for fact in found if fact.value)):
                roots = Origin.joined(map(self.ledger.origin, claim.values)).roots
                found.append(Fact(step, claim, "worked", last, frozenset(claim.content), roots))
        return found

    def _work(self, claim: Claim) -> list[Result]:
        results = self.ledger.work(claim, self._trust)
        self.on_the_way += [result.value for result in results]
        return results

    def _trust(self, value: Value) -> Origin:
        if implied := self.ledger.implied(value):
            return self.ledger.know(value, implied.origin)
        self.inputs.append(value)
        return self.ledger.know(value, Origin(True, frozenset({value.size})))

    def _worked(self, step: int, claim: Claim, results: Sequence[Result]) -> Iterator[Fact]:
        for result in results:
            is_news = result.value not in self._established or self._task.is_result(result.value)
            if result.is_final and is_news and (result.origin.roots or result.how != "calculated"):
                self._established.add(result.value, result.value)
                with_unit = next(
                    (one for one in reversed(claim.values) if one.amount == result.value.amount), result.value
                )
                yield Fact(
                    step, claim, "worked", with_unit, frozenset(claim.content), result.origin.roots, result.operands
                )

    def _asserted(self, step: int, claim: Claim, reading: Reading) -> Fact | None:
        value, subject = reading.value, frozenset(reading.subject)
        is_result, is_known = self._task.is_result(value), value in self._established or value in self._task.numbers
        # Two bars may be equally tall, so a known number is news where it has a name of its own.
        has_new_name = bool(claim.names & subject) and not self._has_worked and not _ARGUES.search(claim.plain)
        if reading.negated or _refers_back(claim, reading) or (is_known and not is_result and not has_new_name):
            return None
        self._established.add(value, value)
        # Among readings, one is often the sum of two others by chance.
        may_be_worked = self._has_worked or is_result or (bool(self._task.given) and not claim.names)
        if may_be_worked and (implied := self.ledger.implied(value)):
            self.ledger.know(value, implied.origin)
            return Fact(step, claim, "worked", value, subject, implied.origin.roots, implied.operands)
        origin = self.ledger.origin(value)
        if origin and is_known and self._has_worked:
            return Fact(step, claim, "worked", value, subject, origin.roots)
        if origin and value.size in _WHOLE_ANGLES:
            return None
        return Fact(
            step, claim, "reading", value, subject, self.ledger.know(value, Origin(True, frozenset({value.size}))).roots
        )


def _refers_back(claim: Claim, reading: Reading) -> bool:
    """In "the two lines are parallel", the count is no news."""
    before = claim.plain[: reading.span[0]].lower()
    return reading.value.text[0].isalpha() and before.endswith(("the ", "these ", "those "))


def _counts_in_passing(claim: Claim) -> bool:
    """A sentence such as "Two dogs sleep on a red sofa" says more than its number, so it is checked as words."""
    are_small = all(value.text[0].isalpha() or value.is_common for value in claim.values)
    counts = any(re.match(r" [a-z]", claim.plain[reading.span[1] :]) for reading in claim.readings)
    return are_small and counts and len(claim.content) > _MOST_WORDS_BESIDE_A_COUNT


def _kind_in_words(claim: Claim) -> Kind:
    if claim.plans:
        return "given"
    is_short = len(claim.plain.split()) <= _LONGEST_OBSERVATION
    return "observation" if is_short and not claim.equations and not _ARGUES.search(claim.plain) else "argument"


def _result(facts: Sequence[Fact], task: Task) -> Fact | None:
    if not any(fact.claim.computes for fact in facts):
        return None
    if task.answer is None:
        return next((fact for fact in reversed(facts[-2:]) if fact.kind == "worked"), None)
    found = [fact for fact in facts if fact.value and task.is_result(fact.value)]
    return max(reversed(found), key=lambda fact: (fact.kind == "worked", len(fact.roots)), default=None)


def _with_roles(facts: list[Fact], task: Task, result: Fact | None) -> list[Fact]:
    """Set apart what only opens the chain, explains its sums or states its answer, unless it has nothing else."""
    kinds, calculates = Counter(fact.kind for fact in facts), any(fact.claim.computes for fact in facts)

    def role(fact: Fact) -> Kind:
        if fact is result or fact.kind in ("given", "formula"):
            return fact.kind
        if result and result.value and fact.value and fact.value.same(result.value):
            return "conclusion"
        closes = fact.claim is facts[-1].claim and _closes(fact, task)
        if (fact.kind != "worked" or not calculates) and (closes or task.is_answered_by(fact.claim)):
            return "conclusion"
        # Among arguments, a short sentence is one more of them, and nothing that had to be seen.
        if fact.kind == "argument" or (fact.kind == "observation" and kinds["argument"] > kinds["observation"]):
            return "given" if kinds["worked"] + kinds["formula"] > 1 else "argument"
        opens = fact.claim is facts[0].claim and len(facts) >= _SHORTEST_CHAIN_WITH_A_SCENE
        return "scene" if opens and _SETS_THE_SCENE.match(fact.claim.plain) else fact.kind

    placed = [fact if (kind := role(fact)) == fact.kind else replace(fact, kind=kind) for fact in facts]
    if any(fact.kind not in ("given", "conclusion", "scene") for fact in placed):
        return placed
    return facts if kinds["given"] < len(facts) else [replace(fact, kind="observation") for fact in facts]


def _closes(fact: Fact, task: Task) -> bool:
    if task.answer is None:
        return False
    concludes = bool(_CONCLUDES.search(fact.claim.plain))
    if fact.value:
        echoes = 2 * len((task.words | ANSWER_WORDS) & fact.subject) >= len(fact.subject)
        return among(fact.value, task.answer.values) and (echoes or concludes)
    is_verdict = task.answer.plain.lower() in ("yes", "no", "true", "false")
    has_its_words = not set(task.answer.content).isdisjoint(fact.claim.content)
    return concludes or is_verdict or has_its_words or any(among(one, task.answer.values) for one in fact.claim.values)
