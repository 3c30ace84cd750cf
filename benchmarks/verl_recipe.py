"""Put verl's recipe through verl's own config loader and reward manager, on the CPU. Run it with verl's Python."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import datasets
import hydra
import numpy as np
import torch
from transformers import AutoTokenizer
from verl import DataProto
from verl.trainer.ppo.reward import load_reward_manager
from verl.trainer.ppo.utils import need_critic, need_reference_policy
from verl.utils.config import validate_config

from crystal_bench.prompt import format_reply

RECIPE = Path(__file__).parents[1] / "integrations" / "verl" / "train.sh"
# It only carries the replies to the reward, so any that keeps text whole will do.
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def settings_of(recipe: Path, *arguments: str) -> list[str]:
    """Run the recipe with a `python` that prints what follows `-m MODULE`."""
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder) / "python"
        python.write_text('#!/bin/sh\nshift 2\nprintf "%s\\n" "$@"\n')
        python.chmod(0o755)
        environment = os.environ | {"PATH": folder + os.pathsep + os.environ["PATH"]}
        return subprocess.check_output([recipe, *arguments], env=environment, text=True).splitlines()


def reward(manager, row: dict, reply: str) -> dict[str, float]:
    ids = torch.tensor([manager.tokenizer.encode(reply)])
    columns = {name: np.array([row[name]], dtype=object) for name in ("data_source", "reward_model", "extra_info")}
    data = DataProto.from_dict({"responses": ids, "attention_mask": torch.ones_like(ids)}, columns)
    return manager.loop.run_until_complete(manager.run_single(data))["reward_extra_info"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a folder from `crystal dataset export --for verl`")
    parser.add_argument("settings", nargs="*", help="further settings for the recipe")
    given = parser.parse_args()
    with hydra.initialize_config_module("verl.trainer.config", version_base=None):
        config = hydra.compose("ppo_trainer", settings_of(RECIPE, given.data, *given.settings))
    validate_config(config, need_reference_policy(config), need_critic(config))
    assert config.trainer.save_freq > 0 and config.trainer.test_freq > 0 and config.data.filter_overlong_prompts

    manager = load_reward_manager(config, AutoTokenizer.from_pretrained(TOKENIZER))
    for row in datasets.load_dataset("parquet", data_files=config.data.val_files)["train"].take(4):
        steps, answer = row["extra_info"]["reference_steps"], row["reward_model"]["ground_truth"][0]
        replies = (format_reply(steps, answer), format_reply(steps[:1], answer), "I cannot tell.")
        whole, short, none = (reward(manager, row, reply)["score"] for reply in replies)
        print(f"{row['extra_info']['id']}: whole chain {whole:.3f}, first step {short:.3f}, no answer {none:.3f}")
        assert whole >= short > none


if __name__ == "__main__":
    main()
