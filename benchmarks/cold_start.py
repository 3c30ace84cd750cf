"""Whether a short supervised warm start lifts a small vision model's format reward off 0 in the curriculum."""

import argparse
import subprocess
import sys
from pathlib import Path

from common import print_table
from datasets import load_dataset
from peft import LoraConfig
from transformers import AutoProcessor
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from crystal_bench.training import Curriculum

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
ON_A_CPU = {"use_cpu": True, "bf16": False, "report_to": "none", "logging_steps": 1, "save_strategy": "no"}


def lora():
    return LoraConfig(r=16, lora_alpha=32, target_modules=r".*text_model.*\.[qkvo]_proj")


def processor():
    return AutoProcessor.from_pretrained(MODEL, do_image_splitting=False, padding_side="left")


def warm_start(work, steps):
    args = SFTConfig(work / "sft", max_steps=steps, learning_rate=2e-3, per_device_train_batch_size=2, **ON_A_CPU)
    args.gradient_checkpointing = args.activation_checkpointing = False
    rows = load_dataset(str(work / "rows"))["train"]
    trainer = SFTTrainer(MODEL, args, train_dataset=rows, processing_class=processor(), peft_config=lora())
    trainer.train()
    trainer.model.merge_and_unload().save_pretrained(work / "warm")
    return str(work / "warm")


def format_rewards(model, work):
    sizes = {"num_generations": 4, "per_device_train_batch_size": 4, "max_completion_length": 160}
    args = GRPOConfig(work / "grpo", activation_checkpointing=False, temperature=0.7, **sizes, **ON_A_CPU)
    parts = Curriculum(1, 1).trainer_arguments(load_dataset(str(work / "crystal"))["test"], args)
    trainer = GRPOTrainer(model, processing_class=processor(), peft_config=lora(), **parts)
    trainer.train()
    return [entry[key] for entry in trainer.state.log_history if (key := "rewards/format_reward/mean") in entry]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="an empty folder")
    parser.add_argument("--steps", type=int, default=30)
    arguments = parser.parse_args()
    work, crystal = arguments.work, Path(sys.executable).with_name("crystal")
    subprocess.run([crystal, "setup", "--sample", "--out", work / "crystal"], check=True)
    export = ["dataset", "export", work / "crystal", "--for", "sft", "--validation-rows", "0", "--out", work / "rows"]
    subprocess.run([crystal, *export], check=True)
    starts = {"warm": warm_start(work, arguments.steps), "cold": MODEL}
    rows = [[name, *format_rewards(model, work)] for name, model in starts.items()]
    print_table(["Start", "Format reward in phase 1", "In phase 2"], rows)


if __name__ == "__main__":
    main()
