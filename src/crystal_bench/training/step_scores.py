"""The step score inside a reward."""

import os
from collections.abc import Sequence

from crystal_bench.checking import FactChecker
from crystal_bench.encoding import PAPER_ENCODER, Embedder, Encoder
from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Attempt
from crystal_bench.scoring.judged import JudgedChecker, StepJudging
from crystal_bench.scoring.matching import PAPER_THRESHOLD
from crystal_bench.scoring.pipeline import Pipeline
from crystal_bench.scoring.similarity import Cosines, WordOverlap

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
        step_judge: StepJudging | None,
        verifier: str | os.PathLike[str] | None,
    ) -> None:
        if verifier and method != "verified":
            raise InputError("A verifier needs steps='verified'.")
        if step_judge and (method != "verified" or not getattr(step_judge, "is_served", True)):
            raise InputError("A step_judge needs steps='verified', and a served model: give it a base_url.")
        if method not in METHODS:
            raise InputError(f"steps must be one of {some_of(METHODS)}, not {method!r}.")
        if method == "overlap" and (encoder or int8 or device):
            raise InputError("steps='overlap' uses no model. Leave out encoder, int8 and device.")
        if method == "verified" and threshold is not None:
            raise InputError("steps='verified' has no threshold. Leave it out.")
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"threshold must be between 0 and 1, not {threshold}.")
        if method == "overlap":
            self._pipeline = Pipeline(WordOverlap(), overlap_threshold if threshold is None else threshold)
            return
        embedder = Embedder(encoder or PAPER_ENCODER, device, int8)
        if method == "embedding":
            cosines = Cosines(embedder, store_predicted=False)
            self._pipeline = Pipeline(cosines, PAPER_THRESHOLD if threshold is None else threshold)
        else:
            rules = FactChecker(embedder, verifier, device, store=False, for_a_judge=bool(step_judge))
            checker = JudgedChecker(rules, step_judge) if step_judge else rules
            # Verified F1 does not read the alignment, so the kind that needs no model will do.
            self._pipeline = Pipeline(WordOverlap(), overlap_threshold, checker)

    def __call__(self, attempts: Sequence[Attempt]) -> list[float | None]:
        """Return each completion's F1, with None where a row has no reference steps or the judge failed."""
        samples = self._pipeline.score(attempts)
        return [sample.verified_f1 if self._pipeline.checker else sample.match_f1 for sample in samples]
