"""The two ways to tell how alike steps are: the paper's embeddings, and the word overlap of its training code."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from crystal_bench.records import Chain, Matrix
from crystal_bench.scoring.encoding import Embedder
from crystal_bench.scoring.matching import cosines

CPR_OVERLAP_THRESHOLD = 0.3
COMPOSITE_OVERLAP_THRESHOLD = 0.45

_Pairs = Sequence[tuple[Sequence[str], Chain]]


class Similarity(Protocol):
    def compare(self, pairs: _Pairs) -> Iterator[tuple[Matrix, int]]:
        """For each predicted and reference chain, yield their similarities, and how many steps were cut to get them."""


class Cosines:
    """Completions in training are seldom seen twice, so rewards set `store_predicted` to False."""

    def __init__(self, embedder: Embedder, store_predicted: bool = True) -> None:
        self._embedder, self._store_predicted = embedder, store_predicted

    def compare(self, pairs: _Pairs) -> Iterator[tuple[Matrix, int]]:
        references = dict.fromkeys(step for _, chain in pairs for step in chain)
        texts = [*references, *(step for predicted, _ in pairs for step in predicted)]
        vectors = self._embedder.embed(texts, worth_storing=None if self._store_predicted else references)
        for predicted, chain in pairs:
            yield cosines(predicted, chain, vectors), sum(vectors[step].was_cut for step in (*predicted, *chain))


class WordOverlap:
    """The size of the words' multiset intersection, over the geometric mean of the two lengths."""

    def compare(self, pairs: _Pairs) -> Iterator[tuple[Matrix, int]]:
        for pair in pairs:
            rows, columns = ([Counter(re.findall(r"\w+", step.lower())) for step in steps] for steps in pair)
            shares = [_overlap(row, column) for row in rows for column in columns]
            yield np.array(shares, dtype=np.float64).reshape(len(rows), len(columns)), 0


def _overlap(one: Counter[str], other: Counter[str]) -> float:
    return (other & one).total() / math.sqrt(one.total() * other.total()) if one and other else 0.0
