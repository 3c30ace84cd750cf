"""Checkers that users wrote import these names from here."""

from crystal_bench.checking.interface import Findings, StepChecker

__all__ = ["Findings", "StepChecker"]
