"""Read a file of labelled chains."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from crystal_bench.data.columns import REFERENCES, Row
from crystal_bench.data.location import Location
from crystal_bench.data.pictures import Pictures
from crystal_bench.data.references import row_question
from crystal_bench.data.tables import blaming, list_cell, read_table
from crystal_bench.errors import InputError
from crystal_bench.inputs.predictions import whole_number
from crystal_bench.inputs.rows import canonical_id, native
from crystal_bench.parsing import parse
from crystal_bench.records import Parsed, Prediction, Question

LABELLED = replace(
    REFERENCES,
    names={
        **REFERENCES.names,
        "reference_steps": ("reference_steps", "reference"),
        "steps": ("steps", "reasoning_steps"),
        "response": ("response",),
        "chain_correct": ("chain_correct", "sound"),
        "first_error": ("first_error",),
        "final_answer_correct": ("final_answer_correct",),
    },
    required=("steps", "response"),
    flag="--column",
)

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True, slots=True)
class Labelled:
    question: Question
    prediction: Prediction
    is_sound: bool
    first_error: int | None


def read_labelled(path: Path, columns: list[str]) -> list[Labelled]:
    named = LABELLED.renamed(columns)
    pictures = Pictures(Location(str(path), columns=named))
    chains = []
    rows = read_table(path, named)
    with blaming(path):
        for position, row in enumerate(rows):
            try:
                chain = _labelled(row, position)
            except InputError as error:
                raise InputError(f"{row.place}: {error}") from error
            chains.append(replace(chain, question=replace(chain.question, pictures=partial(pictures.of_row, position))))
    return chains


def _labelled(row: Row, position: int) -> Labelled:
    # Several chains may answer one question, so the row's position is the id.
    question = row_question(replace(row, values=row.values | {"id": position}), position)
    if not question.steps:
        raise InputError("it has no reference_steps.")
    steps = list_cell(native(row.values.get("steps")))
    parsed = _from_steps(steps) if steps else parse(row.values.get("response"))
    is_right = _truth(row, "final_answer_correct")
    if is_right is not None and question.gold:
        parsed = replace(parsed, answer=question.gold[0] if is_right else "")
    marks_no_error = canonical_id(native(row.values.get("first_error"))) in ("None", "", "-1")
    first_error = None if marks_no_error else whole_number(row.values["first_error"])
    if not marks_no_error and (first_error is None or first_error >= len(parsed.steps)):
        raise InputError(
            f"its first_error is {row.values['first_error']!r}, and it has {len(parsed.steps)} steps. "
            "Count steps from 0, and leave it empty for a sound chain."
        )
    is_sound = _truth(row, "chain_correct")
    if is_sound is None and "first_error" not in row.values:
        raise InputError("it has no label. Give it 'chain_correct', 'first_error' or both.")
    if is_sound and first_error is not None:
        raise InputError("it is labelled sound, and has a first_error. Keep one of the two.")
    return Labelled(question, Prediction(parsed=parsed), marks_no_error if is_sound is None else is_sound, first_error)


def _from_steps(steps: Any) -> Parsed:
    """Every step keeps its position, an empty one too, because the labels count them."""
    texts = [str(step or "") for step in steps]
    return Parsed(texts, parse("\n\n".join(texts)).answer, "ok")


def _truth(row: Row, field: str) -> bool | None:
    text = canonical_id(native(row.values.get(field))).lower()
    if text not in ("none", "", *_TRUTHS):
        raise InputError(f"its {field} is {row.values[field]!r}. Use true or false.")
    return _TRUTHS.get(text)
