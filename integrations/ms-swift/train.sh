#!/usr/bin/env bash
# GRPO with CPR on Verified F1. DATA is a folder from:
#   crystal dataset export crystal --for ms-swift --out DATA --max-pixels 602112
# The three parts have the weight 0, so they are only logged.
set -euo pipefail
data=${1:?usage: train.sh DATA [SETTING ...]}
here=$(cd "$(dirname "$0")" && pwd)

NPROC_PER_NODE=4 swift rlhf --rlhf_type grpo \
  --model Qwen/Qwen2.5-VL-3B-Instruct --use_hf true --tuner_type full --deepspeed zero3 \
  --dataset "$data/train.parquet" --val_dataset "$data/validation.parquet" \
  --external_plugins "$here/plugin.py" \
  --reward_funcs crystal_cpr crystal_answer crystal_format crystal_step_score --reward_weights 1 0 0 0 \
  --num_generations 5 --per_device_train_batch_size 5 --per_device_eval_batch_size 5 \
  --max_completion_length 256 --learning_rate 3e-6 --beta 0.04 \
  "${@:2}"
