extends: cpr-curriculum-qwen2.5-vl-3b.yaml
model: OpenGVLab/InternVL3_5-4B-HF
# InternVL counts tiles of 448 × 448 pixels: three make the paper's 602,112.
processor: {min_pixels: null, max_pixels: null, max_patches: 3}
trainer:
  output_dir: outputs/cpr-curriculum-internvl3.5-4b
