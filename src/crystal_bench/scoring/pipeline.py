"""The pipeline's second half: align, check steps, measure. The scorer and the rewards both run it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crystal_bench.records import Alignment, Attempt, SampleScore
from crystal_bench.scoring.checking.interface import StepChecker
from crystal_bench.scoring.matching import align
from crystal_bench.scoring.measures import OrderWeight, measure
from crystal_bench.scoring.similarity import Similarity


@dataclass(frozen=True)
class Pipeline:
    similarity: Similarity
    threshold: float
    checker: StepChecker | None = None
    order: OrderWeight = OrderWeight()  # noqa: RUF009

    def score(self, attempts: Sequence[Attempt]) -> list[SampleScore]:
        """Score each attempt against the chain that suits it best. A tie goes to the earlier chain."""
        with_chains = [attempt for attempt in attempts if attempt.question.chains]
        candidates = self._align(with_chains)
        if self.checker:
            candidates = [
                {
                    found.chain: replace(
                        alignments[found.chain],
                        predicted_checks=found.predicted,
                        reference_checks=found.reference,
                        reaches_result=found.reaches_result,
                        judging=found.judging,
                        required=found.required,
                    )
                    for found in findings
                }
                for alignments, findings in zip(candidates, self.checker.check(with_chains), strict=True)
            ]
        aligned = iter(candidates)
        return [self._best(one, next(aligned)) if one.question.chains else self._answer_only(one) for one in attempts]

    def _align(self, attempts: Sequence[Attempt]) -> list[dict[int, Alignment]]:
        pairs = [(attempt.parsed.steps, chain) for attempt in attempts for chain in attempt.question.chains]
        alignments = (
            replace(align(*pair, matrix, self.threshold), cut_steps=cut_steps)
            for pair, (matrix, cut_steps) in zip(pairs, self.similarity.compare(pairs), strict=True)
        )
        return [{chain: next(alignments) for chain in range(len(attempt.question.chains))} for attempt in attempts]

    def _best(self, attempt: Attempt, alignments: dict[int, Alignment]) -> SampleScore:
        samples = (measure(attempt, chain, alignment, self.order) for chain, alignment in alignments.items())
        return max(samples, key=lambda sample: (sample.verified_f1 or 0, sample.match_f1, sample.ordered_f1))

    def _answer_only(self, attempt: Attempt) -> SampleScore:
        steps = tuple(attempt.parsed.steps)
        return measure(attempt, None, Alignment(steps, (), (), np.zeros((len(steps), 0))), self.order)
