"""Score a model's reasoning steps, not only its answer."""

from crystal_bench.grading import grade
from crystal_bench.judging.step_judge import StepJudge
from crystal_bench.parsing import parse
from crystal_bench.scoring import Scorer

__all__ = ["Scorer", "StepJudge", "grade", "parse"]
