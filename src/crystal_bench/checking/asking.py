"""How the stages use the two models: the encoder for what is near, and the reader through batches.

A stage that needs the reader is a generator. It yields the pairs that it wants read, and is sent the answers, so that
the pairs of many responses go into one batch.
"""

from collections.abc import Generator, Iterable, Mapping, Sequence
from itertools import chain
from typing import TypeVar

from crystal_bench.checking.claims import Claim
from crystal_bench.encoding import Embedding
from crystal_bench.encoding.reader import Inference, Pair, Reader

_Outcome = TypeVar("_Outcome")
Asking = Generator[Iterable[Pair], Mapping[Pair, Inference], _Outcome]
Vectors = Mapping[str, Embedding]

NO_ANSWER = Inference(0, 0)


def together(askers: Sequence[Asking[_Outcome]], reader: Reader | None) -> list[_Outcome]:
    """Run the generators in step, so that each round of their questions is one call of the reader."""
    outcomes: dict[int, _Outcome] = {}
    asked = {position: next(asker) for position, asker in enumerate(askers)}
    while asked:
        answers = reader.read(chain.from_iterable(asked.values())) if reader else {}
        for position in list(asked):
            try:
                asked[position] = askers[position].send(answers)
            except StopIteration as finished:
                outcomes[position] = finished.value
                del asked[position]
    return [outcomes[position] for position in range(len(askers))]


def cosine(claim: Claim, other: Claim, vectors: Vectors) -> float:
    return float(vectors[claim.plain].vector @ vectors[other.plain].vector)


def nearest(claim: Claim, others: Iterable[Claim], vectors: Vectors) -> list[Claim]:
    return sorted(dict.fromkeys(others), key=lambda other: -cosine(claim, other, vectors))
