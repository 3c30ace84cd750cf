"""Verified F1: a reference step counts only if the prediction really states it."""

from crystal_bench.scoring.verified.verifier import Verifier, verified_f1

__all__ = ["Verifier", "verified_f1"]
