"""Word overlap, the similarity that the authors' training code uses in place of embeddings."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

CPR_OVERLAP_THRESHOLD = 0.3
COMPOSITE_OVERLAP_THRESHOLD = 0.45


def overlaps(predicted: Sequence[str], reference: Sequence[str]) -> NDArray[np.float64]:
    """The size of the words' multiset intersection, over the geometric mean of the two lengths."""
    rows, columns = ([Counter(re.findall(r"\w+", step.lower())) for step in steps] for steps in (predicted, reference))
    shares = [_overlap(row, column) for row in rows for column in columns]
    return np.array(shares, dtype=np.float64).reshape(len(rows), len(columns))


def _overlap(one: Counter[str], other: Counter[str]) -> float:
    return (other & one).total() / math.sqrt(one.total() * other.total()) if one and other else 0.0
