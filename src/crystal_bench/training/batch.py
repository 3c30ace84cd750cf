"""Read what a trainer hands to a reward. The rewards share one parse and one grading of each batch."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from crystal_bench.answers import gold_aliases, grade
from crystal_bench.errors import InputError, some_of
from crystal_bench.parsing import completion_text, parse
from crystal_bench.records import Parsed, Reference
from crystal_bench.scoring.inputs import native, reference_choices, reference_steps

_TRAINER_ARGUMENTS = ("prompts", "completion_ids", "trainer_state", "log_metric", "log_extra", "environments")


def parse_batch(completions: Sequence[Any]) -> tuple[Parsed, ...]:
    return _parse_texts(tuple(map(completion_text, completions)))


def batch_references(count: int, columns: Mapping[str, Any], required: Sequence[str]) -> tuple[Reference, ...]:
    """Return each row's reference. Unusable gold becomes empty steps or an empty answer."""
    for name in required:
        if columns.get(name) is None:
            present = [column for column in columns if column not in _TRAINER_ARGUMENTS]
            raise InputError(
                f"This reward needs the dataset column {name!r}, and got {some_of(present, 12) or 'no columns'}. "
                "Add or rename the column, and keep remove_unused_columns=False."
            )

    def column(name: str) -> list[Any]:
        values = [None] * count if columns.get(name) is None else columns[name]
        if isinstance(values, str) or len(values) != count:
            raise InputError(f"The column {name!r} must be a list with one value for each of the {count} completions.")
        return list(map(native, values))

    rows = zip(*map(column, ("reference_steps", "answer", "question", "choices", "options")), strict=True)
    return tuple(
        Reference("", reference_steps(steps), gold_aliases(gold), question or "", reference_choices(choices, options))
        for steps, gold, question, choices, options in rows
    )


def grade_batch(parsed: Sequence[Parsed], references: tuple[Reference, ...]) -> tuple[bool | None, ...]:
    """Return the exact verdicts, with None for a row that has no gold answer."""
    return _grade_answers(tuple(one.answer for one in parsed), references)


@lru_cache(maxsize=2)
def _parse_texts(texts: tuple[str, ...]) -> tuple[Parsed, ...]:
    return tuple(map(parse, texts))


@lru_cache(maxsize=2)
def _grade_answers(answers: tuple[str, ...], references: tuple[Reference, ...]) -> tuple[bool | None, ...]:
    return tuple(
        grade(answer, row.gold, row.choices, row.question).correct if row.gold else None
        for answer, row in zip(answers, references, strict=True)
    )
