"""Decide whether a final answer is right."""

from crystal_bench.answers.gold import gold_aliases
from crystal_bench.answers.grader import grade

__all__ = ["gold_aliases", "grade"]
