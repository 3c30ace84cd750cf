"""Train from a recipe. The same command resumes from the last whole checkpoint."""

import gc
import json
import logging
from pathlib import Path
from typing import Any

import torch
import transformers
import trl

from crystal_bench.errors import InputError, some_of, unloadable
from crystal_bench.files import write_header
from crystal_bench.scoring.inputs.rows import is_picture_column
from crystal_bench.training.recipe import Recipe
from crystal_bench.training.recipe_data import ValidationScores, training_and_validation
from crystal_bench.training.reward_check import check_reward
from crystal_bench.training.rows import check_split
from crystal_bench.training.tiny import TINY_MODELS, write_sample_model

logger = logging.getLogger(__name__)

RECIPE_FORMAT = 1

_PIXEL_LIMITS = ("min_pixels", "max_pixels")
# These decide how a run uses memory, so they may change when it resumes.
_MEMORY_SETTINGS = (
    "activation_checkpointing",
    "gradient_checkpointing",
    "model_init_kwargs",
    "vllm_gpu_memory_utilization",
    "vllm_max_model_length",
)


def train(recipe: Recipe, output: Path | None = None, allow_test_split: bool = False) -> Path:
    check_split(recipe.data.split, allow_test_split)
    args, curriculum, lora = recipe.trainer_config(output), recipe.schedule(), recipe.lora_config()
    if lora is None:
        _keep_weights_in_float32(args)
    if args.use_vllm and (unseen := [name for name in _processor_options(recipe) if name not in _PIXEL_LIMITS]):
        logger.warning("vLLM never learns of the processor's %s, so it may see other inputs.", some_of(unseen))
    output = Path(args.output_dir)
    checkpoint = _last_checkpoint(output)
    with args.main_process_first(local=args.save_on_each_node):
        _record_recipe(recipe, args, resuming=checkpoint is not None)
        training, validation = training_and_validation(recipe.data, output, recipe.processor.get("max_pixels"))
        model = recipe.model
        if model in TINY_MODELS:
            model = str(write_sample_model(output / "initial-model", vision=TINY_MODELS[model]))
        processor = _processor(model, recipe)
    pictures = list(filter(is_picture_column, training.column_names))
    if isinstance(processor, transformers.PreTrainedTokenizerBase) and pictures:
        logger.warning("%s reads no images, so it trains on the questions' text alone.", recipe.model)
        training, validation = (
            rows and rows.with_format(None).remove_columns(pictures) for rows in (training, validation)
        )
    if curriculum:
        parts = curriculum.trainer_arguments(training, args)
    else:
        parts = {"args": args, "train_dataset": training, "reward_funcs": recipe.rewards()}
    if not checkpoint and args.process_index == 0:
        check_reward(curriculum.reward if curriculum else parts["reward_funcs"][-1], training)
    if validation:
        parts["reward_funcs"].append(ValidationScores("cpu" if args.use_cpu else None))
        args.reward_weights = args.reward_weights and [*args.reward_weights, 0.0]
    kind = trl.GRPOTrainer if recipe.algorithm == "grpo" else trl.RLOOTrainer
    # The trainer seeds only after it has drawn LoRA's first weights.
    transformers.set_seed(args.seed)
    trainer = kind(model=model, processing_class=processor, eval_dataset=validation, peft_config=lora, **parts)
    if checkpoint:
        logger.warning("Resuming from %s.", checkpoint)
    if not checkpoint or not _is_finished(checkpoint) or not (output / "trainer_state.json").exists():
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        trainer.save_model()
        trainer.save_state()
    return output


def close_process_group() -> None:
    """A process that exits with its group open can abort, and the launcher then kills the one that saves."""
    if torch.distributed.is_initialized():
        # The trainer must be freed first: as the group's last owner, it can deadlock with the group's threads.
        gc.collect()
        torch.distributed.destroy_process_group()


def _keep_weights_in_float32(args: Any) -> None:
    """DeepSpeed and FSDP hold a float32 copy. Without one, an update smaller than a weight's last bit is lost."""
    options = args.model_init_kwargs or {}
    narrow = [name for name in ("dtype", "torch_dtype") if options.get(name, "float32") != "float32"]
    if narrow and args.distributed_state.distributed_type not in ("DEEPSPEED", "FSDP"):
        logger.warning("The weights load in float32, not %s, which would round most updates away.", options[narrow[0]])
        args.model_init_kwargs = options | dict.fromkeys(narrow, "float32")


def _processor_options(recipe: Recipe) -> dict[str, Any]:
    """A null takes back an option that came from the extended recipe."""
    return {name: value for name, value in recipe.processor.items() if value is not None}


def _processor(model: str, recipe: Recipe) -> Any:
    try:
        return transformers.AutoProcessor.from_pretrained(
            model, **({"padding_side": "left"} | _processor_options(recipe))
        )
    except (OSError, ImportError) as error:
        raise unloadable(model, error) from error


def _last_checkpoint(output: Path) -> Path | None:
    """The trainer writes its state last, so a checkpoint without one was cut short."""
    whole = [state.parent for state in output.glob("checkpoint-*/trainer_state.json") if state.stat().st_size]
    return max(whole, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)


def _is_finished(checkpoint: Path) -> bool:
    state = json.loads((checkpoint / "trainer_state.json").read_text())
    return bool(state["global_step"] >= state["max_steps"])


def _record_recipe(recipe: Recipe, args: Any, resuming: bool) -> None:
    """The number of processes is part of it, because it decides which rows each step sees."""
    path = Path(args.output_dir) / "recipe.json"
    settings = recipe.model_dump(mode="json", exclude={"trainer": {"output_dir", "hub_token"}})
    current = {"format": RECIPE_FORMAT, "processes": args.world_size, **settings}
    if resuming:
        stored = json.loads(path.read_text()) if path.exists() else {}
        if changed := [key for key in current if _binding(stored.get(key)) != _binding(current[key])]:
            raise InputError(f"{path.parent} holds a run with other {some_of(changed)}. Pick another --output-dir.")
    elif args.should_save:
        write_header(path, current)


def _binding(section: Any) -> Any:
    if not isinstance(section, dict):
        return section
    return {name: value for name, value in section.items() if name not in _MEMORY_SETTINGS}
