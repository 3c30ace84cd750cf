"""The paper's agreement study: does the threshold call the same steps equal as a person does?"""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations, product
from random import Random

import numpy as np

from crystal_bench.files import Journal, write_whole
from crystal_bench.running.drafting.workspace import LABELS, PAIRS, Workspace
from crystal_bench.scoring.encoding import PAPER_ENCODER, Embedder
from crystal_bench.scoring.matching import PAPER_THRESHOLD

_BAND_EDGES = (0.2, 0.35, 0.5, 0.7)
_PAIRS_IN_A_BAND = 20
_QUESTIONS_SAMPLED = 100


@dataclass(frozen=True, slots=True)
class StepPair:
    one: str
    other: str
    cosine: float


@dataclass(frozen=True, slots=True)
class Agreement:
    """`kappa` is Cohen's, and None while person and metric have both given one label only."""

    threshold: float
    share: float
    kappa: float | None


class Study:
    """The pairs are drawn once and stored, so that labels keep their meaning when more is drafted."""

    def __init__(self, workspace: Workspace) -> None:
        path = workspace.folder / PAIRS
        if not path.exists() and (pairs := _sample_pairs(workspace)):
            write_whole(path, "".join(json.dumps(asdict(pair)) + "\n" for pair in pairs))
        self.pairs = [StepPair(**pair) for pair in Journal(path)]
        self._labels = Journal(workspace.folder / LABELS)

    def labels(self) -> dict[int, bool]:
        return {label["pair"]: label["same"] for label in self._labels}

    def label(self, pair: int, same: bool) -> None:
        self._labels.append({"pair": pair, "same": same})

    def results(self) -> tuple[Agreement, Agreement] | None:
        """Return the agreement at the paper's τ, and at the best τ. Of equally good ones, the nearest is taken."""
        labels = self.labels()
        if not labels:
            return None
        cosines, same = [self.pairs[pair].cosine for pair in labels], list(labels.values())
        tried = [agreement(cosines, same, hundredths / 100) for hundredths in range(100)]
        best = max(tried, key=lambda one: (one.share, -abs(one.threshold - PAPER_THRESHOLD)))
        return agreement(cosines, same, PAPER_THRESHOLD), best


def agreement(cosines: Sequence[float], same: Sequence[bool], threshold: float) -> Agreement:
    metric, person = np.array(cosines) > threshold, np.array(same)
    share = float(np.mean(metric == person))
    by_chance = float(metric.mean() * person.mean() + (1 - metric.mean()) * (1 - person.mean()))
    return Agreement(threshold, share, (share - by_chance) / (1 - by_chance) if by_chance < 1 else None)


def _sample_pairs(workspace: Workspace) -> list[StepPair]:
    """Pair different generators' steps on one question, as the metric pairs a prediction's with a reference's."""
    random = Random(0)
    drafts = [entry.drafts[-1] for entry in workspace.entries().values() if entry.drafts]
    texts = {
        (min(pair), max(pair))
        for draft in random.sample(drafts, min(len(drafts), _QUESTIONS_SAMPLED))
        for chains in combinations(draft.candidates, 2)
        for pair in product(*chains)
        if pair[0] != pair[1]
    }
    vectors = Embedder(PAPER_ENCODER).embed(text for pair in sorted(texts) for text in pair)
    bands = defaultdict(list)
    for one, other in sorted(texts):
        pair = StepPair(one, other, float(vectors[one].vector @ vectors[other].vector))
        bands[bisect_right(_BAND_EDGES, pair.cosine)].append(pair)
    drawn = [pair for band in bands.values() for pair in random.sample(band, min(len(band), _PAIRS_IN_A_BAND))]
    return random.sample(drawn, len(drawn))
