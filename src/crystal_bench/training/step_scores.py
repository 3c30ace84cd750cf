"""The step score inside a reward."""

import os
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Attempt, SampleScore
from crystal_bench.scoring.diagnosis import reading_score
from crystal_bench.scoring.encoding import PAPER_ENCODER, Embedder, Encoder
from crystal_bench.scoring.judged import StepJudging, build_checker
from crystal_bench.scoring.matching import PAPER_THRESHOLD
from crystal_bench.scoring.pipeline import Pipeline
from crystal_bench.scoring.similarity import Cosines, WordOverlap
from crystal_bench.training.batch import log_means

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
        self._method = method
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
            checker = build_checker(embedder, verifier, device, step_judge, store=False)
            # The checker does its own matching, so the alignment that needs no model will do.
            self._pipeline = Pipeline(WordOverlap(), overlap_threshold, checker, checks_answer_only_rows=False)

    def __call__(self, attempts: Sequence[Attempt], columns: Mapping[str, Any], owner: str) -> list[float | None]:
        """Return each completion's F1, with None where a row has neither reference steps nor a table."""
        samples = self._pipeline.score(attempts)
        scores = [_verified(sample) if self._pipeline.checker else sample.match_f1 for sample in samples]
        diagnoses = [sample.diagnosis or sample.status for sample in samples]
        self.log(columns, owner, scores, diagnoses, list(map(_first_error, samples)))
        log_means(columns, {f"{owner}/unscored": (score is None for score in scores)})
        if self._pipeline.checker:
            outcomes = [one.outcome for sample in samples for one in sample.alignment.predicted_checks if one.asserts]
            counts = {"false_steps": outcomes.count("rejected"), "unchecked_steps": outcomes.count("ignored")}
            log_means(columns, {f"{owner}/{name}": [count / max(1, len(outcomes))] for name, count in counts.items()})
        return [
            _score_of_peers(sample, samples, scores) if score is None and sample.alignment.judging else score
            for sample, score in zip(samples, scores, strict=True)
        ]

    def log(self, columns: Mapping[str, Any], owner: str, *values: Sequence[Any]) -> None:
        """Add to TRL's table of completions. The method is in the names, so two rewards can stand side by side."""
        if log_extra := columns.get("log_extra"):
            for name, cells in zip(("step_score", "diagnosis", "first_error"), values, strict=True):
                log_extra(f"{owner}/{self._method}/{name}", list(cells))


def _verified(sample: SampleScore) -> float | None:
    return sample.verified_f1 if sample.reference.steps else reading_score(sample.alignment)


def _score_of_peers(unjudged: SampleScore, samples: Sequence[SampleScore], scores: Sequence[float | None]) -> float:
    """A trainer counts None as 0. The mean of its nearest peers lets a judge's failure neither cost nor pay."""
    judged = [(sample, score) for sample, score in zip(samples, scores, strict=True) if score is not None]
    group = [(sample, score) for sample, score in judged if sample.reference == unjudged.reference]
    alike = [(sample, score) for sample, score in group if sample.exact_correct == unjudged.exact_correct]
    peers = alike or group or judged
    return fmean(score for _, score in peers) if peers else 0.0


def _first_error(sample: SampleScore) -> str:
    undone = [f"{name} is {outcome}" for name, outcome in sample.checks.items() if outcome != "done"]
    if sample.first_error is None:
        return "; ".join(undone)
    reason = sample.alignment.predicted_checks[sample.first_error].reason
    return "; ".join([f"step {sample.first_error + 1}: {reason}", *undone])
