"""The file that verl's `custom_reward_function.path` names."""

from crystal_bench.training import compute_score

__all__ = ["compute_score"]
