"""CPR-Curriculum as one run of a stock trainer."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.scoring.inputs.questions import reference_steps
from crystal_bench.training.rewards import AnswerReward, CPRReward, FormatReward
from crystal_bench.training.rows import with_prompts

logger = logging.getLogger(__name__)

_PAPER_RATES = 3e-6, 5e-6


@dataclass(frozen=True)
class Curriculum:
    """Phase 1 rewards format and answer. Phase 2 adds CPR, and moves from short reference chains to long ones.

    Rows, rewards and learning rate all follow from the optimiser step, so a resumed run repeats an unbroken one.

    Args:
        phase1_steps, phase2_steps: optimiser steps in each phase.
        phase1_lr, phase2_lr: each phase's constant learning rate. Left out, it is the `learning_rate` that you gave
            the trainer's config, or else the paper's 3e-6 and 5e-6.
        ramp_steps: CPR's step weight rises linearly to its full value over this many steps of phase 2.
        reward: phase 2's CPR reward. Its `columns` also serve the answer reward and the order of the rows.
        format_reward: your own, or None for no format reward. The default pays for the JSON object of our prompt.

    Example:
        trainer = GRPOTrainer(model=model, **Curriculum().trainer_arguments(dataset, GRPOConfig("outputs")))
    """

    phase1_steps: int = 1_400
    phase2_steps: int = 2_800
    phase1_lr: float | None = None
    phase2_lr: float | None = None
    ramp_steps: int = 0
    reward: CPRReward = field(default_factory=CPRReward)
    format_reward: Callable[..., Any] | None = field(default_factory=FormatReward)

    def __post_init__(self) -> None:
        if self.phase1_steps < 0 or self.phase2_steps < 1 or not 0 <= self.ramp_steps <= self.phase2_steps:
            raise InputError("phase1_steps must be 0 or more, phase2_steps 1 or more, and ramp_steps within phase 2.")
        if not all(rate is None or rate > 0 for rate in (self.phase1_lr, self.phase2_lr)):
            raise InputError("phase1_lr and phase2_lr must be above 0.")

    def trainer_arguments(
        self, dataset: Any, args: Any, *, reward_funcs: Any = (), callbacks: Sequence[Any] = ()
    ) -> dict[str, Any]:
        """Return `args`, `train_dataset`, `reward_funcs` and `callbacks` for GRPOTrainer or RLOOTrainer.

        It sets `max_steps`, `learning_rate`, `lr_scheduler_type` and `shuffle_dataset` on `args`, and says so.
        Your own `reward_funcs` are paid in both phases, after ours, and `args.reward_weights` may weigh them alone.
        """
        from crystal_bench.training.learning_rate import LearningRateByStep

        total = self.phase1_steps + self.phase2_steps
        if args.max_steps not in (-1, total):
            raise InputError(
                f"max_steps is {args.max_steps}, and the curriculum has {total} steps. Leave max_steps out."
            )
        mapping = {field: self.reward._columns.names[field][0] for field in self.reward._columns.named_by_user}
        dataset = with_prompts(dataset, columns=mapping)
        ours = [*filter(None, [self.format_reward]), AnswerReward(columns=mapping), _PhasedCPR(self)]
        theirs = list(reward_funcs) if isinstance(reward_funcs, list | tuple) else [reward_funcs]
        schedule = dataset.select(self._row_order(dataset, args))
        first_rate, second_rate = self._learning_rates(args)
        logger.warning(
            "The curriculum trains for %d steps at a constant learning rate of %g, and then for %d at %g, in its own "
            "order of rows. That replaces learning_rate=%g, lr_scheduler_type=%s, num_train_epochs=%g and "
            "shuffle_dataset=%s. Warm-up is kept.",
            *(self.phase1_steps, first_rate, self.phase2_steps, second_rate, args.learning_rate),
            *(getattr(args.lr_scheduler_type, "value", args.lr_scheduler_type), args.num_train_epochs),
            args.shuffle_dataset,
        )

        def rate_at(step: int) -> float:
            return first_rate if step < self.phase1_steps else second_rate

        args.max_steps, args.shuffle_dataset = total, False
        args.learning_rate, args.lr_scheduler_type = rate_at(0), "constant_with_warmup"
        if args.reward_weights and len(args.reward_weights) == len(theirs):
            args.reward_weights = [*[1.0] * len(ours), *args.reward_weights]
        return {
            "args": args,
            "train_dataset": schedule,
            "reward_funcs": [*ours, *theirs],
            "callbacks": [LearningRateByStep(rate_at), *callbacks],
        }

    def _learning_rates(self, args: Any) -> tuple[float, float]:
        # A config that went through here before holds our own rate, which is not the user's choice.
        is_ours = not args.shuffle_dataset and args.learning_rate == _PAPER_RATES[0]
        is_chosen = args.learning_rate != type(args).learning_rate and not is_ours
        first, second = (args.learning_rate,) * 2 if is_chosen else _PAPER_RATES
        return self.phase1_lr or first, self.phase2_lr or second

    def _row_order(self, dataset: Any, args: Any) -> list[int]:
        """Lay the whole run out as one epoch. Phase 2 sorts its draw, so every row is as likely as in phase 1."""
        column = self.reward._columns.find(dataset.column_names).get("reference_steps")
        if not column or not len(dataset):
            raise InputError(
                "The curriculum needs rows with a 'reference_steps' column. "
                "Name yours with reward=CPRReward(columns={'reference_steps': NAME})."
            )
        batches_in_a_generation = args.steps_per_generation * args.num_iterations
        first, second = (
            steps * args.gradient_accumulation_steps / batches_in_a_generation
            for steps in (self.phase1_steps, self.phase2_steps)
        )
        if not first.is_integer():
            raise InputError(
                f"Phase 1 would end inside a generation. Make phase1_steps × gradient_accumulation_steps a multiple of "
                f"steps_per_generation × num_iterations, which is {batches_in_a_generation}."
            )
        rows_in_a_generation = args.generation_batch_size // args.num_generations
        random = Random(args.seed if args.data_seed is None else args.data_seed)
        early, late = (
            _draw(len(dataset), math.ceil(count) * rows_in_a_generation, random) for count in (first, second)
        )
        lengths = [len(reference_steps(steps)) for steps in dataset.select_columns(column)[column][:]]
        return early + sorted(late, key=lengths.__getitem__)


class _PhasedCPR:
    """A trainer's reward weights are fixed at its start, so the reward itself follows the phase."""

    __name__ = "cpr_reward"

    def __init__(self, curriculum: Curriculum) -> None:
        self._curriculum = curriculum

    def __call__(self, completions: Sequence[Any], trainer_state: Any, **columns: Any) -> Sequence[float | None]:
        curriculum = self._curriculum
        step_in_phase = trainer_state.global_step - curriculum.phase1_steps + 1
        if log_metric := columns.get("log_metric"):
            log_metric("curriculum/phase", 2 if step_in_phase > 0 else 1)
        if step_in_phase <= 0:
            blank = [[value] * len(completions) for value in (None, "steps are not paid in phase 1", "")]
            curriculum.reward._step_scores.log(columns, "cpr", *blank)
            return [0.0] * len(completions)
        step_scale = min(1.0, step_in_phase / max(1, curriculum.ramp_steps))
        return [reward for reward, _ in curriculum.reward._with_f1(completions, columns, step_scale)]


def _draw(size: int, count: int, random: Random) -> list[int]:
    """Draw whole shuffled passes, so that no row comes twice before every row has come once."""
    return [row for _ in range(math.ceil(count / size)) for row in random.sample(range(size), size)][:count]
