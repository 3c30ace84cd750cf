# CPR from the first step, for as many steps as the curriculum takes.
extends: cpr-curriculum-qwen2.5-vl-3b.yaml
curriculum: null
trainer:
  output_dir: outputs/cpr
  max_steps: 4200
  learning_rate: 3e-6
  lr_scheduler_type: constant
