"""Score a model's reasoning steps, not only its answer."""

from crystal_bench.records import CheckResult, Findings, StepCheck, StepChecker
from crystal_bench.reporting.report import load_results
from crystal_bench.running.comparison import compare, plot
from crystal_bench.running.judging.step_judge import StepJudge
from crystal_bench.running.probing.trials import load_probes
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.grading import grade
from crystal_bench.scoring.parsing import parse

__all__ = [
    "CheckResult",
    "Findings",
    "Scorer",
    "StepCheck",
    "StepChecker",
    "StepJudge",
    "compare",
    "grade",
    "load_probes",
    "load_results",
    "parse",
    "plot",
]
