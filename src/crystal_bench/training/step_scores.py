"""The step score inside a reward."""

import os
from collections.abc import Sequence

from crystal_bench.encoding import PAPER_ENCODER, Embedder, Encoder
from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Alignment, Parsed, Reference
from crystal_bench.scoring.matching import PAPER_THRESHOLD, align, cosines, match_f1
from crystal_bench.scoring.overlap import overlaps
from crystal_bench.scoring.verified import Verifier, verified_f1

METHODS = ("embedding", "overlap", "verified")


class StepScores:
    def __init__(
        self,
        method: str,
        threshold: float | None,
        overlap_threshold: float,
        encoder: str | os.PathLike[str] | Encoder | None,
        int8: bool,
        device: str | None,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"steps must be one of {some_of(METHODS)}, not {method!r}.")
        if method == "overlap" and (encoder or int8 or device):
            raise InputError("steps='overlap' uses no model. Leave out encoder, int8 and device.")
        if method == "verified" and threshold is not None:
            raise InputError("steps='verified' has no threshold. Leave it out.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"threshold must be between 0 and 1, not {threshold}.")
        default = overlap_threshold if method == "overlap" else PAPER_THRESHOLD
        self._threshold = default if threshold is None else threshold
        self._embedder = None if method == "overlap" else Embedder(encoder or PAPER_ENCODER, device, int8)
        self._verifier = Verifier(self._embedder, device) if self._embedder and method == "verified" else None

    def __call__(self, parsed: Sequence[Parsed], references: Sequence[Reference]) -> list[float | None]:
        """Return each completion's F1, with None for a row that has no reference steps."""
        pairs = [(one.steps, row) for one, row in zip(parsed, references, strict=True) if row.steps]
        alignments = self._alignments(pairs)
        if self._verifier:
            alignments = self._verifier.verify(alignments, [row.question for _, row in pairs], store=False)
        scores = (verified_f1(alignment) if self._verifier else match_f1(alignment) for alignment in alignments)
        return [next(scores) if row.steps else None for row in references]

    def _alignments(self, pairs: Sequence[tuple[list[str], Reference]]) -> list[Alignment]:
        if self._embedder is None:
            return [align(steps, row.steps, overlaps(steps, row.steps), self._threshold) for steps, row in pairs]
        # Completions are seldom seen twice, so only references go to the disk cache.
        known = dict.fromkeys(step for steps, row in pairs if steps for step in row.steps)
        vectors = self._embedder.embed([*known, *(step for steps, _ in pairs for step in steps)], worth_storing=known)
        return [align(steps, row.steps, cosines(steps, row.steps, vectors), self._threshold) for steps, row in pairs]
