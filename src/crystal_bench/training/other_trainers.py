"""CPR in the calling conventions of verl, EasyR1 and ms-swift."""

import inspect
import json
import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from typing import Any, ClassVar

from crystal_bench.errors import InputError, some_of
from crystal_bench.scoring.inputs.columns import REFERENCES
from crystal_bench.training.rewards import AnswerReward, CPRReward, FormatReward

logger = logging.getLogger(__name__)

# These trainers pass rows in the layout of our export, so there are no columns to rename.
_OPTIONS = frozenset(inspect.signature(CPRReward).parameters) - {"columns"}

_Parts = dict[str, float | None]


def compute_score(
    data_source: Any, solution_str: str, ground_truth: Any, extra_info: Mapping[str, Any] | None = None, **kwargs: Any
) -> dict[str, float]:
    """verl's reward. `extra_info` holds `reference_steps`, and `kwargs` are the arguments of `CPRReward`.

    >>> reply = '{"reasoning_steps": ["The bar is at 12."], "answer": "12"}'
    >>> compute_score("charts", reply, "12", {"reference_steps": ["The bar is at 12."]}, steps="overlap")
    {'score': 1.0, 'answer': 1.0, 'format': 1.0, 'step_score': 1.0, 'scored': 1.0}
    """
    return _with_parts("score", [solution_str], [_row(ground_truth, extra_info or {})], kwargs)[0]


def easyr1_scores(
    reward_inputs: Sequence[Mapping[str, Any]], max_response_length: int | None = None, **kwargs: Any
) -> list[dict[str, float]]:
    """EasyR1's batch reward. A response of `max_response_length` tokens counts as cut off."""
    rows = [_row(one["ground_truth"], {}) for one in reward_inputs]
    for row, one in zip(rows, reward_inputs, strict=True):
        if max_response_length and one["response_length"] >= max_response_length:
            row["finish_reason"] = "length"
    return _with_parts("overall", [one["response"] for one in reward_inputs], rows, kwargs)


def swift_rewards(**options: Any) -> dict[str, type]:
    """Return classes for `swift.rewards.orms`: CPR and its parts. `options` are the arguments of `CPRReward`."""
    if "columns" in options:
        raise InputError("For ms-swift, rename the dataset's columns with its own --columns.")
    shared = {"batches": _SwiftBatches(CPRReward(**options))}
    names = {f"crystal_{part}": part for part in ("cpr", "answer", "format", "step_score")}
    # ms-swift logs a reward under its class's name.
    return {name: type(name, (_SwiftReward,), shared | {"part": part}) for name, part in names.items()}


class _SwiftBatches:
    """ms-swift calls each part with the same batch, which is scored once."""

    def __init__(self, reward: CPRReward) -> None:
        self._reward = reward
        self._last: tuple[Any, list[_Parts]] = (None, [])

    def parts(self, texts: list[str], rows: list[dict[str, Any]]) -> list[_Parts]:
        batch, parts = self._last
        if batch != (texts, columns := _columns(rows)):
            parts = _parts(self._reward, texts, columns)
            self._last = (texts, columns), parts
        return parts


class _SwiftReward:
    batches: ClassVar[_SwiftBatches]
    part: ClassVar[str]

    def __init__(self, args: Any = None) -> None:
        """ms-swift passes its own settings, of which none concerns these rewards."""

    def __call__(self, completions: Sequence[str], **columns: Any) -> list[float | None]:
        lists = {name: cells for name, cells in columns.items() if isinstance(cells, list)}
        given = ({name: cells[position] for name, cells in lists.items()} for position in range(len(completions)))
        rows = [_row(row.get("solution", row.get("answer")), row) for row in given]
        return [parts[self.part] for parts in self.batches.parts(list(completions), rows)]


def _with_parts(
    total: str, texts: Sequence[str], rows: Sequence[Mapping[str, Any]], options: Mapping[str, Any]
) -> list[dict[str, float]]:
    """These trainers cannot skip a row. One with unusable gold pays all its completions 0, which teaches nothing."""
    if options.get("step_judge"):
        raise InputError("Under verl and EasyR1, a judge would see no pictures. Leave out step_judge.")
    _warn_of_unused(tuple(name for name in options if name not in _OPTIONS))
    with _making_a_reward:
        reward = _reward(**{name: value for name, value in options.items() if name in _OPTIONS})
    return [
        {total if name == "cpr" else name: value or 0.0 for name, value in parts.items()}
        | {"scored": float(parts["cpr"] is not None)}
        for parts in _parts(reward, texts, _columns(rows))
    ]


def _parts(reward: CPRReward, texts: Sequence[str], columns: Mapping[str, Any]) -> list[_Parts]:
    answers, formats = AnswerReward()(texts, **columns), FormatReward()(texts, **columns)
    return [
        {"cpr": paid, "answer": answer, "format": well_formed, "step_score": f1}
        for (paid, f1), answer, well_formed in zip(reward._with_f1(texts, columns), answers, formats, strict=True)
    ]


_making_a_reward = threading.Lock()
_reward = cache(CPRReward)


@cache
def _warn_of_unused(names: tuple[str, ...]) -> None:
    """verl adds arguments of its own, so only one that looks like a slip for ours can be an error."""
    for name in names:
        if meant := get_close_matches(name, _OPTIONS, n=1, cutoff=0.8):
            raise InputError(f"The reward has no argument {name!r}. Did you mean {meant[0]!r}?")
    if names:
        logger.warning("The reward does not use %s. It takes %s.", some_of(names), ", ".join(sorted(_OPTIONS)))


def _row(ground_truth: Any, others: Mapping[str, Any]) -> dict[str, Any]:
    """`ground_truth` is the answer, or a whole row as a JSON object, for trainers that pass nothing else."""
    whole = ground_truth
    with suppress(TypeError, ValueError, RecursionError):
        whole = json.loads(ground_truth)
    if isinstance(whole, Mapping) and whole.keys() & {"reference_steps", "table"}:
        return {**others, **whole}
    if not others.keys() & {"reference_steps", "table"}:
        raise InputError(
            "The row has no 'reference_steps', in its ground truth or beside it. "
            "`crystal dataset export` writes rows that have them."
        )
    return {**others, "answer": ground_truth}


def _columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {name: [row.get(name) for row in rows] for name in (*REFERENCES.names, "finish_reason")}
