# Baseline: format + answer.
extends: cpr.yaml
reward: answer-only
trainer:
  output_dir: outputs/answer-only
