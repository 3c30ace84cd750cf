"""The scorer: parse, grade, encode, align, summarise."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tqdm import tqdm

from crystal_bench.encoding import PAPER_ENCODER, Embedder, Encoder
from crystal_bench.errors import InputError
from crystal_bench.records import Parsed, Reference, Report, SampleScore
from crystal_bench.scoring.inputs import pair, to_parsed
from crystal_bench.scoring.matching import PAPER_THRESHOLD, align, cosines
from crystal_bench.scoring.measures import PAPER_ALPHA, Judge, graded_with_judge, measure
from crystal_bench.scoring.summary import summarise
from crystal_bench.scoring.verified import Verifier

# Raise this whenever a change to the parser, grader or metrics can move a score.
RULES_VERSION = 1

_ORDERS = {"lis": "lis", "kendall": "kendall", "kendall_tau": "kendall"}
_STEPS_IN_A_CHUNK = 4_096


class Scorer:
    """Score predictions against reference chains. The defaults are the paper's.

    Args:
        encoder: a sentence-transformers model's Hub id (with an optional `@revision`) or folder, or any object with
            `encode(texts)`.
        threshold: τ. Two steps can match only if their cosine is strictly above it.
        alpha: α, the weight of order in Ordered F1.
        order: "lis" or "kendall", the order measure in Ordered F1.
        verify: also compute Verified F1, which notices wrong facts.
        int8: encode with 8-bit weights on the CPU, which is faster and moves scores slightly. Needs the `fast` extra.
        device: where the encoder runs. The default is CUDA, then MPS, then the CPU.
        judge: decides free-text answers that the rules reject. See docs/running.md.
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
    ) -> None:
        for name, value in (("threshold", threshold), ("alpha", alpha)):
            if not 0 <= value <= 1:
                raise InputError(f"{name} must be between 0 and 1, not {value}.")
        if order not in _ORDERS:
            raise InputError(f"order must be 'lis' or 'kendall', not {order!r}.")
        self._embedder = Embedder(encoder, device, int8)
        self._int8, self._judge = int8, judge
        self._verifier = Verifier(self._embedder, device) if verify else None
        self._threshold, self._alpha, self._order = float(threshold), float(alpha), _ORDERS[order]

    @property
    def signature(self) -> str:
        """One line with all that affects a score. Scores compare only when their signatures are equal."""
        parts = {
            "encoder": self._embedder.name,
            "tau": self._threshold,
            "alpha": self._alpha,
            "order": self._order,
            "int8": "yes" if self._int8 else "no",
            "verify": self._verifier.name if self._verifier else "no",
            "judge": self._judge.name if self._judge else "none",
            "rules": RULES_VERSION,
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def score(
        self, predictions: Any, references: Any, *, progress: Callable[[int, int], object] | None = None
    ) -> Report:
        """Score every reference. One without a prediction scores 0 and stays in the denominator.

        A prediction is raw text, a list of steps, or a mapping with `response`, or with `reasoning_steps` and `answer`.
        A reference is a list of steps or a dataset row. Predictions that have an `id` are joined on it.
        `progress` is called with the samples done and their total.
        """
        pairs = pair(predictions, references)
        signature = self.signature
        samples: list[SampleScore] = []
        with tqdm(total=len(pairs), desc="Scoring", unit="sample", delay=2, leave=False, disable=None) as bar:
            for chunk in _chunks(pairs):
                if progress:
                    progress(len(samples), len(pairs))
                samples += self._score_chunk(chunk)
                bar.update(len(chunk))
        return Report(samples, summarise(samples, signature))

    def _score_chunk(self, chunk: Sequence[tuple[Parsed, Reference]]) -> Iterator[SampleScore]:
        embeddings = self._embedder.embed(
            step for parsed, reference in chunk for step in (*parsed.steps, *reference.steps)
        )
        alignments = [
            align(parsed.steps, reference.steps, cosines(parsed.steps, reference.steps, embeddings), self._threshold)
            for parsed, reference in chunk
        ]
        if self._verifier:
            alignments = self._verifier.verify(alignments, [reference.question for _, reference in chunk])
        verdicts = graded_with_judge(chunk, self._judge)
        for (parsed, reference), alignment, graded in zip(chunk, alignments, verdicts, strict=True):
            cut_steps = sum(embeddings[step].was_cut for step in (*parsed.steps, *reference.steps))
            yield measure(reference, parsed.answer, graded, alignment, self._alpha, self._order, cut_steps)


def _chunks(pairs: Sequence[tuple[Any, Reference]]) -> Iterator[list[tuple[Parsed, Reference]]]:
    """Bound the vectors in memory, whatever the number of samples."""
    chunk: list[tuple[Parsed, Reference]] = []
    steps = 0
    for prediction, reference in pairs:
        chunk.append((to_parsed(prediction), reference))
        steps += len(chunk[-1][0].steps) + len(reference.steps)
        if steps >= _STEPS_IN_A_CHUNK:
            yield chunk
            chunk, steps = [], 0
    if chunk:
        yield chunk
