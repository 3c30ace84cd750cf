"""The rules that check steps. docs/verified-f1.md describes them, and `checker.py` is the way in."""

from crystal_bench.scoring.verified.checker import RuleChecker

__all__ = ["RuleChecker"]
