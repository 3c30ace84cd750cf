# For one GPU of 40 GB: LoRA on the language model, and generation by vLLM in the same process (pip install "trl[vllm]").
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
  # Only the adapters train, and PEFT keeps those in float32.
  model_init_kwargs: {dtype: bfloat16}
  use_vllm: true
  vllm_mode: colocate
  # The model's own 128,000 tokens would not fit. A picture takes up to 768.
  vllm_max_model_length: 4096
  # vLLM's copy of the weights alone is 7.5 GB. This share suits a card of 40 GB or more.
  vllm_gpu_memory_utilization: 0.4
