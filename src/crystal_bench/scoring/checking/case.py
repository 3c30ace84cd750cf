"""One response beside one reference chain, with the encoder's view of what is near."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from crystal_bench.records import RequiredCheck
from crystal_bench.scoring.checking.calculations import calculations_of
from crystal_bench.scoring.checking.claims import Claim, as_a_sentence, read_claim
from crystal_bench.scoring.checking.reference import Reference
from crystal_bench.scoring.checking.sentences import LONGEST_SENTENCE, Sentence
from crystal_bench.scoring.checking.values import Value
from crystal_bench.scoring.encoding import Embedding

# A reference of CRYSTAL's usual length fits whole.
PREMISE_CHARACTERS = 900
# Of a longer one, less is read than would fit, because a conflict gets lost among sentences about other things.
_WINDOW_CHARACTERS = 450


@dataclass(frozen=True)
class Case:
    sentences: Sequence[Sentence]
    reference: Reference
    required: Sequence[RequiredCheck]
    table_amounts: frozenset[float] | None = None
    """Every number of the question's table, if it has one."""
    vectors: Mapping[str, Embedding] = field(default_factory=dict)

    @property
    def claims(self) -> list[Claim]:
        """All that needs a vector."""
        own = [sentence.claim for sentence in self.sentences if self.reference.facts]
        return [*own, *self.reference.facts, *(step.claim for step in self.reference.steps), *self.statements]

    @property
    def statements(self) -> list[Claim]:
        return [read_claim(statement[:LONGEST_SENTENCE]) for _, statement in self.required]

    @cached_property
    def results(self) -> list[Value]:
        """What the reference's calculations and the response's true ones come to, on the way and at the end."""
        true = [equation for one in self.sentences for equation in one.claim.equations if equation.truth == "true"]
        ours = [calculation for equation in true for calculation in calculations_of(equation)]
        theirs = [calculation for step in self.reference.steps for calculation in step.calculations]
        return [Value(amount) for amount in {calculation.result for calculation in (*ours, *theirs)}]

    def cosine(self, one: Claim, other: Claim) -> float:
        return float(self.vectors[one.plain].vector @ self.vectors[other.plain].vector)

    def nearness(self, claim: Claim) -> float:
        return max(self.cosine(claim, fact) for fact in self.reference.facts)

    def premise(self, claims: Sequence[Claim], about: Claim) -> str:
        """Join the claims in their order. If they are too long together, keep those that are nearest in meaning."""
        claims = list(dict.fromkeys(claims))
        if sum(len(claim.plain) for claim in claims) > PREMISE_CHARACTERS:
            nearest = sorted(claims, key=lambda claim: -self.cosine(claim, about))
            fitting = sum(total <= _WINDOW_CHARACTERS for total in accumulate(len(one.plain) for one in nearest))
            claims = sorted(nearest[: max(1, fitting)], key=claims.index)
        return " ".join(as_a_sentence(claim.plain) for claim in claims)
