"""Write a dataset as the Parquet files that verl, EasyR1, ms-swift and TRL's SFTTrainer read."""

import json
import logging
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import islice, starmap
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
import pyarrow.parquet

from crystal_bench.errors import InputError, some_of
from crystal_bench.files import replacing
from crystal_bench.images import page_within_pixels, question_pages
from crystal_bench.prompt import build_prompt, format_reply
from crystal_bench.records import Prediction, Question
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.inputs.questions import reference_row
from crystal_bench.training.rows import validation_positions

logger = logging.getLogger(__name__)

_ROWS_IN_A_GROUP = 64
_UNDECODED = {"bytes": datasets.Value("binary"), "path": datasets.Value("string")}
# The trainers take each of these for the place of a file.
_PLACEHOLDER = re.compile(r"<(video|audio)>")
_TEXTS = pa.list_(pa.string())
_MESSAGES = pa.list_(pa.struct({"role": pa.string(), "content": pa.string()}))
_VERL_EXTRA_INFO = {
    "index": pa.int64(),
    **dict.fromkeys(("id", "question", "context", "answer_type", "required_checks"), pa.string()),
    **dict.fromkeys(("choices", "reference_steps", "facts"), _TEXTS),
    **dict.fromkeys(("other_references", "table"), pa.list_(_TEXTS)),
    "tolerance": pa.float64(),
}


def _verl_row(question: Question, prompt: str, position: int) -> dict[str, Any]:
    return {
        "data_source": question.source or "questions",
        "prompt": [{"role": "user", "content": prompt}],
        "reward_model": {"style": "rule", "ground_truth": question.gold},
        "extra_info": {"index": position, **_gold(question)},
    }


def _easyr1_row(question: Question, prompt: str, _position: int) -> dict[str, Any]:
    return {"problem": prompt, "answer": json.dumps(_gold(question))}


def _swift_row(question: Question, prompt: str, _position: int) -> dict[str, Any]:
    """`solution` is the one column that ms-swift never takes for a part of the conversation."""
    return {"messages": [{"role": "user", "content": prompt}], "solution": json.dumps(_gold(question))}


def _sft_row(question: Question, prompt: str, _position: int) -> dict[str, Any]:
    reply = format_reply(question.steps, question.gold[0])
    return {"prompt": [{"role": "user", "content": prompt}], "completion": [{"role": "assistant", "content": reply}]}


_LAYOUTS: dict[str, tuple[Callable[[Question, str, int], dict[str, Any]], dict[str, Any]]] = {
    "verl": (
        _verl_row,
        {
            "data_source": pa.string(),
            "prompt": _MESSAGES,
            "reward_model": pa.struct({"style": pa.string(), "ground_truth": _TEXTS}),
            "extra_info": pa.struct(_VERL_EXTRA_INFO),
        },
    ),
    "easyr1": (_easyr1_row, {"problem": pa.string(), "answer": pa.string()}),
    "ms-swift": (_swift_row, {"messages": _MESSAGES, "solution": pa.string()}),
    "sft": (_sft_row, {"prompt": _MESSAGES, "completion": _MESSAGES}),
}


def check_trainer(trainer: str) -> None:
    if trainer not in _LAYOUTS:
        raise InputError(f"--for must be one of {some_of(_LAYOUTS)}, not {trainer!r}.")


def export(
    questions: Sequence[Question], trainer: str, folder: Path, validation_rows: int, max_pixels: int | None
) -> dict[Path, int]:
    """Return the files that were written, with their numbers of rows."""
    usable = _rewardable(questions)
    if trainer == "sft" and (bare := [one.id for one in usable if not one.steps]):
        logger.warning("%d row(s) have no steps to learn from, and are left out: %s.", len(bare), some_of(bare))
        usable = [one for one in usable if one.steps]
    held_out = validation_positions(len(usable), validation_rows, "--validation-rows")
    parts = {
        folder / "train.parquet": [one for position, one in enumerate(usable) if position not in held_out],
        folder / "validation.parquet": [usable[position] for position in sorted(held_out)],
    }
    if taken := [str(path) for path in parts if path.exists()]:
        raise InputError(f"{taken[0]} exists. Remove it, or pick another --out.")
    if marked := [one.id for one in usable if _PLACEHOLDER.search(build_prompt(one.text, one.choices))]:
        logger.warning("A tag such as <video> in the text of %s is written in square brackets.", some_of(marked))
    make_row, columns = _LAYOUTS[trainer]
    features = datasets.Features.from_arrow_schema(pa.schema(columns))
    # TRL places the pictures itself, and wants them decoded by `datasets`.
    mark, picture = ("", datasets.Image()) if trainer == "sft" else ("<image>", _UNDECODED)
    if any(map(question_pages, usable)):
        features["images"] = datasets.List(picture)
    schema = features.arrow_schema

    def row(position: int, question: Question) -> dict[str, Any]:
        pictures = [{"bytes": page_within_pixels(page, max_pixels)} for page in question_pages(question)]
        prompt = _PLACEHOLDER.sub(r"[\1]", build_prompt(question.text, question.choices))
        return make_row(question, mark * len(pictures) + prompt, position) | {"images": pictures}

    filled = {path: part for path, part in parts.items() if part}
    with ExitStack() as unfinished:
        for path, part in filled.items():
            rows = starmap(row, enumerate(part))
            with pyarrow.parquet.ParquetWriter(unfinished.enter_context(replacing(path)), schema) as writer:
                while group := list(islice(rows, _ROWS_IN_A_GROUP)):
                    writer.write_table(pa.Table.from_pylist(group, schema))
    return {path: len(part) for path, part in filled.items()}


def _rewardable(questions: Sequence[Question]) -> list[Question]:
    unusable = dict.fromkeys(one.id for one in questions if to_attempt((one, Prediction())).exact_correct is None)
    if len(unusable) == len(questions):
        raise InputError("No row has a usable answer, which CPR needs.")
    if unusable:
        logger.warning("%d row(s) lack a usable answer, and are left out: %s.", len(unusable), some_of(unusable))
    return [one for one in questions if one.id not in unusable]


def _gold(question: Question) -> dict[str, Any]:
    """A reward takes every spelling of the answer."""
    return reference_row(question) | {"answer": question.gold}
