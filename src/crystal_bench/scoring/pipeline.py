"""The pipeline's second half: align, check steps, measure. The scorer and the rewards both run it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crystal_bench.records import Alignment, Attempt, Findings, Question, SampleScore, StepChecker
from crystal_bench.scoring.matching import align
from crystal_bench.scoring.sample_score import OrderWeight, measure
from crystal_bench.scoring.similarity import Similarity


@dataclass(frozen=True)
class Pipeline:
    similarity: Similarity
    threshold: float
    checker: StepChecker | None = None
    order: OrderWeight = OrderWeight()  # noqa: RUF009
    checks_answer_only_rows: bool = True
    """Whether steps are checked for a row with neither a chain nor a table. A reward has no use for that."""

    def score(self, attempts: Sequence[Attempt]) -> list[SampleScore]:
        """Score each attempt against the chain that suits it best. A tie goes to the earlier chain."""
        candidates = self._align(attempts)
        checked = [position for position, attempt in enumerate(attempts) if self._is_checked(attempt.question)]
        found = self.checker.check([attempts[position] for position in checked]) if self.checker else []
        for position, findings in zip(checked, found, strict=True):
            candidates[position] = {one.chain: _with_findings(candidates[position][one.chain], one) for one in findings}
        return list(map(self._best, attempts, candidates))

    def _is_checked(self, question: Question) -> bool:
        if not self.checker or question.chains:
            return bool(self.checker)
        is_wanted = self.checks_answer_only_rows or bool(question.table)
        return is_wanted and not getattr(self.checker, "needs_a_chain", True)

    def _align(self, attempts: Sequence[Attempt]) -> list[dict[int, Alignment]]:
        pairs = [(attempt.parsed.steps, chain) for attempt in attempts for chain in attempt.question.chains]
        alignments = (
            replace(align(*pair, matrix, self.threshold), cut_steps=cut_steps)
            for pair, (matrix, cut_steps) in zip(pairs, self.similarity.compare(pairs), strict=True)
        )
        return [
            {chain: next(alignments) for chain in range(len(attempt.question.chains))}
            or {0: Alignment(tuple(attempt.parsed.steps), (), (), np.zeros((len(attempt.parsed.steps), 0)))}
            for attempt in attempts
        ]

    def _best(self, attempt: Attempt, alignments: dict[int, Alignment]) -> SampleScore:
        if not attempt.question.chains:
            return measure(attempt, None, alignments[0], self.order)
        samples = (measure(attempt, chain, alignment, self.order) for chain, alignment in alignments.items())
        return max(samples, key=lambda sample: (sample.verified_f1 or 0, sample.match_f1, sample.ordered_f1))


def _with_findings(alignment: Alignment, found: Findings) -> Alignment:
    return replace(
        alignment,
        predicted_checks=found.predicted,
        reference_checks=found.reference,
        reaches_result=found.reaches_result,
        judging=found.judging,
        required=found.required,
        readings=found.readings,
        use_of_readings=found.use_of_readings,
    )
