"""Read a file of labelled chains."""

import logging
import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, get_args

from crystal_bench.datasets.file_formats import read_table
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.pictures import Pictures
from crystal_bench.errors import InputError, located
from crystal_bench.records import Cause, Parsed, Prediction, Question
from crystal_bench.scoring.inputs.cells import canonical_id, cell_text, list_cell, native, whole_number
from crystal_bench.scoring.inputs.columns import REFERENCES, Row, plain_name
from crystal_bench.scoring.inputs.data_table import with_table_file_read
from crystal_bench.scoring.inputs.questions import to_question
from crystal_bench.scoring.parsing import parse

logger = logging.getLogger(__name__)

LABELLED = replace(
    REFERENCES,
    names={
        **REFERENCES.names,
        "reference_steps": ("reference_steps", "reference"),
        "steps": ("steps", "reasoning_steps"),
        "response": ("response",),
        "chain_correct": ("chain_correct", "sound"),
        "first_error": ("first_error",),
        "wrong": ("wrong",),
        "step_labels": ("step_labels",),
        "cause": ("cause",),
        "final_answer_correct": ("final_answer_correct",),
    },
    required=("steps", "response"),
    flag="--column",
)

_ERROR_FIELDS = ("first_error", "wrong")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True, slots=True)
class Labelled:
    question: Question
    prediction: Prediction
    is_sound: bool
    first_error: int | None
    step_labels: tuple[bool | None, ...]
    """Whether each step is true. It is None for a step that the labels say nothing about."""
    cause: str | None = None


def read_labelled(path: Path, columns: list[str]) -> list[Labelled]:
    named = LABELLED.renamed(columns)
    pictures = Pictures(Location(str(path), columns=named))
    chains = []
    rows = read_table(path, named)
    is_the_only_label = not any(cell_text(row.values.get("chain_correct")) for row in rows)
    for position, row in enumerate(rows):
        with located(f"{path}: {row.place}"):
            one = _labelled(with_table_file_read(row, path.parent), position, is_the_only_label)
        chains.append(replace(one, question=replace(one.question, pictures=partial(pictures.of_row, position))))
    return chains


def _labelled(row: Row, position: int, is_the_only_label: bool) -> Labelled:
    # Several chains may answer one question, so the row's position is the id.
    question = to_question(replace(row, values=row.values | {"id": position}), position)
    if not (question.steps or question.facts or question.table):
        raise InputError("it has no reference_steps, facts or table.")
    steps = list_cell(row.values.get("steps"))
    parsed = _from_steps(steps) if steps else parse(row.values.get("response"))
    is_right = _truth(row, "final_answer_correct")
    if is_right is not None and question.gold:
        parsed = replace(parsed, answer=question.gold[0] if is_right else "")
    labels = _step_labels(row, len(parsed.steps))
    marked = [_first_error(row, len(parsed.steps)), _quoted_step(row, parsed.steps), _first_false(labels)]
    first_error = next((step for step in marked if step is not None), None)
    is_sound = _truth(row, "chain_correct")
    if is_sound is None and _wrong_text(row):
        is_sound = False
    if is_sound is None and first_error is None and not labels and not _marks_no_error(row, is_the_only_label):
        raise InputError(
            "it has no label. Give it 'chain_correct', 'first_error', 'wrong' or 'step_labels'. "
            "A 'sound' column is read only where there is no 'chain_correct' column."
        )
    if is_sound and first_error is not None:
        raise InputError("it is labelled sound, and has a first_error. Keep one of the two.")
    is_sound = first_error is None if is_sound is None else is_sound
    if not labels:
        # Steps before the first error are true. Those after it may be either.
        until_the_error = [] if first_error is None else [True] * first_error + [False]
        known = [True] * len(parsed.steps) if is_sound else until_the_error
        labels = (*known, *[None] * (len(parsed.steps) - len(known)))
    return Labelled(question, Prediction(parsed=parsed), is_sound, first_error, labels, _cause(row))


def _cause(row: Row) -> str | None:
    """A `kind` column may hold anything, and counts only where it names a cause."""
    causes, given = get_args(Cause), cell_text(row.values.get("cause")).lower()
    if given not in ("", "none", *causes):
        raise InputError(f"its cause is {given!r}. Use one of: {', '.join(causes)}.")
    return next((one for one in (given, cell_text(row.others.get("kind")).lower()) if one in causes), None)


def _marks_no_error(row: Row, is_the_only_label: bool) -> bool:
    """An empty first_error means "sound" only in a file that has no other way to say so."""
    return cell_text(row.values.get("first_error")) == "-1" or (
        is_the_only_label and not row.values.keys().isdisjoint(_ERROR_FIELDS)
    )


def _first_error(row: Row, steps: int) -> int | None:
    if cell_text(row.values.get("first_error")) in ("", "-1"):
        return None
    position = whole_number(row.values["first_error"])
    if position is None or position >= steps:
        raise InputError(
            f"its first_error is {row.values['first_error']!r}, and it has {steps} steps. "
            "Count steps from 0, and leave it empty for a sound chain."
        )
    return position


def _wrong_text(row: Row) -> str:
    text = cell_text(row.values.get("wrong"))
    return "" if plain_name(text) in ("", "no", "none", "na", "nothing", "false") else text


def _quoted_step(row: Row, steps: list[str]) -> int | None:
    """Find the first step with the words of `wrong`. Markdown, and a table's column names, may stand between them."""
    if not (words := re.findall(r"\w+", _wrong_text(row).casefold())):
        return None
    texts = [re.findall(r"\w+", step.casefold()) for step in steps]
    whole = (at for at, text in enumerate(texts) if f" {' '.join(words)} " in f" {' '.join(text)} ")
    spread = (at for at, text in enumerate(map(iter, texts)) if all(word in text for word in words))
    within = (at for at, text in enumerate(texts) if " ".join(words) in " ".join(text))
    if (position := next(chain(whole, spread, within), None)) is None:
        logger.warning(
            "%s: no step has the text %r, so no step counts as its wrong one.", row.place, row.values["wrong"]
        )
    return position


def _step_labels(row: Row, steps: int) -> tuple[bool | None, ...]:
    cell = native(row.values.get("step_labels"))
    cells = re.findall(r"\w+", cell) if isinstance(cell, str) else cell or ()
    labels = tuple(_as_truth(one, "step_labels") for one in (cells if isinstance(cells, list | tuple) else [cells]))
    if labels and len(labels) != steps:
        raise InputError(f"it has {len(labels)} step_labels for {steps} steps. Give one for each step.")
    return labels


def _first_false(labels: tuple[bool | None, ...]) -> int | None:
    return labels.index(False) if False in labels else None


def _from_steps(steps: Any) -> Parsed:
    """Every step keeps its position, an empty one too, because the labels count them."""
    texts = [str(step or "") for step in steps]
    return Parsed(texts, parse("\n\n".join(texts)).answer, "ok")


def _truth(row: Row, field: str) -> bool | None:
    return _as_truth(row.values.get(field), field)


def _as_truth(cell: Any, field: str) -> bool | None:
    text = canonical_id(native(cell)).lower()
    if text not in ("none", "null", "", *_TRUTHS):
        raise InputError(f"its {field} is {cell!r}. Use true or false.")
    return _TRUTHS.get(text)
