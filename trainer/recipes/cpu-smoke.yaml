# Checks the whole path on a CPU: a tiny vision model made on the spot, the built-in sample, both phases.
model: tiny-vision
data:
  sample_rows: 36
  validation_rows: 4
curriculum:
  phase1_steps: 4
  phase1_lr: 3e-4
  phase2_steps: 4
  phase2_lr: 5e-4
trainer:
  output_dir: outputs/cpu-smoke
  use_cpu: true
  bf16: false
  activation_checkpointing: false
  num_generations: 4
  per_device_train_batch_size: 8
  per_device_eval_batch_size: 4
  max_completion_length: 48
  temperature: 0.7
  beta: 0.04
  logging_steps: 1
  save_steps: 4
  report_to: none
