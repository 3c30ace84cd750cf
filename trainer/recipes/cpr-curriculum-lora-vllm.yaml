# For one GPU: LoRA on the language model, and generation by vLLM in the same process (pip install "trl[vllm]").
extends: cpr-curriculum-qwen2.5-vl-3b.yaml
lora:
  r: 16
  lora_alpha: 32
  target_modules: [q_proj, k_proj, v_proj, o_proj]
curriculum:
  phase1_lr: 1e-5
  phase2_lr: 2e-5
trainer:
  output_dir: outputs/cpr-curriculum-lora-vllm
  gradient_accumulation_steps: 8
  use_vllm: true
  vllm_mode: colocate
