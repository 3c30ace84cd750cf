"""Show what a reward pays for scripted completions on a user's own rows, before any training."""

import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, permutations, product
from random import Random
from statistics import fmean
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.prompt import format_reply
from crystal_bench.records import Attempt, Chain, Prediction, Question
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.checking.chart import read_chart
from crystal_bench.scoring.checking.claims import read_claim
from crystal_bench.scoring.inputs.columns import REFERENCES
from crystal_bench.scoring.inputs.rows import is_picture_column
from crystal_bench.scoring.parsing.marks import opens_thinking
from crystal_bench.training.batch import batch_attempts

REFERENCE, ANSWER_ALONE, WRONG_ANSWER = "the reference", "the right answer alone", "a wrong answer"
CHANGED, RECITED = "the reference with one change", "the whole table recited"
ECHO, FILLER, ANOTHER = "an echo of the question", "filler", "another question's reference"

_FILLER = ("Let me look at the image carefully.", "I consider each detail in turn.", "This leads to the answer.")
_PAIRS = ("left right", "above below", "more fewer", "higher lower", "larger smaller", "red blue", "black white")
_OPPOSITES = dict(pair.split()[::direction] for pair in _PAIRS for direction in (1, -1))
_CHANGES: tuple[tuple[str, Callable[[re.Match[str]], str]], ...] = (
    (r"\b\d{1,9}\b", lambda number: str(int(number[0]) + 3)),
    (rf"\b(?:{'|'.join(_OPPOSITES)})\b", lambda word: _OPPOSITES[word[0]]),
    (r"\b(?:is|are|was|were)\b(?! not)", lambda verb: f"{verb[0]} not"),
)
_ROWS_SURVEYED, _MOST_RECITED = 1_000, 50
# Smaller differences, and ties in fewer rows, are not worth a remark.
_NOTABLE_GAIN, _NOTABLE_SHARE = 0.05, 0.25


def check_reward(reward: Callable[..., Any], dataset: Any, *, rows: int = 12, seed: int = 0) -> Any:
    """Print what each kind of scripted completion earns on a sample of `rows` rows, and return that as a DataFrame.

    `attrs` holds `unscored` (the share of rows for each cause), `seconds` (for one batch) and `remarks`.
    """
    import datasets
    import pandas as pd

    dataset = datasets.Dataset.from_list(dataset) if isinstance(dataset, list) else dataset
    if not isinstance(dataset, datasets.Dataset) or not len(dataset) or rows < 1:
        raise InputError("check_reward needs rows: one split as a datasets.Dataset, or a list of dicts.")
    surveyed = dataset.select(Random(seed).sample(range(len(dataset)), min(len(dataset), _ROWS_SURVEYED)))
    texts = _as_a_trainer_passes(surveyed.remove_columns(list(filter(is_picture_column, dataset.column_names))))
    attempts = batch_attempts([""] * len(surveyed), texts, ["answer"], getattr(reward, "_columns", REFERENCES))
    causes = list(map(_why_unscored, attempts))
    # Rows without steps still show what an answer earns, so they serve where there are no others.
    answered = [position for position, one in enumerate(attempts) if one.exact_correct is not None]
    chosen = ([position for position in answered if not causes[position]] or answered)[:rows]
    if not chosen:
        raise InputError("No row has a usable gold answer, so this reward can pay nothing.")
    paid, seconds = _pay(reward, surveyed.select(chosen), [attempts[position].question for position in chosen])

    table = pd.DataFrame(
        {"completion": kind, "rows": len(earned), "reward": fmean(earned.values()), "highest": max(earned.values())}
        for kind, earned in paid.items()
    )
    unscored = {cause: count / len(causes) for cause, count in Counter(filter(None, causes)).items()}
    table.attrs = {"unscored": unscored, "seconds": seconds, "remarks": _remarks(paid)}
    notes = [f"{share:.1%} of {len(causes):,} rows have {cause}." for cause, share in unscored.items()]
    lines = [
        table.to_string(index=False, float_format="{:.2f}".format),
        *table.attrs["remarks"],
        *(notes or [f"All of {len(causes):,} rows can be scored."]),
        f"A batch of {len(chosen)} completions took up to {seconds:.1f} s.",
    ]
    print("\n".join(lines))  # noqa: T201
    return table


def _as_a_trainer_passes(dataset: Any) -> dict[str, Any]:
    return {"prompts" if name == "prompt" else name: cells for name, cells in dataset[:].items()}


def _why_unscored(attempt: Attempt) -> str:
    if attempt.exact_correct is None:
        return "no usable gold answer, so they earn nothing"
    return (
        "" if attempt.question.steps or attempt.question.table else "no reference steps, so only their answer is paid"
    )


def _pay(reward: Callable[..., Any], dataset: Any, questions: Sequence[Question]) -> tuple[dict[str, Any], float]:
    """Return each kind's pay by row, and the longest time of a batch. The first batch also loads the models."""
    columns = _as_a_trainer_passes(dataset)
    prompts = columns.get("prompts") or [None] * len(questions)
    openings = ["</think>" if isinstance(prompt, str) and opens_thinking(prompt) else "" for prompt in prompts]
    others = [*questions[1:], questions[0]]
    scripts = [_completions(question, other.steps) for question, other in zip(questions, others, strict=True)]
    paid, seconds = {}, []
    for kind in (REFERENCE, ANSWER_ALONE, WRONG_ANSWER, ECHO, FILLER, CHANGED, RECITED, ANOTHER):
        if rows := [row for row, script in enumerate(scripts) if kind in script]:
            batch = {name: [cells[row] for row in rows] for name, cells in columns.items()}
            start = time.perf_counter()
            earned = reward(completions=[openings[row] + scripts[row][kind] for row in rows], **batch)
            seconds.append(time.perf_counter() - start)
            # Trainers count None as 0.
            paid[kind] = {row: value or 0.0 for row, value in zip(rows, earned, strict=True)}
    return paid, max(seconds[1:])


def _completions(question: Question, other_steps: Chain) -> dict[str, str]:
    """All but one end in the right answer. A kind that cannot be made for the row is left out."""
    chains = {REFERENCE: question.steps, ANSWER_ALONE: (), FILLER: _FILLER}
    if question.question:
        chains[ECHO] = (question.question,)
    if changed := _with_one_change(question.steps):
        chains[CHANGED] = changed
    if question.table and not question.steps:
        chains |= _from_the_table(question)
    if other_steps and other_steps != question.steps:
        chains[ANOTHER] = other_steps
    replies = {kind: format_reply(steps, question.gold[0]) for kind, steps in chains.items()}
    for answer in (*question.choices, *_with_one_change(question.gold[:1]), "something else"):
        reply = format_reply(chains[REFERENCE], answer)
        if not to_attempt((question, Prediction(text=reply))).exact_correct:
            return replies | {WRONG_ANSWER: reply}
    return replies


def _from_the_table(question: Question) -> dict[str, Chain]:
    """Without a chain, the reference reads the rows that the question or its answer names, and works on two of them."""
    chart, gold = read_chart(question.table), question.gold[0]
    mentions = list(chart.mentions(f"{question.text} {gold}"))
    series = [chart.series[one.position] for one in mentions if not one.is_a_row] or chart.series[:1]
    cells = {(row, chart.cell_name(row, one)): cell for one in series for row, cell in one.cells.items()}
    readings = {place: f"{place[1]} is {cell.text}." for place, cell in cells.items()}
    rows = {one.position for one in mentions if one.is_a_row}
    needed = [place for place in cells if place[0] in rows]
    needed = needed or [place for place, cell in cells.items() if cell.text == gold][:1]
    if not needed:
        return {}
    sums = (
        f"{cells[one].amount:g} {sign} {cells[other].amount:g} = {gold}."
        for (one, other), sign in product(permutations(needed[:6], 2), "-+/*")
    )
    work = [text for text in sums if {one.truth for one in read_claim(text).equations} == {"true"}][:1]
    far_off = 3 * max(abs(cell.amount) for cell in cells.values()) + 1
    steps = (*map(readings.__getitem__, needed), *work)
    recited = (*islice(readings.values(), _MOST_RECITED), *steps)
    return {REFERENCE: steps, CHANGED: (f"{needed[0][1]} is {far_off:g}.", *steps[1:]), RECITED: recited}


def _with_one_change(steps: Chain) -> Chain:
    for pattern, replacement in _CHANGES:
        for position, step in enumerate(steps):
            if (changed := re.sub(pattern, replacement, step, count=1)) != step:
                return (*steps[:position], changed, *steps[position + 1 :])
    return ()


def _remarks(paid: Mapping[str, Mapping[int, float]]) -> list[str]:
    remarks = []
    for kind, earned in paid.items():
        ties = sum(value >= paid[REFERENCE][row] for row, value in earned.items())
        gain = fmean(value - paid[ANSWER_ALONE][row] for row, value in earned.items())
        if kind != REFERENCE and ties >= _NOTABLE_SHARE * len(earned):
            remarks.append(f"{kind.capitalize()} earns as much as the reference in {ties} of {len(earned)} rows.")
        elif kind in (WRONG_ANSWER, ECHO, FILLER, ANOTHER) and gain > _NOTABLE_GAIN:
            remarks.append(f"{kind.capitalize()} earns {gain:.2f} more than the right answer alone.")
    return remarks
