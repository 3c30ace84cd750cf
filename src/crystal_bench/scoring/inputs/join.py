"""The one join: give each question its predictions."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Prediction, Question
from crystal_bench.scoring.inputs.predictions import prediction_rows, to_prediction
from crystal_bench.scoring.inputs.questions import to_questions

Pair = tuple[Question, Prediction]
_NAMES_AN_ID = re.compile(r"(?:\b|_|^[pqu])(?:id|idx|index|key|number|no)$", re.IGNORECASE)
# Fewer small numbers than this may be a score or a count that happens to look like ids.
_FEWEST_NUMBERS = 5


def read_pairs(predictions: Any, references: Any) -> tuple[list[Pair], list[str]]:
    """Convert and join what a caller gave. Return the pairs, and notes on how it was read."""
    notes: list[str] = []
    questions, have_ids = to_questions(references)
    given = list(map(to_prediction, prediction_rows(predictions)))
    given = with_found_ids(given, questions, notes.append, "rename it to 'id'")
    return join(given, questions, notes.append, have_ids), notes


def join(
    predictions: Sequence[Prediction],
    questions: Sequence[Question],
    say: Callable[[str], object],
    questions_have_ids: bool = True,
) -> list[Pair]:
    """Predictions with ids are joined on them, others by position. Pairs come in the questions' order.

    Every question gets as many samples as the one with the most. What it lacks is `missing`, and scores 0.
    """
    keyed = [prediction for prediction in predictions if prediction.id is not None]
    if keyed and len(keyed) < sum(one.id is not None or one.finish != "missing" for one in predictions):
        raise InputError("Some predictions have an id and some have none. Give every prediction an id, or none.")
    # Questions without ids are numbered by position, which only numeric ids can name.
    if not questions_have_ids and (named := [one.id for one in keyed if not str(one.id).isdecimal()]):
        raise InputError(
            f"The predictions have ids, such as {named[0]!r}, and the references have none. "
            "Give the references the same ids, or leave the predictions' out to pair the rows by position."
        )
    if keyed or not predictions:
        # A row that stands twice, word for word, is one response.
        first: dict[object, Prediction] = {}
        is_first = [first.setdefault((one.id, one.sample, one.text, one.parsed), one) is one for one in keyed]
        _say_padded([one for one, flag in zip(keyed, is_first, strict=True) if not flag], say)
        return _by_id(list(first.values()), questions)
    if len(predictions) != len(questions):
        raise InputError(
            f"There are {len(predictions):,} predictions for {len(questions):,} references. "
            "Give one for each, in order, or give both sides ids."
        )
    pairs = _by_position(predictions, questions)
    padding = _padding(pairs)
    _say_padded([pairs[position][1] for position in sorted(padding)], say)
    return [pair for position, pair in enumerate(pairs) if position not in padding]


def _padding(pairs: Sequence[Pair]) -> set[int]:
    """A distributed evaluation fills its last batch with a few rows again, which then have one sample too many."""
    counts = Counter(question for question, _ in pairs)
    least = min(counts.values())
    surplus = {position for position, (_, one) in enumerate(pairs) if (one.sample or 0) >= least}
    is_padding = 2 * len(surplus) < len(counts) and max(counts.values()) == least + 1
    if not is_padding:
        return set()
    responses = [(question, one.text, one.parsed) for question, one in pairs]
    earlier = {response for position, response in enumerate(responses) if position not in surplus}
    if differing := [pairs[position][0].id for position in sorted(surplus) if responses[position] not in earlier]:
        raise InputError(
            f"The questions {some_of(differing)} have one more response than the others, and it is no copy. "
            "Remove it, or give every prediction an 'id' and number a question's responses in 'sample'."
        )
    return surplus


def _say_padded(repeated: Sequence[Prediction], say: Callable[[str], object]) -> None:
    if repeated:
        ids = some_of(one.id for one in repeated)
        say(f"The rows {ids} came twice, as when a distributed evaluation pads a batch. Each is counted once.")


def _by_position(predictions: Sequence[Prediction], questions: Sequence[Question]) -> list[Pair]:
    """A question that is listed again gets its next sample."""
    seen: Counter[Question] = Counter()
    pairs = []
    for question, prediction in zip(questions, predictions, strict=True):
        pairs.append((question, replace(prediction, id=question.id, sample=seen[question])))
        seen[question] += 1
    return pairs


def _by_id(predictions: Sequence[Prediction], questions: Sequence[Question]) -> list[Pair]:
    known: dict[str, Question] = {}
    if differing := [question.id for question in questions if known.setdefault(question.id, question) != question]:
        raise InputError(f"Duplicate reference ids: {some_of(dict.fromkeys(differing))}. Keep one row for each id.")
    # The benchmark's authors name a request for row 7 "sample-7".
    predictions = [
        one if one.id in known or (bare := str(one.id).removeprefix("sample-")) not in known else replace(one, id=bare)
        for one in predictions
    ]
    if unknown := [prediction for prediction in predictions if prediction.id not in known]:
        first = unknown[0]
        fault = f"Unknown prediction ids: {some_of(prediction.id for prediction in unknown)}"
        raise InputError(
            f"{f'{first.place}: unknown id {first.id!r}' if first.place else fault}. The references have ids such as "
            f"{questions[0].id!r}; check that they are the ones these predictions were made for."
        )
    samples: dict[str, dict[int, Prediction]] = {key: {} for key in known}
    for prediction in predictions:
        _add_sample(samples[str(prediction.id)], prediction)
    most = max(1, *map(len, samples.values()))
    return [(question, one) for key, question in known.items() for one in _filled(key, samples[key], most)]


def _add_sample(samples: dict[int, Prediction], prediction: Prediction) -> None:
    number = prediction.sample or 0
    if earlier := samples.get(number):
        fault = f"Duplicate prediction ids: {prediction.id!r}"
        if prediction.place:
            fault = f"{prediction.place}: duplicate id {prediction.id!r}, first seen at {earlier.place}"
        raise InputError(f"{fault}. Keep one row for each id, or number a question's responses in 'sample'.")
    samples[number] = prediction


def _filled(key: str, samples: dict[int, Prediction], most: int) -> list[Prediction]:
    free = islice((number for number in count() if number not in samples), most - len(samples))
    filled = samples | {number: Prediction(key, number, finish="missing") for number in free}
    return [filled[number] for number in sorted(filled)]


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
