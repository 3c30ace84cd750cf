extends: cpr-curriculum-qwen2.5-vl-3b.yaml
model: OpenGVLab/InternVL3_5-4B-HF
# InternVL has no pixel limit. The authors give it up to 12 tiles of 448 × 448 pixels.
processor: {min_pixels: null, max_pixels: null, max_patches: 12}
trainer:
  output_dir: outputs/cpr-curriculum-internvl3.5-4b
