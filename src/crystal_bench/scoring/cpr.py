"""The Causal Process Reward's formula, which training optimises and the Space shows."""

import math
from dataclasses import dataclass

from crystal_bench.errors import InputError
from crystal_bench.records import SampleScore

ANSWER_WEIGHT = 0.65
STEP_WEIGHT = 0.35
WRONG_DISCOUNT = 0.3


@dataclass(frozen=True, slots=True)
class CPRWeights:
    answer: float = ANSWER_WEIGHT
    step: float = STEP_WEIGHT
    wrong_discount: float = WRONG_DISCOUNT

    def __post_init__(self) -> None:
        if not (0 <= self.step < math.inf and 0 <= self.wrong_discount <= 1):
            raise InputError("step_weight must be 0 or more, and wrong_discount between 0 and 1.")
        if not self.wrong_discount * self.step < self.answer < math.inf:
            raise InputError("answer_weight must be above wrong_discount × step_weight, or a wrong answer could win.")

    def reward(self, correct: bool, f1: float) -> float:
        return self.answer + self.step * f1 if correct else self.wrong_discount * self.step * f1


def sample_reward(sample: SampleScore) -> float | None:
    """What the default CPR reward would pay for a scored sample. Rewards use the exact verdict."""
    if sample.exact_correct is None or sample.match_f1 is None:
        return None
    return CPRWeights().reward(sample.exact_correct, sample.match_f1)
