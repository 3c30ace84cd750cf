"""Rewards and a curriculum for TRL, and CPR for verl, EasyR1 and ms-swift. Importing them imports no trainer."""

from crystal_bench.training.curriculum import Curriculum
from crystal_bench.training.other_trainers import compute_score, easyr1_scores, swift_rewards
from crystal_bench.training.reward_check import check_reward
from crystal_bench.training.rewards import AnswerReward, CPRReward, FormatReward, StepReward
from crystal_bench.training.rows import practice_rows, with_prompts

__all__ = [
    "AnswerReward",
    "CPRReward",
    "Curriculum",
    "FormatReward",
    "StepReward",
    "check_reward",
    "compute_score",
    "easyr1_scores",
    "practice_rows",
    "swift_rewards",
    "with_prompts",
]
