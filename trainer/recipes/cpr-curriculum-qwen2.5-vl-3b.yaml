# The paper's two-phase recipe, for four GPUs under ZeRO-3. Qwen-VL's processor needs torchvision.
model: Qwen/Qwen2.5-VL-3B-Instruct
processor:
  min_pixels: 3136
  max_pixels: 602112
data:
  split: train
  validation_rows: 256
reward: cpr
curriculum:
  phase1_steps: 1400
  phase1_lr: 3e-6
  phase2_steps: 2800
  phase2_lr: 5e-6
trainer:
  output_dir: outputs/cpr-curriculum-qwen2.5-vl-3b
  num_generations: 5
  beta: 0.04
  epsilon: 0.2
  max_completion_length: 256
  # The arithmetic is bfloat16. The weights are not: most steps of 3e-6 would be rounded away.
  bf16: true
  model_init_kwargs: {dtype: float32}
  # The original GRPO loss. TRL's default is a later variant.
  loss_type: grpo
  # From here on the values are this project's choice.
  per_device_train_batch_size: 5
  gradient_accumulation_steps: 2
  activation_checkpointing: true
  logging_steps: 10
  save_steps: 100
  save_total_limit: 5
  report_to: none
