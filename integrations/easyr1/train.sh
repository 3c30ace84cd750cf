#!/usr/bin/env bash
# GRPO with CPR on Verified F1. DATA is a folder from:
#   crystal dataset export crystal --for easyr1 --out DATA --max-pixels 602112
# Run it in EasyR1's folder, with omegaconf<2.4: its config does not load under 2.4.
set -euo pipefail
data=${1:?usage: train.sh DATA [SETTING ...]}
here=$(cd "$(dirname "$0")" && pwd)
# The default reader needs about a second for each step on a CPU core, which is too slow for training.
verifier=MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli

python -m verl.trainer.main config=examples/config.yaml \
  data.train_files="$data/train.parquet" data.val_files="$data/validation.parquet" \
  data.prompt_key=problem data.answer_key=answer data.format_prompt=null \
  data.rollout_batch_size=64 worker.actor.global_batch_size=64 \
  data.max_prompt_length=4096 data.max_response_length=256 data.min_pixels=3136 data.max_pixels=602112 \
  algorithm.kl_coef=0.04 \
  worker.actor.model.model_path=Qwen/Qwen2.5-VL-3B-Instruct worker.actor.optim.lr=3e-6 worker.rollout.n=5 \
  worker.reward.num_cpus=8 \
  worker.reward.reward_function="$here/reward.py:compute_score" \
  worker.reward.reward_function_kwargs="{steps: verified, device: cpu, verifier: $verifier, max_response_length: 256}" \
  trainer.n_gpus_per_node=4 trainer.total_epochs=1 trainer.logger='[console]' \
  trainer.project_name=crystal trainer.experiment_name=cpr \
  trainer.val_freq=20 trainer.save_freq=20 \
  "${@:2}"
