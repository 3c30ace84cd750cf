#!/usr/bin/env bash
# GRPO with CPR on Verified F1. DATA is a folder from:
#   crystal dataset export crystal --for verl --out DATA --max-pixels 602112
set -euo pipefail
data=${1:?usage: train.sh DATA [SETTING ...]}
here=$(cd "$(dirname "$0")" && pwd)
# The default reader needs about a second for each step on a CPU core, which is too slow for training.
verifier=MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli

# A picture takes up to 768 tokens. verl raises on a prompt that is too long, so such rows are left out first.
python -m verl.trainer.main_ppo \
  algorithm.adv_estimator=grpo \
  data.train_files="$data/train.parquet" data.val_files="$data/validation.parquet" \
  data.train_batch_size=64 data.max_response_length=256 \
  data.max_prompt_length=4096 data.filter_overlong_prompts=True \
  actor_rollout_ref.model.path=Qwen/Qwen2.5-VL-3B-Instruct \
  actor_rollout_ref.actor.optim.lr=3e-6 \
  actor_rollout_ref.actor.use_kl_loss=True actor_rollout_ref.actor.kl_loss_coef=0.04 \
  actor_rollout_ref.actor.ppo_mini_batch_size=64 actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=5 \
  actor_rollout_ref.actor.checkpoint.save_contents='[model,optimizer,extra,hf_model]' \
  actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu=5 \
  actor_rollout_ref.rollout.name=vllm actor_rollout_ref.rollout.n=5 \
  actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=5 \
  reward.custom_reward_function.path="$here/reward.py" \
  +reward.custom_reward_function.reward_kwargs.steps=verified \
  +reward.custom_reward_function.reward_kwargs.device=cpu \
  +reward.custom_reward_function.reward_kwargs.verifier="$verifier" \
  trainer.n_gpus_per_node=4 trainer.total_epochs=1 trainer.logger=console \
  trainer.project_name=crystal trainer.experiment_name=cpr \
  trainer.test_freq=20 trainer.save_freq=20 trainer.max_actor_ckpt_to_keep=2 \
  "${@:2}"
