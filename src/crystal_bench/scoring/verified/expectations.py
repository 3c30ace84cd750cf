"""What a reference asks of a prediction, given its question."""

from dataclasses import dataclass
from functools import lru_cache

from crystal_bench.answers.quantities import Quantity
from crystal_bench.scoring.verified.claims import Claim, among, read_claim, sentences

_SHARE_OF_A_RESTATEMENT = 0.8


@dataclass(frozen=True, slots=True)
class Expected:
    """`key` holds the quantities that the step introduces. A step that only restates the question is not `counted`."""

    claim: Claim
    key: tuple[Quantity, ...]
    counted: bool
    reference_words: frozenset[str]


@dataclass(frozen=True, slots=True)
class Expectations:
    steps: tuple[Expected, ...]
    question: tuple[Claim, ...]
    given: tuple[Quantity, ...]
    known: tuple[Quantity, ...]
    vocabulary: frozenset[str]

    @property
    def conclusion(self) -> int | None:
        """The position of the step with the result, if the reference is a calculation that ends on one."""
        last = max(position for position, step in enumerate(self.steps) if step.counted)
        return last if self.steps[last].key and any(step.claim.computes for step in self.steps) else None


@lru_cache(maxsize=256)
def expectations(reference: tuple[str, ...], question: str) -> Expectations:
    asked = tuple(map(read_claim, sentences(question))) if question.strip() else ()
    given = tuple(number for claim in asked for number in claim.numbers)
    claims = list(map(read_claim, reference))
    restated = [restates(claim, asked, given) for claim in claims]
    in_steps = frozenset(word for claim in claims for word in claim.content)
    known, steps = list(given), []
    for claim, is_restated in zip(claims, restated, strict=True):
        new = [number for number in claim.numbers if not among(number, known) and not _refers_back(claim, number)]
        # In a calculation the result is the news. Its other numbers are constants, which may be spelled any way.
        key = (
            [number for number in claim.results if number in new]
            or claim.results[-1:]
            or (new[-1:] if claim.computes else new)
        )
        steps.append(Expected(claim, tuple(key), counted=not is_restated or all(restated), reference_words=in_steps))
        known += new
    vocabulary = in_steps.union(*(claim.content for claim in asked))
    return Expectations(tuple(steps), asked, given, tuple(known), vocabulary)


def _refers_back(claim: Claim, number: Quantity) -> bool:
    """In "the two lines are parallel", the count is no news."""
    return number.text.isalpha() and claim.plain[: number.start].lower().endswith("the ")


def restates(claim: Claim, question: tuple[Claim, ...], given: tuple[Quantity, ...]) -> bool:
    """True for a question, and for a sentence that says what the question's own statements say."""
    if not all(among(number, given) for number in claim.numbers):
        return False
    if claim.text.rstrip().endswith("?") or any(claim.words == part.words for part in question):
        return True
    return bool(claim.content) and any(
        not part.text.endswith("?")
        and part.negates == claim.negates
        and len(claim.content & part.content) >= _SHARE_OF_A_RESTATEMENT * len(claim.content)
        and not claim.results
        for part in question
    )
