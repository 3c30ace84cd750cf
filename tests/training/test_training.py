import json
import shutil
import warnings
from types import SimpleNamespace

import datasets
import pytest
import torch
import transformers
import trl
from PIL import Image
from safetensors.torch import load_file
from support.commands import BIN, ROOT, run_process
from support.servers import free_port

from crystal_bench.datasets.config_file import read_settings
from crystal_bench.datasets.sample import sample_rows
from crystal_bench.prompt import format_reply
from crystal_bench.training import AnswerReward, CPRReward, Curriculum, with_prompts
from crystal_bench.training.recipe import Recipe

RECIPES = ROOT / "trainer" / "recipes"
SMOKE = RECIPES / "cpu-smoke.yaml"
ROWS = datasets.Dataset.from_list(list(sample_rows(12)))


def config(folder, kind=trl.GRPOConfig, **changes):
    settings = {
        "use_cpu": True,
        "bf16": False,
        "activation_checkpointing": False,
        "report_to": "none",
        "logging_steps": 1,
    }
    sizes = {"num_generations": 4, "per_device_train_batch_size": 8, "max_completion_length": 48, "save_steps": 1}
    return kind(str(folder), **(settings | sizes | changes))


def history(folder, key):
    entries = json.loads((folder / "trainer_state.json").read_text())["log_history"]
    return [entry[key] for entry in entries if key in entry]


def same_weights(one, other):
    first, second = (load_file(folder / "model.safetensors") for folder in (one, other))
    return all(torch.equal(first[name], second[name]) for name in first)


def stopped_copy(run, step, folder):
    """What a run leaves if it is killed while it writes the checkpoint after `step`."""
    shutil.copytree(run / f"checkpoint-{step}", folder / f"checkpoint-{step}")
    (folder / f"checkpoint-{step + 1}").mkdir()
    shutil.copy(run / "recipe.json", folder)
    return folder


@pytest.mark.parametrize(("trainer", "kind"), [(trl.GRPOTrainer, trl.GRPOConfig), (trl.RLOOTrainer, trl.RLOOConfig)])
def test_a_stock_trainer_crosses_the_phases_and_resumes_in_either(tiny_model, tmp_path, trainer, kind):
    model = str(tiny_model(vision=False))

    def run(name, checkpoint=None):
        seen = []

        def plain_cpr(completions, id, answer, reference_steps, question, choices, **_):
            seen.append(id[::4])
            columns = {"answer": answer, "reference_steps": reference_steps, "question": question, "choices": choices}
            return CPRReward(steps="overlap")(completions, **columns)

        curriculum = Curriculum(2, 3, 1e-4, 3e-4, reward=CPRReward(steps="overlap"))
        parts = curriculum.trainer_arguments(ROWS, config(tmp_path / name, kind, temperature=0.7))
        parts["reward_funcs"].append(plain_cpr)
        stock = trainer(model=model, processing_class=transformers.AutoTokenizer.from_pretrained(model), **parts)
        stock.train(resume_from_checkpoint=checkpoint and str(tmp_path / "whole" / checkpoint))
        return seen, tmp_path / name / "checkpoint-5"

    rows, whole = run("whole")
    assert history(whole, "learning_rate") == pytest.approx([1e-4] * 2 + [3e-4] * 3)
    # What the tiny model samples differs between processors, so its rewards are set beside an unphased one.
    plain = history(whole, "rewards/plain_cpr/mean")
    assert history(whole, "rewards/cpr_reward/mean") == pytest.approx([0, 0, *plain[2:]])
    assert any(plain[:2]) and any(plain[2:])
    lengths = [len(ROWS[int(row)]["reference_steps"]) for step in rows[2:] for row in step]
    assert lengths == sorted(lengths) != lengths[::-1]
    assert not same_weights(whole, tmp_path / "whole" / "checkpoint-3")
    for step in (1, 3):
        later_rows, resumed = run(f"from-{step}", f"checkpoint-{step}")
        assert later_rows == rows[step:]
        assert history(resumed, "learning_rate") == history(whole, "learning_rate")
        assert same_weights(resumed, whole)


def test_the_ramp_scales_the_step_weight_only(tmp_path):
    curriculum = Curriculum(2, 6, ramp_steps=4, reward=CPRReward(steps="overlap"))
    cpr = curriculum.trainer_arguments(ROWS, config(tmp_path))["reward_funcs"][-1]
    row = {"completions": [format_reply(["It is red."], "A")], "answer": ["A"], "reference_steps": [["It is red."]]}
    earned = [cpr(trainer_state=SimpleNamespace(global_step=step), **row)[0] for step in (1, 2, 3, 5, 7)]
    assert earned == pytest.approx([0, 0.65 + 0.35 / 4, 0.65 + 0.35 / 2, 1, 1])


def test_the_schedule_follows_accumulation_and_reuse(tmp_path):
    reusing = config(tmp_path, gradient_accumulation_steps=3, num_iterations=2)
    assert len(Curriculum(4, 6).trainer_arguments(ROWS, reusing)["train_dataset"]) == 5 * 6
    with pytest.raises(ValueError, match="inside a generation"):
        Curriculum(3, 7).trainer_arguments(ROWS, reusing)


def test_rows_with_and_without_images_are_refused():
    rows = list(sample_rows(2, images=True))
    with pytest.raises(ValueError, match="1 of 2 rows have no image"):
        with_prompts(datasets.Dataset.from_list([rows[0], rows[1] | {"image": None}]))


def test_the_smoke_recipe_trains_a_vision_model_validates_and_resumes(crystal, tiny_model, tmp_path):
    command = ("train", SMOKE, "--set", f"model={tiny_model(vision=True)}", "--output-dir")
    whole = tmp_path / "whole"
    assert crystal(*command, whole).code == 0
    assert history(whole, "curriculum/phase") == [1] * 4 + [2] * 4
    assert max(history(whole, "grad_norm")) > 0
    assert len(history(whole, "eval_match_f1")) == 2
    resumed = stopped_copy(whole, 4, tmp_path / "resumed")
    assert crystal(*command, resumed).code == 0
    assert same_weights(resumed, whole)
    assert not same_weights(whole, whole / "checkpoint-4")
    assert "a run with other 'trainer'" in crystal(*command, resumed, "--set", "trainer.seed=1").err


def test_two_processes_under_torchrun_resume_in_either_phase(tiny_model, tmp_path):
    settings = [f"model={tiny_model(vision=False)}", "reward_options.steps=overlap", "data.validation_rows=0"]
    settings += ["curriculum.phase1_steps=2", "curriculum.phase2_steps=2", "trainer.save_steps=1"]

    def run(folder):
        launcher = (BIN / "torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}")
        changes = [f"--set={setting}" for setting in settings]
        script = ROOT / "tests" / "support" / "train_and_exit.py"
        outcome = run_process(*launcher, script, SMOKE, "--output-dir", folder, *changes, GLOO_SOCKET_IFNAME="lo")
        assert outcome.code == 0, outcome.err[-3000:]
        return folder

    whole = run(tmp_path / "whole")
    assert json.loads((whole / "recipe.json").read_text())["processes"] == 2
    for step in (1, 3):
        resumed = run(stopped_copy(whole, step, tmp_path / f"from-{step}"))
        assert history(resumed, "reward") == history(whole, "reward")
        assert same_weights(resumed, whole)
        assert not same_weights(whole, whole / f"checkpoint-{step}")


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_recipe_loads_into_trls_classes(path, tmp_path):
    recipe = read_settings(path, Recipe, ["trainer.use_cpu=true"])
    with warnings.catch_warnings(action="error", category=FutureWarning):
        args = recipe.trainer_config(tmp_path)
    assert recipe.lora or (args.model_init_kwargs or {}).get("dtype", "float32") == "float32"
    assert isinstance(args, trl.GRPOConfig)
    assert recipe.data.split == "train"
    assert len(recipe.rewards()) == (2 if recipe.reward == "answer-only" else 3)
    assert (recipe.lora_config() is not None) == ("lora" in path.stem)
    if schedule := recipe.schedule():
        args = schedule.trainer_arguments(ROWS, args)["args"]
    assert args.max_steps > 0
    assert 0 < args.learning_rate < 1e-3


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.split=test", "--allow-test-split"),
        ("rewrd=cpr", "rewrd: Extra inputs"),
        ("trainer.learning_rate=1e-3", "the curriculum sets"),
        ("trainer.betta=1", "betta"),
        ("data.sample_rows=null", "crystal setup"),
    ],
)
def test_a_bad_recipe_exits_2(crystal, setting, message):
    outcome = crystal("train", SMOKE, "--set", setting)
    assert outcome.code == 2
    assert message in outcome.err


def test_rewards_learn_from_a_stock_trainer_that_a_completion_was_cut_off(tiny_model, tmp_path):
    model, paid = str(tiny_model(vision=False)), {True: set(), False: set()}
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)

    def as_if_right(completions, answer, completion_ids, **columns):
        texts = [f"Answer: {gold}" for gold in answer]
        rewards = AnswerReward()(texts, answer=answer, completion_ids=completion_ids, **columns)
        for tokens, reward in zip(completion_ids, rewards, strict=True):
            paid[tokens[-1] in (tokenizer.eos_token_id, tokenizer.pad_token_id)].add(reward)
        return rewards

    settings = config(tmp_path, max_steps=1, max_completion_length=3, save_strategy="no")
    rows = with_prompts(ROWS)
    trl.GRPOTrainer(model, [as_if_right], settings, train_dataset=rows, processing_class=tokenizer).train()
    assert paid[False] == {0}
    assert paid[True] <= {1}


@pytest.mark.parametrize("dtype", [None, "bfloat16"], ids=["as shipped", "a recipe that asks for bfloat16"])
def test_the_papers_recipe_moves_the_weights_at_its_learning_rate(crystal, tiny_model, tmp_path, dtype):
    model = tiny_model(vision=False)
    settings = [f"model={model}", "processor.min_pixels=null", "processor.max_pixels=null", "data.sample_rows=12"]
    settings += ["data.validation_rows=0", "reward_options.steps=overlap", "trainer.use_cpu=true"]
    settings += ["trainer.max_steps=2", "trainer.max_completion_length=48", "trainer.temperature=0.7"]
    settings += [f"trainer.model_init_kwargs.dtype={dtype}"] if dtype else []
    outcome = crystal("train", RECIPES / "cpr.yaml", "--output-dir", tmp_path, *(f"--set={one}" for one in settings))
    assert ("load in float32" in outcome.err) == bool(dtype)
    before, after = (load_file(folder / "model.safetensors") for folder in (model, tmp_path))
    layers = [name for name in before if ".layers." in name]
    moved = torch.cat([(before[name].to(after[name].dtype) != after[name]).flatten() for name in layers])
    assert moved.float().mean() > 0.95


def test_a_run_resumes_after_its_memory_settings_change(crystal, tiny_model, tmp_path):
    settings = [f"model={tiny_model(vision=False)}", "reward_options.steps=overlap", "data.validation_rows=0"]
    settings += ["curriculum.phase1_steps=1", "curriculum.phase2_steps=1", "trainer.save_steps=1"]
    command = ("train", SMOKE, *(f"--set={one}" for one in settings), "--output-dir")
    assert crystal(*command, tmp_path / "whole").code == 0
    resumed = stopped_copy(tmp_path / "whole", 1, tmp_path / "resumed")
    stored = resumed / "recipe.json"
    stored.write_text(stored.read_text().replace("activation_checkpointing", "gradient_checkpointing"))
    assert crystal(*command, resumed).code == 0
    assert same_weights(resumed, tmp_path / "whole")


@pytest.mark.parametrize("size", [(1030, 760), (775, 776), (4000, 300), (300, 200)])
@pytest.mark.parametrize("column", ["image", "images"])
def test_vllm_and_the_trainer_get_the_same_patches(size, column):
    picture = Image.new("RGB", size)
    rows = datasets.Dataset.from_list([{"question": "?", column: picture if column == "image" else [picture]}])
    served = with_prompts(rows, max_pixels=602_112)[0][column]
    limited, unlimited = (
        transformers.Qwen2VLImageProcessorPil(min_pixels=3_136, max_pixels=most) for most in (602_112, 12_845_056)
    )
    grid = limited(served)["image_grid_thw"][0]
    assert list(grid) == list(unlimited(served)["image_grid_thw"][0])
    assert grid.prod() >= 0.9 * limited(picture)["image_grid_thw"][0].prod()
