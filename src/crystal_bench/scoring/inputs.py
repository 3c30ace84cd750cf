"""Accept predictions and references in each of their shapes, and pair them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from crystal_bench.answers import gold_aliases
from crystal_bench.errors import InputError, some_of
from crystal_bench.parsing import completion_text, from_fields, parse, parse_cut_off
from crystal_bench.records import MAX_STEPS, Parsed, Reference
from crystal_bench.scoring.difficulty import complexity, level

REFERENCE_COLUMNS = ("id", "reference_steps", "answer", "question", "choices", "options", "source", "difficulty")
PREDICTION_COLUMNS = ("id", "response", "reasoning_steps", "answer", "error", "finish_reason")

_MISSING = Parsed([], "", "missing")
_FAILED = Parsed([], "", "failed")
_REFUSED = Parsed([], "", "refused")


def canonical_id(value: Any) -> str:
    """7, "7" and a spreadsheet's 7.0 are one id."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value).strip())


def native(value: Any) -> Any:
    """Turn NumPy values into Python's own, and NaN into None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and value != value else value


def as_rows(values: Any, name: str, columns: tuple[str, ...]) -> list[Any]:
    """List the items of a sequence, a Dataset or a DataFrame. A Dataset's images are never decoded."""
    if hasattr(values, "select_columns") and isinstance(values.column_names, list):
        values = values.select_columns(
            [column for column in values.column_names if column in columns] or values.column_names
        )
    elif hasattr(values, "itertuples"):
        values = values.to_dict("records")
    elif isinstance(values, Mapping) and "reference_steps" in values:
        # A slice of a Dataset is a mapping of columns.
        values = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list with one item for each question, not a {type(values).__name__}.")
    return [
        {key: native(row[key]) for key in columns if key in row} or dict(row)
        if isinstance(row, Mapping)
        else native(row)
        for row in values
    ]


def to_reference(value: Any, position: int) -> Reference:
    if isinstance(value, Reference):
        return value
    row = value if isinstance(value, Mapping) else {"reference_steps": value}
    name = canonical_id(row["id"] if has_id(row) else position)
    if "reference_steps" not in row:
        raise InputError(f"Reference {name} has no 'reference_steps'. It has {some_of(row, 10)}.")
    steps = reference_steps(row["reference_steps"])
    if not 0 < len(steps) <= MAX_STEPS:
        raise InputError(f"Reference {name} has {len(steps)} steps. Give a list of 1 to {MAX_STEPS:,} texts.")
    gold, question = gold_aliases(row.get("answer")), str(row.get("question") or "")
    choices = reference_choices(row.get("choices"), row.get("options"), f"Reference {name}")
    difficulty = row.get("difficulty") or (question and level(complexity(question, "".join(gold[:1]), len(steps))))
    source = row.get("source")
    return Reference(name, steps, gold, question, choices, source and str(source), str(difficulty) or None)


def reference_steps(value: Any) -> tuple[str, ...]:
    """Accept a list of steps, or one text with a step on each line."""
    value = native(value)
    steps = [line.strip() for line in value.splitlines()] if isinstance(value, str) else value
    if not isinstance(steps, list | tuple) or any(isinstance(step, list | tuple | Mapping) for step in steps):
        return ()
    return tuple(
        str(step).encode(errors="replace").decode() for step in steps if step is not None and str(step).strip()
    )


def reference_choices(choices: Any, options: Any, owner: str = "A row") -> tuple[str, ...]:
    listed = native(choices) or native(options) or ()
    if not isinstance(listed, list | tuple):
        raise InputError(f"{owner} has choices of type {type(listed).__name__}. Give a list of texts.")
    return tuple(map(str, listed))


def to_parsed(value: Any) -> Parsed:
    if isinstance(value, Parsed):
        return value
    if value is None:
        return _MISSING
    if isinstance(value, str):
        return parse(value)
    if isinstance(value, list | tuple):
        if value and all(isinstance(item, Mapping) and "role" in item for item in value):
            return parse(completion_text(value))
        return from_fields(value)
    if isinstance(value, Mapping):
        if value.get("error"):
            return _FAILED
        if value.get("finish_reason") == "content_filter":
            return _REFUSED
        if value.get("finish_reason") == "length" and isinstance(value.get("response"), str):
            return parse_cut_off(value["response"])
        if value.get("response") is not None:
            response = value["response"]
            return (
                to_parsed(response) if isinstance(response, list | tuple | Mapping | Parsed) else parse(str(response))
            )
        if "reasoning_steps" in value:
            return from_fields(value["reasoning_steps"], value.get("answer"))
        if "response" in value:
            return parse("")
        if "answer" in value:
            return from_fields([], value["answer"])
    found = f"a mapping with {some_of(value)}" if isinstance(value, Mapping) else f"a {type(value).__name__}"
    raise InputError(
        f"A prediction is {found}. Give raw text, a list of steps, or a mapping with 'response', "
        "or with 'reasoning_steps' and 'answer'."
    )


def has_id(row: Any) -> bool:
    return isinstance(row, Reference) or (isinstance(row, Mapping) and row.get("id") is not None)


def keyed_rows(predictions: Any) -> Any:
    """Turn a mapping from ids to predictions into rows."""
    if not isinstance(predictions, Mapping) or predictions.keys() & PREDICTION_COLUMNS:
        return predictions
    return [
        {**value, "id": key} if isinstance(value, Mapping) else {"id": key, "response": value}
        for key, value in predictions.items()
    ]


def pair(predictions: Any, references: Any) -> list[tuple[Any, Reference]]:
    """Give each reference its prediction, or None. Predictions with ids are joined on them, others by position."""
    rows = as_rows(references, "references", REFERENCE_COLUMNS)
    wanted = [to_reference(row, position) for position, row in enumerate(rows)]
    if not wanted:
        raise InputError("There are no references to score against.")
    given = as_rows(keyed_rows(predictions), "predictions", PREDICTION_COLUMNS)
    keyed = [(canonical_id(row["id"]), row) for row in given if has_id(row)]
    if keyed and len(keyed) < sum(row is not None for row in given):
        raise InputError("Some predictions have an id and some have none. Give every prediction an id, or none.")
    # References without ids are numbered by position, which only numeric ids can name.
    if not given or (keyed and (any(map(has_id, rows)) or all(key.isdecimal() for key, _ in keyed))):
        return _join(keyed, wanted)
    if len(given) != len(wanted):
        raise InputError(
            f"There are {len(given):,} predictions for {len(wanted):,} references. "
            "Give one for each, in order, or give both sides ids."
        )
    return list(zip(given, wanted, strict=True))


def _join(keyed: list[tuple[str, Any]], references: list[Reference]) -> list[tuple[Any, Reference]]:
    known = Counter(reference.id for reference in references)
    for side, counts in (("reference", known), ("prediction", Counter(key for key, _ in keyed))):
        if repeated := [key for key, count in counts.items() if count > 1]:
            raise InputError(f"Duplicate {side} ids: {some_of(repeated)}. Keep one row for each id.")
    if unknown := [key for key, _ in keyed if key not in known]:
        raise InputError(
            f"Unknown prediction ids: {some_of(unknown)}. The references have ids such as {references[0].id!r}; "
            "check that they are the ones these predictions were made for."
        )
    by_id = dict(keyed)
    return [(by_id.get(reference.id), reference) for reference in references]
