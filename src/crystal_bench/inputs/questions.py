"""Turn a reference row, or a bare list of steps, into a Question."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.grading import gold_aliases
from crystal_bench.images import read_pictures
from crystal_bench.inputs.difficulty import complexity, level
from crystal_bench.inputs.rows import as_rows, canonical_id, is_dataset, is_picture_column, native, picture_cells
from crystal_bench.records import MAX_CHAINS, MAX_STEPS, Chain, Question

FIELDS = (
    *("id", "question", "context", "choices", "options", "answer"),
    *("reference_steps", "other_references", "source", "difficulty", "answer_type"),
)
# What `dataset build` adds to a row. A column of the user's with such a name holds another type.
_BUILT_COLUMNS = {"complexity": float, "difficulty_is_estimate": bool}


def to_questions(references: Any) -> tuple[list[Question], bool]:
    """Return the questions, and whether they came with ids of their own."""
    rows = as_rows(references, "references")
    if not rows:
        raise InputError("There are no references to score against.")
    questions = with_estimates_marked([to_question(row, position) for position, row in enumerate(rows)], rows)
    if is_dataset(references) and (columns := list(filter(is_picture_column, references.column_names))):
        questions = [
            replace(question, pictures=partial(dataset_pictures, references, columns, position))
            for position, question in enumerate(questions)
        ]
    return questions, any(isinstance(row, Question) or _has_id(row) for row in rows)


def to_question(value: Any, position: int, others: Mapping[str, Any] | None = None) -> Question:
    """Refuse a row that gives nothing to score. `others` are its further columns, if they are already apart."""
    if isinstance(value, Question):
        return value
    row = value if isinstance(value, Mapping) else {"reference_steps": value}
    name = canonical_id(row["id"] if _has_id(row) else position)
    question = read_question(row, name, others)
    if not row.keys() & {"reference_steps", "other_references", "answer"}:
        raise InputError(f"Reference {name} has no 'reference_steps' and no 'answer'. It has {some_of(row, 10)}.")
    if not question.steps and not question.gold:
        raise InputError(f"Reference {name} has 0 steps and no answer, so nothing can be scored. Give it either.")
    if not question.steps and not _is_blank(row.get("reference_steps")):
        raise InputError(f"Reference {name} has steps that are not texts. Give a list of texts.")
    if (longest := max(map(len, question.chains), default=0)) > MAX_STEPS:
        raise InputError(f"Reference {name} has {longest} steps. Give a list of up to {MAX_STEPS:,} texts.")
    return question


def read_question(row: Mapping[str, Any], name: str, others: Mapping[str, Any] | None = None) -> Question:
    """Read a row as it is. Unusable steps or gold become empty ones, which a reward skips."""
    owner = f"Reference {name}" if name else "A row"
    chains = [reference_steps(row.get("reference_steps")), *_other_chains(row.get("other_references"), owner)]
    steps, *other_chains = list(filter(None, chains)) or [()]
    gold, text = gold_aliases(row.get("answer")), str(row.get("question") or "")
    given = _as_text(row.get("difficulty"))
    estimate = level(complexity(text, "".join(gold[:1]), len(steps))) if text and steps and not given else None
    others = {key: cell for key, cell in row.items() if key not in FIELDS} if others is None else others
    cells = picture_cells(row)
    return Question(
        id=name,
        steps=steps,
        gold=gold,
        question=text,
        choices=reference_choices(row.get("choices"), row.get("options"), owner),
        source=_as_text(row.get("source")) or None,
        difficulty=given or estimate,
        difficulty_is_estimate=bool(estimate) or others.get("difficulty_is_estimate") is True,
        other_chains=tuple(other_chains),
        answer_type=str(row.get("answer_type") or "").strip().lower() or None,
        context=str(row.get("context") or "").strip(),
        groups={str(key): shown for key, cell in others.items() if _is_group(key, cell) and (shown := _as_text(cell))},
        pictures=partial(read_pictures, cells) if cells else None,
    )


def with_estimates_marked(questions: list[Question], rows: Sequence[Any]) -> list[Question]:
    """A built dataset stores estimates as it does labels. If all follow from its `complexity`, they are estimates."""
    rated = [row for row in rows if isinstance(row, Mapping) and row.get("difficulty")]
    if not rated or not all(_follows_from_complexity(row) for row in rated):
        return questions
    return [replace(question, difficulty_is_estimate=bool(question.difficulty)) for question in questions]


def reference_steps(value: Any) -> Chain:
    """Accept a list of steps, or one text with a step on each line."""
    value = native(value)
    steps = [line.strip() for line in value.splitlines()] if isinstance(value, str) else value
    if not isinstance(steps, list | tuple) or any(isinstance(step, list | tuple | Mapping) for step in steps):
        return ()
    return tuple(
        str(step).encode(errors="replace").decode() for step in steps if step is not None and str(step).strip()
    )


def split_chains(text: str) -> list[str]:
    """In one text, an empty line parts two chains."""
    return [chain for chain in re.split(r"\n\s*\n", text) if chain.strip()]


def reference_choices(choices: Any, options: Any, owner: str = "A row") -> tuple[str, ...]:
    listed = native(choices) or native(options) or ()
    if not isinstance(listed, list | tuple):
        raise InputError(f"{owner} has choices of type {type(listed).__name__}. Give a list of texts.")
    return tuple(map(str, listed))


def dataset_pictures(dataset: Any, columns: Sequence[str], position: int) -> list[bytes]:
    row = dataset.select_columns(columns).with_format("arrow")[position].to_pylist()[0]
    return read_pictures(picture_cells(row))


def _other_chains(value: Any, owner: str) -> list[Chain]:
    value = native(value) or []
    if isinstance(value, str):
        return list(map(reference_steps, split_chains(value)))
    chains = [native(chain) for chain in value if chain is not None] if isinstance(value, list | tuple) else [value]
    if not all(isinstance(chain, list | tuple) and (reference_steps(chain) or _is_blank(chain)) for chain in chains):
        raise InputError(f'{owner}: other_references must be a list of step lists, such as [["a", "b"], ["c"]].')
    if len(chains) >= MAX_CHAINS:
        raise InputError(f"{owner} has {len(chains) + 1} chains, and the limit is {MAX_CHAINS}.")
    return list(map(reference_steps, chains))


def _has_id(row: Any) -> bool:
    return isinstance(row, Mapping) and row.get("id") is not None


def _is_blank(steps: Any) -> bool:
    steps = native(steps)
    return not any(str(step or "").strip() for step in (steps if isinstance(steps, list | tuple) else [steps]))


def _follows_from_complexity(row: Mapping[str, Any]) -> bool:
    score = row.get("complexity")
    return row.get("difficulty_is_estimate") is None and isinstance(score, float) and level(score) == row["difficulty"]


def _is_group(name: str, cell: Any) -> bool:
    return not is_picture_column(name) and not isinstance(cell, _BUILT_COLUMNS.get(name, ()))


def _as_text(cell: Any) -> str:
    """Return a cell as text. One that holds pictures or other objects gives none."""
    cell = native(cell)
    if isinstance(cell, list | dict):
        try:
            return json.dumps(cell, ensure_ascii=False) if cell else ""
        except TypeError:
            return ""
    is_value = isinstance(cell, str | int | float) or hasattr(cell, "isoformat")
    return canonical_id(cell) if is_value else ""
