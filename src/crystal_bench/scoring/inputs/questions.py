"""Turn a reference row, or a bare list of steps, into a Question."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import dropwhile, takewhile
from operator import not_
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.images import read_pictures
from crystal_bench.records import CRYSTAL_SOURCES, MAX_CHAINS, MAX_STEPS, Chain, Question
from crystal_bench.scoring.grading import gold_aliases
from crystal_bench.scoring.grading.gold import ANSWER_TYPES, read_gold
from crystal_bench.scoring.grading.options import options_in_question
from crystal_bench.scoring.inputs.cells import (
    amount,
    canonical_id,
    cell_text,
    list_cell,
    lists_cell,
    native,
    refuse_token_ids,
)
from crystal_bench.scoring.inputs.columns import REFERENCES, Row, option_letter
from crystal_bench.scoring.inputs.data_table import data_table, with_table_file_read
from crystal_bench.scoring.inputs.difficulty import LEVELS, complexity, level
from crystal_bench.scoring.inputs.replies import message_text
from crystal_bench.scoring.inputs.required_checks import required_checks
from crystal_bench.scoring.inputs.rows import as_rows, is_dataset, is_picture_column, picture_cells
from crystal_bench.scoring.parsing.prose import split_steps

_COLUMNS = REFERENCES.with_one_name_for_ids()
_MOST_WORDS_OF_AN_ANSWER = 4
# What `dataset build` adds to a row. A column of the user's with such a name holds another type.
_BUILT_COLUMNS = {"complexity": float, "difficulty_is_estimate": bool}


def to_questions(references: Any) -> tuple[list[Question], bool]:
    """Return the questions, and whether they came with ids of their own."""
    rows = as_rows(references, "references")
    if not rows:
        raise InputError("There are no references to score against.")
    questions = with_estimates_marked([to_question(row, position) for position, row in enumerate(rows)], rows)
    if all(isinstance(row, str | int | float) for row in rows) and _look_like_answers(questions):
        raise InputError(
            f"The references are short texts, such as {rows[0]!r}. If they are gold answers, give them as "
            f'references=[{{"answer": {rows[0]!r}}}, ...]. If they are steps, put each in a list: [[{rows[0]!r}], ...].'
        )
    if is_dataset(references) and (columns := list(filter(is_picture_column, references.column_names))):
        questions = [
            replace(question, pictures=partial(dataset_pictures, references, columns, position))
            for position, question in enumerate(questions)
        ]
    return questions, any(isinstance(row, Question) or cell_text(_named(row).values.get("id")) for row in rows)


def to_question(value: Any, position: int) -> Question:
    """Take a row or a bare chain, and refuse one that gives nothing to score."""
    if isinstance(value, Question):
        return value
    row = _named(value)
    steps, name = row.values.get("reference_steps"), cell_text(row.values.get("id")) or str(position)
    refuse_token_ids(steps, f"Reference {name}")
    question = read_question(row, name)
    if not row.values.keys() & {"other_references", *REFERENCES.required}:
        columns = some_of([*row.values, *row.others], 10)
        raise InputError(f"Reference {name} has no 'reference_steps' and no 'answer'. It has {columns}.")
    if not question.steps and not _is_blank(list_cell(steps)):
        raise InputError(f"Reference {name} has steps that are not texts. Give a list of texts.")
    if not question.facts and not _is_blank(list_cell(row.values.get("facts"))):
        raise InputError(f"Reference {name} has facts that are not texts. Give a list of sentences.")
    if not (question.steps or question.facts or question.table) and "answer" not in row.values:
        raise InputError(f"Reference {name} has 0 steps and no answer, so nothing can be scored. Give it either.")
    if (longest := max(map(len, question.chains), default=0)) > MAX_STEPS:
        raise InputError(f"Reference {name} has {longest} steps. Give a list of up to {MAX_STEPS:,} texts.")
    return question


def read_question(value: Row | Mapping[str, Any], name: str) -> Question:
    """Read a row as it is. Unusable steps or gold become empty ones, which a reward skips."""
    row, owner = _named(value), f"Reference {name}" if name else "A row"
    values, others = row.values, {**row.others, "review": row.values.get("review")}
    chains = [reference_steps(values.get("reference_steps")), *_other_chains(values.get("other_references"), owner)]
    checks = required_checks(values.get("required_checks"), owner)
    # Without a chain, the required checks are all that is known of a right response.
    steps, *other_chains = list(filter(None, chains)) or [tuple(check.statement for check in checks)]
    gold, text = gold_aliases(values.get("answer")), str(values.get("question") or "").strip()
    choices = _choices(values.get("choices"), owner) or _choices(values.get("options"), owner)
    if not choices and (lettered := _lettered_options(others, values.get("answer"))):
        choices = tuple(dropwhile(not_, reversed(lettered.values())))[::-1]
        others = {key: cell for key, cell in others.items() if key not in lettered}
    if not choices and (prompt := others.get("prompt")) is not None and not options_in_question(text):
        choices = _options_in_prompt(native(prompt), gold)
    given = _as_text(values.get("difficulty"))
    given = given.lower() if given.lower() in LEVELS else given
    question = Question(
        id=name,
        steps=steps,
        gold=gold,
        question=text,
        choices=choices,
        source=_as_text(values.get("source")) or None,
        difficulty=given or None,
        difficulty_is_estimate=others.get("difficulty_is_estimate") is True,
        other_chains=tuple(other_chains),
        answer_type=_answer_type(values.get("answer_type"), owner),
        context=str(values.get("context") or "").strip(),
        groups={key: shown for key, cell in others.items() if _is_group(key, cell) and (shown := _as_text(cell))},
        pictures=partial(read_pictures, picture_cells(others | values)),
        required_checks=checks,
        tolerance=_tolerance(values.get("tolerance"), owner),
        facts=reference_steps(values.get("facts")),
        table=data_table(values.get("table"), owner),
        steps_as_written=_listed_steps(values.get("reference_steps")),
    )
    # The benchmark's ids are its rows' positions. Other copies of its sources have ids of their own.
    is_crystals = (question.source or "").lower() in CRYSTAL_SOURCES and name.isdecimal()
    return with_estimated_difficulty(question) if is_crystals else question


def reference_row(question: Question) -> dict[str, Any]:
    """The way back, to the row that a dataset, a drafting folder and an export hold."""
    return {
        "id": question.id,
        "context": question.context,
        "question": question.question,
        "choices": list(question.choices),
        "answer": "".join(question.gold[:1]),
        "answer_type": question.answer_type,
        "tolerance": question.tolerance,
        "reference_steps": list(question.steps),
        "other_references": list(map(list, question.other_chains)),
        # As JSON, because Arrow would give every row the names of all the others.
        "required_checks": json.dumps(dict(checks), ensure_ascii=False) if (checks := question.required_checks) else "",
        "facts": list(question.facts),
        "table": list(map(list, question.table)),
        "source": question.source,
        "difficulty": question.difficulty,
    }


def with_estimated_difficulty(question: Question) -> Question:
    """The paper's formula was made for its own rows. It calls competition problems with short solutions easy."""
    if question.difficulty or not (question.question and question.steps):
        return question
    score = complexity(question.question, "".join(question.gold[:1]), len(question.steps))
    return replace(question, difficulty=level(score), difficulty_is_estimate=True)


def with_estimates_marked(questions: list[Question], rows: Sequence[Any]) -> list[Question]:
    """A built dataset stores estimates as it does labels. If all follow from its `complexity`, they are estimates."""
    rated = [row for row in rows if isinstance(row, Mapping) and row.get("difficulty")]
    if not rated or not all(_follows_from_complexity(row) for row in rated):
        return questions
    return [replace(question, difficulty_is_estimate=bool(question.difficulty)) for question in questions]


def reference_steps(value: Any) -> Chain:
    """A list stays as it is. One paragraph is cut into sentences, as a response is."""
    steps = _listed_steps(value)
    is_a_paragraph = isinstance(value, str) and steps == (value.strip(),)
    return (is_a_paragraph and tuple(step.whole for step in split_steps(steps[0]))) or steps


def _listed_steps(value: Any) -> Chain:
    steps = list_cell(str(value) if isinstance(native(value), int | float) else value)
    if not isinstance(steps, list | tuple) or any(isinstance(step, list | tuple | Mapping) for step in steps):
        return ()
    return tuple(
        str(step).encode(errors="replace").decode() for step in steps if step is not None and str(step).strip()
    )


def dataset_pictures(dataset: Any, columns: Sequence[str], position: int) -> list[bytes]:
    row = dataset.select_columns(columns).with_format("arrow")[position].to_pylist()[0]
    return read_pictures(picture_cells(row))


def _named(value: Any) -> Row:
    if isinstance(value, Row):
        return value
    if not isinstance(value, Mapping):
        return Row("", {"reference_steps": value})
    # A column that we know by another name, such as `hint`, can still be named in `by`.
    others = {str(name): cell for name, cell in value.items() if name not in _COLUMNS.names}
    return with_table_file_read(replace(_COLUMNS.row(value), others=others), Path())


def _look_like_answers(questions: Sequence[Question]) -> bool:
    short = sum(len(" ".join(one.steps).split()) <= _MOST_WORDS_OF_AN_ANSWER for one in questions)
    return 2 * short >= len(questions)


def _answer_type(cell: Any, owner: str) -> str | None:
    if (name := cell_text(cell).lower()) and name not in ANSWER_TYPES:
        raise InputError(
            f"{owner} has the answer_type {name!r}. Use one of {some_of(ANSWER_TYPES, 30)}. "
            "If the column means something else, rename it."
        )
    return name or None


def _tolerance(cell: Any, owner: str) -> float | None:
    if not (text := cell_text(cell)):
        return None
    share = amount(text.removesuffix("%").replace(",", "."))
    share = share / 100 if share is not None and text.endswith("%") else share
    if share is None or share >= 1:
        raise InputError(f"{owner} has the tolerance {text!r}. Give a share below 1, as 0.05 or as 5%.")
    return share


def _choices(cell: Any, owner: str) -> tuple[str, ...]:
    listed = list_cell(cell) or ()
    if not isinstance(listed, list | tuple):
        raise InputError(f"{owner} has choices of type {type(listed).__name__}. Give a list of texts.")
    if isinstance(cell, str) and len(listed) == 1:
        raise InputError(f"its choices are one text, {listed[0][:40]!r}. Put each on its own line, or in a JSON list.")
    return tuple(map(str, listed))


def _lettered_options(cells: Mapping[str, Any], answer: Any) -> dict[str, str]:
    """Columns A, B, ... are options, unless the answer shows them to be something else, such as a sum's operands."""
    names = {option_letter(name): name for name in cells}
    options = {names[one]: cell_text(cells[names[one]]) for one in takewhile(names.__contains__, ascii_uppercase)}
    gold = canonical_id(answer)
    is_an_option = gold in options.values() or re.fullmatch(r"\(?[A-Za-z]\)?|[A-Z](?:,? ?[A-Z])+", gold)
    return options if len(options) > 1 and (is_an_option or not any(options.values())) else {}


def _options_in_prompt(prompt: Any, gold: tuple[str, ...]) -> tuple[str, ...]:
    """A prompt may list other things by letter, so these are options only if the gold is one of them."""
    messages = prompt if isinstance(prompt, list) else [{"content": prompt}]
    asked = [one for one in messages if isinstance(one, Mapping) and one.get("role", "user") == "user"]
    options = tuple(options_in_question(message_text(asked[-1]))) if asked and gold else ()
    return options if options and read_gold(gold, options, "", None)[0].kind in ("choice", "choices") else ()


def _other_chains(value: Any, owner: str) -> list[Chain]:
    value = lists_cell(value) or []
    chains = [native(chain) for chain in value if chain is not None] if isinstance(value, list | tuple) else [value]
    if not all(isinstance(chain, list | tuple) and (reference_steps(chain) or _is_blank(chain)) for chain in chains):
        raise InputError(f'{owner}: other_references must be a list of step lists, such as [["a", "b"], ["c"]].')
    if len(chains) >= MAX_CHAINS:
        raise InputError(f"{owner} has {len(chains) + 1} chains, and the limit is {MAX_CHAINS}.")
    return list(map(reference_steps, chains))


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
