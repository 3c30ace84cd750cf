"""Merge several generators' chains into one reference."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from crystal_bench.datasets.file_formats import json_lines, naming_the_file
from crystal_bench.errors import InputError, some_of
from crystal_bench.files import write_whole
from crystal_bench.records import Matrix
from crystal_bench.running.drafting.conflicts import conflict, questions_for_inference
from crystal_bench.scoring.checking.claims import read_claim
from crystal_bench.scoring.encoding import PAPER_ENCODER, Embedder
from crystal_bench.scoring.encoding.reader import Reader
from crystal_bench.scoring.inputs.columns import Columns
from crystal_bench.scoring.inputs.questions import reference_steps
from crystal_bench.scoring.matching import cosines

Method = Literal["average", "components"]

# Chosen by benchmarks/merge.py. The paper's method is "components" at 0.45.
DEFAULT_METHOD: Method = "average"
DEFAULT_THRESHOLD = 0.45
DEFAULT_SUPPORT = 2
MOST_POOLED_STEPS = 400
# Merging reads every pair of like steps, and each without a context. The smallest reader does that well enough.
PAIR_READER = "cross-encoder/nli-deberta-v3-xsmall"

# A pair in a cluster may be further apart than the threshold for its average, down to this share of it.
_NEAR_SHARE = 0.75
logger = logging.getLogger(__name__)

_ROWS_AT_ONCE = 200
_CANDIDATES = Columns({"candidates": ("candidates",)}, required=("candidates",), flag="")


@dataclass(frozen=True, slots=True)
class MergedStep:
    """`support` is how many generators state the step."""

    text: str
    support: int


@dataclass(frozen=True, slots=True)
class _Pooled:
    text: str
    generator: int
    progress: float


class Merger:
    def __init__(
        self,
        method: Method = DEFAULT_METHOD,
        threshold: float = DEFAULT_THRESHOLD,
        min_support: int = DEFAULT_SUPPORT,
    ) -> None:
        self._method, self._threshold, self._min_support = method, threshold, min_support
        self._embedder, self._reader = Embedder(PAPER_ENCODER), Reader(PAIR_READER, device=None)

    def merge(self, questions: Sequence[Sequence[Sequence[str]]]) -> list[list[MergedStep]]:
        """Take each question's candidate chains. Many questions at once keep the models' batches full."""
        pools = list(map(_pool, questions))
        vectors = self._embedder.embed(step.text for pool in pools for step in pool)
        similarities = [cosines(texts, texts, vectors) for texts in ([step.text for step in pool] for pool in pools)]
        if self._method == "components":
            clusterings = [_components(similarity > self._threshold) for similarity in similarities]
        else:
            links = zip(similarities, self._allowed_links(pools, similarities), strict=True)
            clusterings = [_average_linkage(similarity, allowed, self._threshold) for similarity, allowed in links]
        return [self._chain(*question) for question in zip(pools, similarities, clusterings, strict=True)]

    def _allowed_links(self, pools: list[list[_Pooled]], similarities: list[Matrix]) -> list[NDArray[np.bool_]]:
        """Two steps may share a cluster if different generators wrote them, and they are alike and do not conflict."""
        near = [
            (question, one, other, read_claim(pool[one].text), read_claim(pool[other].text))
            for question, (pool, similarity) in enumerate(zip(pools, similarities, strict=True))
            for one, other in combinations(range(len(pool)), 2)
            if pool[one].generator != pool[other].generator and similarity[one, other] > self._threshold * _NEAR_SHARE
        ]
        judged = self._reader.read(
            pair for *_, first, second in near for pair in questions_for_inference(first, second)
        )
        allowed = [np.zeros(similarity.shape, dtype=np.bool_) for similarity in similarities]
        for question, one, other, first, second in near:
            agree = not conflict(first, second, float(similarities[question][one, other]), judged.get)
            allowed[question][one, other] = allowed[question][other, one] = agree
        return allowed

    def _chain(self, pool: list[_Pooled], similarity: Matrix, clusters: list[list[int]]) -> list[MergedStep]:
        places = [
            {pool[step].generator: pool[step].progress for step in sorted(cluster, reverse=True)}
            for cluster in clusters
        ]
        kept = [index for index, place in enumerate(places) if len(place) >= self._min_support]
        chain: dict[str, MergedStep] = {}
        for index in _consensus_order({index: places[index] for index in kept}):
            cluster = sorted(clusters[index])
            medoid = pool[cluster[int(similarity[np.ix_(cluster, cluster)].sum(axis=1).round(5).argmax())]]
            chain.setdefault(medoid.text, MergedStep(medoid.text, len(places[index])))
        return list(chain.values())


def _pool(candidates: Sequence[Sequence[str]]) -> list[_Pooled]:
    chains = [list(dict.fromkeys(steps)) for steps in candidates]
    return [
        _Pooled(text, generator, (position + 0.5) / len(steps))
        for generator, steps in enumerate(chains)
        for position, text in enumerate(steps)
    ]


def _components(linked: NDArray[np.bool_]) -> list[list[int]]:
    from scipy.sparse.csgraph import connected_components

    count, labels = connected_components(linked, directed=False) if len(linked) else (0, None)
    return [np.flatnonzero(labels == label).tolist() for label in range(count)]


def _average_linkage(similarity: Matrix, allowed: NDArray[np.bool_], threshold: float) -> list[list[int]]:
    """Join the two most alike clusters until none are left that pass the threshold with every pair allowed."""
    clusters = {step: [step] for step in range(len(similarity))}
    # A forbidden pair is minus infinity, which every later average keeps.
    linkage = np.where(allowed, similarity.astype(np.float64), -np.inf)
    while linkage.size and linkage.max() > threshold:
        one, other = map(int, np.unravel_index(linkage.argmax(), linkage.shape))
        sizes = [len(clusters[one]), len(clusters[other])]
        linkage[one, :] = linkage[:, one] = np.average(linkage[[one, other]], axis=0, weights=sizes)
        linkage[other, :] = linkage[:, other] = -np.inf
        clusters[one] += clusters.pop(other)
    return list(clusters.values())


def _consensus_order(places: dict[int, dict[int, float]]) -> list[int]:
    """Take next the step that the generators least often put after another. Omissions would skew mean positions."""

    def majority_after(step: int, other: int) -> int:
        shared = places[step].keys() & places[other].keys()
        return max(0, sum(1 if places[step][generator] > places[other][generator] else -1 for generator in shared))

    against = {step: {other: majority_after(step, other) for other in places if other != step} for step in places}
    order: list[int] = []
    while against:
        order.append(min(against, key=lambda step: (sum(against[step].values()), fmean(places[step].values()))))
        del against[order[-1]]
        for votes in against.values():
            del votes[order[-1]]
    return order


def merge_file(source: Path, out: Path, merger: Merger) -> int:
    """Every field of every row is kept as it is. Return the number of rows."""
    with naming_the_file(source):
        rows = dict(json_lines(source, keep_spelling=False))
        if not rows:
            raise InputError("it has no rows.")
        pools = [_candidates(place, row) for place, row in rows.items()]
    chains = [
        chain
        for start in range(0, len(pools), _ROWS_AT_ONCE)
        for chain in merger.merge(pools[start : start + _ROWS_AT_ONCE])
    ]
    if empty := [place for place, chain in zip(rows, chains, strict=True) if not chain]:
        logger.warning(
            "%s: too few candidates agree on any step at %s, so their reference_steps are empty.",
            source.name,
            some_of(empty),
        )
    merged = (
        row | {"reference_steps": [step.text for step in chain], "support": [step.support for step in chain]}
        for row, chain in zip(rows.values(), chains, strict=True)
    )
    write_whole(out, "".join(json.dumps(row) + "\n" for row in merged))
    return len(rows)


def _candidates(place: str, row: Any) -> list[tuple[str, ...]]:
    name = _CANDIDATES.find(row).get("candidates") if isinstance(row, dict) else None
    chains = row[name] if name else None
    is_step_list = isinstance(chains, list) and all(
        isinstance(steps, list) and all(isinstance(step, str | None) for step in steps) for steps in chains
    )
    if not chains or not is_step_list:
        raise InputError(f'{place}: it needs "candidates", a list of step lists such as [["a", "b"], ["a"]].')
    if sum(map(len, chains)) > MOST_POOLED_STEPS:
        raise InputError(
            f"{place}: its candidates have more than {MOST_POOLED_STEPS} steps together, which is the limit."
        )
    return list(map(reference_steps, chains))
