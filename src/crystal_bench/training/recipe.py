"""A training recipe: the YAML file, and the TRL and PEFT objects that it stands for."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from crystal_bench.datasets.config_file import Settings
from crystal_bench.errors import InputError
from crystal_bench.running.judging.step_judge import StepJudge
from crystal_bench.training.curriculum import Curriculum
from crystal_bench.training.rewards import AnswerReward, CPRReward, FormatReward, StepReward

_SET_BY_CURRICULUM = {"learning_rate", "lr_scheduler_type", "max_steps", "num_train_epochs", "shuffle_dataset"}


class Data(Settings):
    source: str | None = None
    split: str = "train"
    sample_rows: int | None = Field(default=None, ge=1)
    validation_rows: int = Field(default=256, ge=0)


class Recipe(Settings):
    model: str
    processor: dict[str, Any] = Field(default_factory=dict)
    data: Data = Data()
    reward: Literal["cpr", "composite", "answer-only"] = "cpr"
    reward_options: dict[str, Any] = Field(default_factory=dict)
    curriculum: dict[str, Any] | None = None
    lora: dict[str, Any] | None = None
    algorithm: Literal["grpo", "rloo"] = "grpo"
    trainer: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.curriculum is not None and self.reward != "cpr":
            raise ValueError("a curriculum needs reward: cpr")
        if self.curriculum is not None and (both := sorted(_SET_BY_CURRICULUM & self.trainer.keys())):
            raise ValueError(f"the curriculum sets {both}, so leave them out of trainer")
        if self.reward == "answer-only" and self.reward_options:
            raise ValueError("answer-only takes no reward_options")
        if self.data.source and self.data.sample_rows:
            raise ValueError("give data.source or data.sample_rows, not both")
        return self

    def trainer_config(self, output: Path | None) -> Any:
        import trl

        settings = self.trainer | ({"output_dir": str(output)} if output else {})
        if not settings.get("output_dir"):
            raise InputError("The recipe has no trainer.output_dir. Add one, or pass --output-dir.")
        if self.data.validation_rows:
            # Every checkpoint is validated, with one completion for each row.
            validation = {
                "eval_strategy": settings.get("save_strategy", "steps"),
                "eval_steps": settings.get("save_steps", 500),
            }
            settings = validation | {"num_generations_eval": 1} | settings
        return _built("trainer", trl.GRPOConfig if self.algorithm == "grpo" else trl.RLOOConfig, settings)

    def lora_config(self) -> Any:
        from peft import LoraConfig

        return None if self.lora is None else _built("lora", LoraConfig, {"task_type": "CAUSAL_LM"} | self.lora)

    def rewards(self) -> list[Any]:
        third = {"cpr": CPRReward, "composite": StepReward}.get(self.reward)
        options = dict(self.reward_options)
        if options.get("step_judge"):
            options["step_judge"] = _built("step_judge", StepJudge, options["step_judge"])
        return [FormatReward(), AnswerReward(), *([_built("reward_options", third, options)] if third else [])]

    def schedule(self) -> Curriculum | None:
        if self.curriculum is None:
            return None
        curriculum: Curriculum = _built("curriculum", Curriculum, self.curriculum | {"reward": self.rewards()[-1]})
        return curriculum


def _built(section: str, kind: Any, settings: dict[str, Any]) -> Any:
    try:
        return kind(**settings)
    except (TypeError, ValueError) as error:
        raise InputError(f"The recipe's {section} section is not accepted: {error}") from error
