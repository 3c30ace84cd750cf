"""Score a model's reasoning steps, not only its answer."""

from crystal_bench.checking.interface import Findings, StepChecker
from crystal_bench.comparing import compare
from crystal_bench.grading import grade
from crystal_bench.judging.step_judge import StepJudge
from crystal_bench.parsing import parse
from crystal_bench.records import CheckResult, StepCheck
from crystal_bench.running.stored import load_results
from crystal_bench.scoring import Scorer

__all__ = [
    "CheckResult",
    "Findings",
    "Scorer",
    "StepCheck",
    "StepChecker",
    "StepJudge",
    "compare",
    "grade",
    "load_results",
    "parse",
]
