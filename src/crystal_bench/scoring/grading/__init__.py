"""Decide whether a final answer is right."""

from crystal_bench.scoring.grading.gold import gold_aliases
from crystal_bench.scoring.grading.grader import grade

__all__ = ["gold_aliases", "grade"]
