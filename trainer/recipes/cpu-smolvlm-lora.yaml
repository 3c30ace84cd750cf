# Two steps, one in each phase, on a real vision model that a CPU can carry.
extends: cpu-smoke.yaml
model: HuggingFaceTB/SmolVLM-256M-Instruct
processor: {do_image_splitting: false}
lora:
  r: 8
  target_modules: .*text_model.*\.(q_proj|v_proj)
data:
  validation_rows: 0
curriculum:
  phase1_steps: 1
  phase2_steps: 1
trainer:
  output_dir: outputs/cpu-smolvlm-lora
  model_init_kwargs: {dtype: float32}
  per_device_train_batch_size: 4
  max_completion_length: 32
  temperature: 1.0
