"""Decide whether a final answer is right."""

from crystal_bench.answers.grader import gold_aliases, grade

__all__ = ["gold_aliases", "grade"]
