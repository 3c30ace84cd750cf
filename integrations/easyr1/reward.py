"""The file that EasyR1's `worker.reward.reward_function` names."""

from crystal_bench.training import easyr1_scores as compute_score

REWARD_NAME = "crystal_cpr"
REWARD_TYPE = "batch"

__all__ = ["compute_score"]
