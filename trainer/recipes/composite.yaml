# Baseline: format + answer + step F1, added up.
extends: cpr.yaml
reward: composite
trainer:
  output_dir: outputs/composite
