"""The paper's one-to-one matching of steps, and how well the matches keep the reference's order."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from crystal_bench.records import Alignment, Match, Matrix
from crystal_bench.scoring.encoding import Embedding

PAPER_THRESHOLD = 0.35


def cosines(predicted: Sequence[str], reference: Sequence[str], embeddings: Mapping[str, Embedding]) -> Matrix:
    if not predicted or not reference:
        return np.zeros((len(predicted), len(reference)), dtype=np.float32)
    # In float64, so that equal texts get equal cosines wherever they stand and the tie rule decides.
    rows, columns = (
        np.array([embeddings[step].vector for step in steps], np.float64) for steps in (predicted, reference)
    )
    return np.asarray(np.minimum(rows @ columns.T, 1.0), dtype=np.float32)


def align(predicted: Sequence[str], reference: Sequence[str], similarity: Matrix, threshold: float) -> Alignment:
    pairs = sorted((column, row) for row, column in greedy_pairs(similarity, threshold))
    in_order = set(longest_increasing([row for _, row in pairs]))
    matches = tuple(Match(row, column, float(similarity[row, column]), row in in_order) for column, row in pairs)
    return Alignment(tuple(predicted), tuple(reference), matches, similarity)


def greedy_pairs(similarity: Matrix, threshold: float) -> list[tuple[int, int]]:
    """Pair rows with columns one to one, highest similarity first, among pairs strictly above the threshold.

    Ties go to the later row, then to the later column.
    """
    flat = similarity.ravel()
    above = np.flatnonzero(flat > threshold)
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for position in above[np.argsort(flat[above], kind="stable")[::-1]].tolist():
        row, column = divmod(position, similarity.shape[1])
        if row not in partners and column not in taken:
            partners[row] = column
            taken.add(column)
            if len(taken) == min(similarity.shape):
                break
    return list(partners.items())


def match_f1(alignment: Alignment) -> float:
    return 2 * len(alignment.matches) / (len(alignment.predicted) + len(alignment.reference))


def longest_increasing(positions: Sequence[int]) -> list[int]:
    """Return one longest increasing subsequence of distinct positions."""
    tails: list[int] = []
    previous: dict[int, int] = {}
    for position in positions:
        length = bisect_left(tails, position)
        if length:
            previous[position] = tails[length - 1]
        tails[length : length + 1] = [position]
    run = tails[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]


def kendall_share(positions: Sequence[int]) -> float:
    """Kendall's τ mapped to 0..1, which is the share of pairs in order."""
    pairs = len(positions) * (len(positions) - 1) // 2
    return sum(first < second for first, second in combinations(positions, 2)) / pairs if pairs else 1.0
