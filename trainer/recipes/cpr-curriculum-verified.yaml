# CPR on Verified F1, which does not pay for wrong facts or for a copy of the question.
extends: cpr-curriculum-qwen2.5-vl-3b.yaml
reward_options:
  steps: verified
trainer:
  output_dir: outputs/cpr-curriculum-verified
