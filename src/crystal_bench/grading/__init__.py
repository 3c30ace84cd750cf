"""Decide whether a final answer is right."""

from crystal_bench.grading.gold import gold_aliases
from crystal_bench.grading.grader import grade

__all__ = ["gold_aliases", "grade"]
