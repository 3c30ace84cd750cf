"""Key a trainer's learning rate on its step."""

from collections.abc import Callable
from typing import Any

from transformers import TrainerCallback

from crystal_bench.errors import InputError


class LearningRateByStep(TrainerCallback):  # type: ignore[misc]
    """It reshapes the trainer's own scheduler, so checkpoints and logs carry the true rate."""

    def __init__(self, rate_at: Callable[[int], float]) -> None:
        self._rate_at = rate_at

    def on_train_begin(self, args: Any, state: Any, control: Any, lr_scheduler: Any = None, **_: Any) -> None:
        # Accelerate and DeepSpeed wrap the scheduler.
        scheduler = getattr(lr_scheduler, "scheduler", lr_scheduler)
        if not hasattr(scheduler, "lr_lambdas"):
            raise InputError(
                "The curriculum sets the learning rate. Remove the scheduler from the DeepSpeed config or the trainer."
            )
        warmup = args.get_warmup_steps(args.max_steps)

        def factor(step: int) -> float:
            return (step / warmup if step < warmup else 1.0) * self._rate_at(step) / self._rate_at(0)

        scheduler.lr_lambdas = [factor] * len(scheduler.lr_lambdas)
