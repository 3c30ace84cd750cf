"""Never pair rows by position while one of their columns says that they are in another order."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from crystal_bench.errors import InputError
from crystal_bench.records import Prediction, Question

_NAMES_AN_ID = re.compile(r"(?:\b|_|^[pqu])(?:id|idx|index|key|number|no)$", re.IGNORECASE)
# Fewer small numbers than this may be a score or a count that happens to look like ids.
_FEWEST_NUMBERS = 5


def with_found_ids(
    predictions: list[Prediction], questions: Sequence[Question], say: Callable[[str], object], mend: str
) -> list[Prediction]:
    """Pair predictions that have no id by a column that names their questions. Refuse one that only seems to."""
    if len(predictions) < 2 or any(one.id is not None for one in predictions):
        return predictions
    orders, doubtful = {}, []
    for name in predictions[0].others:
        cells = [one.others.get(name, "") for one in predictions]
        are_numbers, names_an_id = all(map(str.isdecimal, cells)), _NAMES_AN_ID.search(name)
        is_distinct = len({(cell, one.sample) for cell, one in zip(cells, predictions, strict=True)}) > 0.9 * len(cells)
        if not is_distinct or (are_numbers and len(cells) < _FEWEST_NUMBERS and not names_an_id):
            continue
        found = max(_positions(name, cells, questions), key=len)
        if len(found) == len(cells):
            orders[tuple(found)] = name
        elif 2 * len(found) >= len(cells):
            doubtful += [name] * (found != sorted(found))
        elif are_numbers and names_an_id and questions[0].id != "0":
            doubtful += [name] * (cells != sorted(cells, key=int))
    # A column in the references' own order may be a row counter, so it settles nothing against another.
    if len(orders) > 1:
        orders.pop(tuple(range(len(questions))), None)
    if len(orders) > 1 or (doubtful and not orders):
        raise InputError(
            f"the column {[*orders.values(), *doubtful][0]!r} looks like ids, in another order than the references', "
            f"whose first id is {questions[0].id!r}. Give it the references' ids and {mend}, "
            "or remove it to pair the rows by position."
        )
    for order, name in orders.items():
        say(f"The column {name!r} names the references, so rows are paired by it.")
        return [replace(one, id=questions[position].id) for one, position in zip(predictions, order, strict=True)]
    return predictions


def _positions(name: str, cells: Sequence[str], questions: Sequence[Question]) -> Iterator[list[int]]:
    """For each column of the references that tells them apart, yield the rows that the cells name."""
    ids = [question.id for question in questions]
    columns = (ids, [question.question for question in questions], [one.groups.get(name, "") for one in questions])
    yield []
    for keys, wanted in (*((column, cells) for column in columns), (_numbers_in(ids), _numbers_in(cells))):
        if len(positions := {key: position for position, key in enumerate(keys) if key}) == len(keys):
            found = [positions[cell] for cell in wanted if cell in positions]
            # A number in common is a sign of ids, and too little to pair by.
            yield found if wanted is cells else found[:-1]


def _numbers_in(ids: Sequence[str]) -> list[str]:
    """Return the 17 of "chart-017.png"."""
    return [found[1] if (found := re.fullmatch(r"[^\d\s]*0*(\d+)[^\d\s]*", one)) else "" for one in ids]
