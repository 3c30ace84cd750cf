"""The paper's one-to-one matching, and the similarities that feed it."""

from collections.abc import Mapping, Sequence

import numpy as np

from crystal_bench.encoding import Embedding
from crystal_bench.records import Alignment, Match, Matrix
from crystal_bench.scoring.order import longest_increasing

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
    """Match greedily, highest similarity first, among pairs strictly above the threshold.

    Ties go to the later predicted step, then to the later reference step.
    """
    flat = similarity.ravel()
    above = np.flatnonzero(flat > threshold)
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for position in above[np.argsort(flat[above], kind="stable")[::-1]].tolist():
        row, column = divmod(position, len(reference))
        if column not in partners and row not in taken:
            partners[column] = row
            taken.add(row)
            if len(taken) == min(similarity.shape):
                break
    pairs = sorted(partners.items())
    in_order = set(longest_increasing([row for _, row in pairs]))
    matches = tuple(Match(row, column, float(similarity[row, column]), row in in_order) for column, row in pairs)
    return Alignment(tuple(predicted), tuple(reference), matches, similarity)


def match_f1(alignment: Alignment) -> float:
    return 2 * len(alignment.matches) / (len(alignment.predicted) + len(alignment.reference))
