"""Align two chains of steps, and derive every number from the alignment."""

from crystal_bench.scoring.scorer import Scorer

__all__ = ["Scorer"]
