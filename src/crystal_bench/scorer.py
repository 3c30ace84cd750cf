"""The scorer: parse, grade, encode, align, summarise."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Never, Self

from tqdm import tqdm

from crystal_bench.errors import InputError
from crystal_bench.records import Attempt, Question, SampleScore, StepChecker
from crystal_bench.reporting.report import Report
from crystal_bench.scoring.attempts import Judge, to_attempt, with_judge
from crystal_bench.scoring.checking import FactChecker
from crystal_bench.scoring.encoding import PAPER_ENCODER, Embedder, Encoder
from crystal_bench.scoring.inputs.join import Pair, read_pairs
from crystal_bench.scoring.judged import JudgedChecker, StepJudging, build_checker
from crystal_bench.scoring.matching import PAPER_THRESHOLD
from crystal_bench.scoring.pipeline import Pipeline
from crystal_bench.scoring.sample_score import PAPER_ALPHA, OrderWeight
from crystal_bench.scoring.similarity import Cosines
from crystal_bench.scoring.summary import breakdown_columns, summarise

# Raise this whenever a change to the parser, grader or metrics can move a score.
RULES_VERSION = 6

# Steps in a chunk. Few keep a slow job's progress in view, a judge's calls overlap within one, and many are quickest.
_STEPS_FOR_THE_READER, _SOME_STEPS, _MANY_STEPS = 128, 512, 4_096


class Scorer:
    """Score predictions against reference chains. The defaults are the paper's.

    Args:
        encoder: a sentence-transformers model's Hub id (with an optional `@revision`) or folder, or any object with
            `encode(texts)`.
        threshold: τ. Two steps can match only if their cosine is strictly above it.
        alpha: α, the weight of order in Ordered F1.
        order: "lis" or "kendall", the order measure in Ordered F1.
        verify: also compute Verified F1, which notices wrong facts. References with required checks imply it.
        int8: encode with 8-bit weights on the CPU, which is faster and moves scores slightly. Needs the `fast` extra.
        device: where the encoder and the verifier run. The default is CUDA, then MPS, then the CPU.
        judge: decides free-text answers that the rules reject. See docs/running.md.
        checker: a step checker of your own, in place of the one that `verify` stands for. See docs/development.md.
        step_judge: a `StepJudge`, which checks the steps with the pictures, in the reader's place. It implies `verify`.
        verifier: the inference model that reads facts, as a Hub id or folder. It implies `verify`.
    """

    def __init__(
        self,
        encoder: str | os.PathLike[str] | Encoder = PAPER_ENCODER,
        threshold: float = PAPER_THRESHOLD,
        alpha: float = PAPER_ALPHA,
        order: str = "lis",
        verify: bool = False,
        int8: bool = False,
        device: str | None = None,
        *,
        judge: Judge | None = None,
        checker: StepChecker | None = None,
        step_judge: StepJudging | None = None,
        verifier: str | os.PathLike[str] | None = None,
    ) -> None:
        for name, value in (("threshold", threshold), ("alpha", alpha)):
            if not 0 <= value <= 1:
                raise InputError(f"{name} must be between 0 and 1, not {value}.")
        if order not in ("lis", "kendall"):
            raise InputError(f"order must be 'lis' or 'kendall', not {order!r}.")
        if (verify or verifier) and checker:
            raise InputError("verify and verifier are for the built-in checker. Give them or a checker, not both.")
        self._embedder = Embedder(encoder, device, int8)
        self._int8, self._judge, self._device = int8, judge, device
        if verify or verifier or step_judge:
            checker = build_checker(self._embedder, verifier, device, step_judge, own=checker)
        self._pipeline = Pipeline(Cosines(self._embedder), float(threshold), checker, OrderWeight(float(alpha), order))

    @property
    def signature(self) -> str:
        """One line with all that affects a score. Scores compare only when their signatures are equal."""
        parts = {
            "encoder": self._embedder.name,
            "tau": self._pipeline.threshold,
            "alpha": self._pipeline.order.alpha,
            "order": self._pipeline.order.measure,
            "int8": "yes" if self._int8 else "no",
            "verify": self._pipeline.checker.name if self._pipeline.checker else "no",
            "judge": self._judge.name if self._judge else "none",
            "rules": RULES_VERSION,
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def for_questions(self, questions: Iterable[Question]) -> Self:
        """Required checks switch checking on, so this is the scorer that `score` uses for these questions."""
        if self._pipeline.checker or not any(question.required_checks for question in questions):
            return self
        return self._with_checker(build_checker(self._embedder, None, self._device, None))

    def without_judges(self) -> Self:
        """For scores that are only shown beside a run's own, and must cost no call. A step judge's checks go too."""
        checker = self._pipeline.checker
        plain = self._with_checker(None if isinstance(checker, JudgedChecker) else checker)
        plain._judge = None
        return plain

    def _with_checker(self, checker: StepChecker | None) -> Self:
        other = copy(self)
        other._pipeline = replace(self._pipeline, checker=checker)
        return other

    def score(
        self,
        predictions: Any,
        references: Any,
        *,
        by: Sequence[str] = (),
        progress: Callable[[int, int], object] | None = None,
    ) -> Report:
        """Score every reference. One without a prediction scores 0 and stays in the denominator.

        A prediction is raw text, a list of steps, or a mapping with `response`, or with `reasoning_steps` and `answer`.
        A reference is a list of steps or a dataset row. Predictions that have an `id` are joined on it, and `sample`
        numbers a question's several responses. `by` names columns of the references to break the scores down by.
        `progress` is called with the samples done and their total.
        """
        pairs, notes = read_pairs(predictions, references)
        questions = [question for question, _ in pairs]
        columns, scorer = breakdown_columns(by, questions), self.for_questions(questions)
        samples: list[SampleScore] = []
        if progress:
            progress(0, len(pairs))
        with _progress_bar(len(pairs), is_wanted=not progress) as bar:
            for scored in scorer._scored_chunks(pairs, bool(progress), notes):
                samples += scored
                bar.update(len(scored))
                if progress:
                    progress(len(samples), len(pairs))
        summary = summarise(samples, scorer.signature, columns)
        summary["notes"] = notes + summary["notes"]
        return Report(samples, summary)

    def score_attempts(self, attempts: list[Attempt]) -> list[SampleScore]:
        """The part of `score` that needs the models."""
        return self._pipeline.score(list(with_judge(attempts, self._judge)) if self._judge else attempts)

    def _scored_chunks(self, pairs: Sequence[Pair], is_watched: bool, notes: list[str]) -> Iterator[list[SampleScore]]:
        """A scorer that works elsewhere overrides this, and may add to the notes."""
        return map(self.score_attempts, chunks(pairs, _steps_in_a_chunk(self._pipeline.checker, is_watched)))


def _progress_bar(samples: int, is_wanted: bool) -> "tqdm[Never]":
    """In a log, only a long job shows it, and only once a minute."""
    delay, interval = (2, 0.1) if sys.stderr.isatty() else (60, 60)
    timing: dict[str, Any] = {"delay": delay, "mininterval": interval, "maxinterval": 60}
    return tqdm(total=samples, desc="Scoring", unit="sample", leave=False, disable=not is_wanted, **timing)


def _steps_in_a_chunk(checker: StepChecker | None, is_watched: bool) -> int:
    if isinstance(checker, FactChecker):
        return _STEPS_FOR_THE_READER
    return _SOME_STEPS if checker or is_watched else _MANY_STEPS


def step_count(attempt: Attempt) -> int:
    return len(attempt.parsed.steps) + sum(map(len, attempt.question.chains))


def chunks(pairs: Sequence[Pair], most_steps: int) -> Iterator[list[Attempt]]:
    """Bound the vectors in memory, whatever the number of samples."""
    chunk: list[Attempt] = []
    steps = 0
    for attempt in map(to_attempt, pairs):
        chunk.append(attempt)
        steps += step_count(attempt)
        if steps >= most_steps:
            yield chunk
            chunk, steps = [], 0
    if chunk:
        yield chunk
