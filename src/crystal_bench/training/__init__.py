"""Rewards and a curriculum for TRL's GRPOTrainer and RLOOTrainer. Importing them does not import TRL."""

from crystal_bench.training.curriculum import Curriculum
from crystal_bench.training.rewards import AnswerReward, CPRReward, FormatReward, StepReward
from crystal_bench.training.rows import with_prompts

__all__ = ["AnswerReward", "CPRReward", "Curriculum", "FormatReward", "StepReward", "with_prompts"]
