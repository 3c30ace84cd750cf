"""The paper's rewards, as picklable, thread-safe callables for TRL.

Each takes completions as strings or message lists, and reads the dataset's own columns: `answer`, `reference_steps`,
and, if present, `other_references`, `required_checks`, `question`, `context` and `choices`. `columns` maps these
names to yours, as in {"answer": "solution"}. A row without a usable gold answer gives all its completions None.
"""

import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

from crystal_bench.scoring.cpr import ANSWER_WEIGHT, STEP_WEIGHT, WRONG_DISCOUNT, CPRWeights
from crystal_bench.scoring.encoding import Encoder
from crystal_bench.scoring.judged import StepJudging
from crystal_bench.scoring.parsing import parse_prediction
from crystal_bench.scoring.similarity import COMPOSITE_OVERLAP_THRESHOLD, CPR_OVERLAP_THRESHOLD
from crystal_bench.training.batch import batch_attempts, log_means, named_columns, to_predictions
from crystal_bench.training.step_scores import StepScores


class FormatReward:
    """1 for exactly the JSON object that the prompt asks for, with a step and an answer, and otherwise 0.

    A code fence, finished thinking before the object, and unescaped LaTeX inside it are allowed.
    """

    __name__ = "format_reward"

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float]:
        parsed = list(map(parse_prediction, to_predictions(completions, columns)))
        log_means(columns, {"format/truncated": (one.status == "truncated" for one in parsed)})
        return [float(one.well_formed) for one in parsed]


class AnswerReward:
    """1 for an exactly right final answer, and otherwise 0. The paper's 10% tolerance does not apply."""

    __name__ = "answer_reward"

    def __init__(self, *, columns: Mapping[str, str] | None = None) -> None:
        self._columns = named_columns(columns)

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        attempts = batch_attempts(completions, columns, ["answer"], self._columns)
        log_means(columns, {"answer/given": (bool(one.parsed.answer) for one in attempts)})
        log_means(columns, {"answer/timeouts": (one.rule == "timeout" for one in attempts)})
        return [None if one.exact_correct is None else float(one.exact_correct) for one in attempts]


class StepReward:
    """The step F1 alone, whatever the answer: the third term of the paper's composite baseline.

    The arguments are those of `CPRReward`, except that word overlap matches above 0.45.
    """

    __name__ = "step_reward"

    def __init__(
        self,
        steps: str = "embedding",
        *,
        threshold: float | None = None,
        encoder: str | os.PathLike[str] | Encoder | None = None,
        int8: bool = False,
        device: str | None = None,
        step_judge: StepJudging | None = None,
        verifier: str | os.PathLike[str] | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> None:
        self._columns = named_columns(columns)
        self._step_scores = StepScores(
            steps, threshold, COMPOSITE_OVERLAP_THRESHOLD, encoder, int8, device, step_judge, verifier
        )

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        start = time.perf_counter()
        attempts = batch_attempts(completions, columns, ["reference_steps"], self._columns)
        scores, steps = self._step_scores(attempts, columns, "step"), (len(one.parsed.steps) for one in attempts)
        log_means(columns, {"step/steps": steps, "step/seconds": [time.perf_counter() - start]})
        return scores


class CPRReward:
    """The Causal Process Reward: `a + s·F1` for a right answer, and `λ·s·F1` for a wrong one.

    A row without reference steps earns the answer's part alone.

    Args:
        answer_weight, step_weight, wrong_discount: a, s and λ.
        steps: what F1 is. "embedding" is Match F1, "verified" Verified F1, and "overlap" the authors' matcher.
        threshold: the similarity above which steps match: 0.35 by default, and 0.3 for "overlap".
        encoder, int8, device, verifier: as for `Scorer`.
        step_judge: a `StepJudge` with a `base_url`, for "verified". Where it fails, the group's mean F1 is paid.
        columns: the dataset's own names for our fields, as in {"answer": "solution"}.

    >>> reply = '{"reasoning_steps": ["The bar is at 12."], "answer": "12"}'
    >>> CPRReward(steps="overlap")([reply], answer=["12"], reference_steps=[["The bar is at 12."]])
    [1.0]
    """

    __name__ = "cpr_reward"

    def __init__(
        self,
        answer_weight: float = ANSWER_WEIGHT,
        step_weight: float = STEP_WEIGHT,
        wrong_discount: float = WRONG_DISCOUNT,
        steps: str = "embedding",
        *,
        threshold: float | None = None,
        encoder: str | os.PathLike[str] | Encoder | None = None,
        int8: bool = False,
        device: str | None = None,
        step_judge: StepJudging | None = None,
        verifier: str | os.PathLike[str] | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> None:
        self._columns = named_columns(columns)
        self._weights = CPRWeights(answer_weight, step_weight, wrong_discount)
        self._step_scores = StepScores(
            steps, threshold, CPR_OVERLAP_THRESHOLD, encoder, int8, device, step_judge, verifier
        )

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        return [reward for reward, _ in self._with_f1(completions, columns)]

    def _with_f1(
        self, completions: Sequence[Any], columns: Mapping[str, Any], step_scale: float = 1.0
    ) -> list[tuple[float | None, float | None]]:
        """Return each reward with its F1. `step_scale` multiplies the step weight, for the curriculum's ramp."""
        start = time.perf_counter()
        attempts = batch_attempts(completions, columns, ["answer", "reference_steps"], self._columns)
        verdicts, scores = [one.exact_correct for one in attempts], self._step_scores(attempts, columns, "cpr")
        logged: dict[str, Sequence[float | None]] = {
            "cpr/accuracy": verdicts,
            "cpr/step_f1": scores,
            "cpr/steps": [len(one.parsed.steps) for one in attempts],
            "cpr/no_gold": [verdict is None for verdict in verdicts],
            "cpr/timeouts": [one.rule == "timeout" for one in attempts],
            "cpr/seconds": [time.perf_counter() - start],
        }
        log_means(columns, logged)
        return [
            (None if correct is None else self._weights.reward(correct, step_scale * (f1 or 0.0)), f1)
            for correct, f1 in zip(verdicts, scores, strict=True)
        ]
