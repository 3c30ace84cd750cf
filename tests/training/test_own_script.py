"""A stock TRL script, with its own dataset, column names and format reward."""

import re

import datasets
import pytest
import trl
from support.commands import ROOT

from crystal_bench.errors import InputError
from crystal_bench.prompt import format_reply
from crystal_bench.training import AnswerReward, CPRReward, Curriculum, StepReward, with_prompts

STEPS = ["Ann has 3 pears.", "She buys 4 more.", "She has 3 + 4 = 7 pears."]
COLUMNS = {"answer": "solution", "reference_steps": "answer", "question": "prompt"}
ON_A_CPU = {"use_cpu": True, "bf16": False, "activation_checkpointing": False, "report_to": "none", "logging_steps": 1}


def test_the_documented_lines_add_cpr_and_the_curriculum(tiny_model, tmp_path):
    def think_format(completions, **_):
        return [0.25] * len(completions)

    row = {"prompt": [{"role": "user", "content": "How many pears?"}], "solution": "7", "rationale": "\n".join(STEPS)}
    sizes = {"num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 16}
    names = {
        "GRPOTrainer": trl.GRPOTrainer,
        "model": str(tiny_model(vision=False)),
        "args": trl.GRPOConfig(str(tmp_path), max_steps=1, **sizes, **ON_A_CPU),
        "dataset": datasets.Dataset.from_list([row] * 4),
        "think_format": think_format,
    }
    page = (ROOT / "docs" / "training.md").read_text()
    (lines,) = re.findall(r"```diff\n(.*?)```", page, re.DOTALL)
    exec("\n".join(line[1:] for line in lines.splitlines() if not line.startswith("-")), names)
    logged = names["trainer"].state.log_history[0]
    assert {f"cpr/{name}" for name in ("false_steps", "unchecked_steps", "unscored", "timeouts", "seconds")} <= {
        *logged
    }

    names |= {
        "Curriculum": Curriculum,
        "args": trl.GRPOConfig(str(tmp_path), log_completions=True, **sizes, **ON_A_CPU),
    }
    (lines,) = re.findall(r"```py\n(curriculum = .*?)```", page, re.DOTALL)
    exec(re.sub(r"_steps=\d+", "_steps=1", lines) + "trainer.train()", names)
    history = names["trainer"].state.log_history[:2]
    assert [(entry["curriculum/phase"], entry["rewards/think_format/mean"]) for entry in history] == [
        (1, 0.25),
        (2, 0.25),
    ]
    table = datasets.Dataset.from_parquet(str(max(tmp_path.glob("completions/*.parquet"))))
    assert {"cpr/verified/step_score", "cpr/verified/diagnosis", "cpr/verified/first_error"} <= set(table.column_names)


def test_columns_are_mapped_and_the_table_shows_what_is_paid_for():
    table, prompt = {}, [{"role": "user", "content": "Ann has 3 pears and buys 4. How many has she?"}]
    completions = [format_reply(STEPS, "7"), format_reply(["She has 3 + 4 = 8 pears."], "7")]
    batch = {"solution": ["7"] * 2, "answer": [STEPS] * 2, "prompts": [prompt] * 2, "log_extra": table.__setitem__}
    assert CPRReward(steps="verified", columns=COLUMNS)(completions, **batch) == [1, 0.65]
    assert AnswerReward(columns=COLUMNS)(completions, **batch) == [1, 1]
    assert table["cpr/verified/diagnosis"] == ["sound", "lucky guess"]
    assert table["cpr/verified/first_error"][1].startswith("step 1: 3 + 4")
    with pytest.raises(InputError, match="'label'"):
        AnswerReward(columns={"answer": "label"})(completions, **batch)
    with pytest.raises(InputError, match="'solution=answer' must be FIELD=COLUMN"):
        StepReward(columns={"solution": "answer"})
    prompted = with_prompts(datasets.Dataset.from_list([{"problem": "Why?"}]), columns={"question": "problem"})
    assert prompted[0]["prompt"][0]["content"].startswith("Why?")


def test_an_export_for_sft_trains_a_vision_model_on_replies_that_earn_the_full_reward(crystal, tiny_model):
    crystal("setup", "--sample", "--rows", 4)
    assert crystal("dataset", "export", "crystal", "--for", "sft", "--out", "rows", "--validation-rows", 0).code == 0
    rows, source = datasets.load_dataset("rows")["train"], datasets.load_dataset("crystal")["train"]
    assert CPRReward()(list(rows["completion"]), **source[:]) == [1] * 4
    args = trl.SFTConfig("warm", max_steps=1, max_length=None, **ON_A_CPU)
    assert trl.SFTTrainer(str(tiny_model(vision=True)), args, train_dataset=rows).train().training_loss > 0
