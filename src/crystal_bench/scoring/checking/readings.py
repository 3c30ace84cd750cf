"""Check a response against its question's table, and say how far its answer rests on what it read rightly."""

from collections.abc import Sequence
from dataclasses import replace

from crystal_bench.records import Attempt, Question, Reading, StepCheck
from crystal_bench.scoring.checking.chart import read_chart
from crystal_bench.scoring.checking.claims import read_claim
from crystal_bench.scoring.checking.look_up import LookUp
from crystal_bench.scoring.checking.sentences import LONGEST_SENTENCE, Sentence
from crystal_bench.scoring.checking.values import Value, among
from crystal_bench.scoring.text.words import terms

BY_TABLE = "table"
_UNUSED_WEIGHT = 0.1


def look_up(sentences: Sequence[Sentence], question: Question) -> None:
    """Give a verdict to each sentence that the table shows to be false, or settles whole."""
    asked = " ".join([question.text, *question.choices])[-LONGEST_SENTENCE:]
    table = LookUp(read_chart(question.table), asked, question.tolerance or 0)
    for sentence in sentences:
        if sentence.claim.is_hypothetical or sentence.claim.plain.endswith("?"):
            continue
        verdicts = list(table.verdicts(sentence.claim.plain))
        sentence.readings = tuple(replace(one.reading, step=sentence.step) for one in verdicts if one.reading)
        if false := [one.reason for one in verdicts if one.is_true is False]:
            sentence.check = StepCheck("rejected", "; ".join(dict.fromkeys(false)), "misread fact", BY_TABLE)
        elif verdicts and all(one.is_true for one in verdicts) and not sentence.claim.computes:
            sentence.check = StepCheck(
                "verified", "; ".join(dict.fromkeys(one.reason for one in verdicts)), by=BY_TABLE
            )


def standing_readings(sentences: Sequence[Sentence]) -> tuple[Reading, ...]:
    """A reading that the response takes back, or only repeats, is left out."""
    standing = (one for sentence in sentences if sentence.check.kind != "withdrawn" for one in sentence.readings)
    return tuple(reversed({(one.cell, one.read): one for one in reversed(list(standing))}.values()))


def value_read(reading: Reading) -> Sequence[Value]:
    return read_claim(reading.read).values


def use_of_readings(sentences: Sequence[Sentence], attempt: Attempt) -> float:
    """The share of the cells behind the answer that were read rightly. Each other reading counts a tenth against it."""
    answer, chart = read_claim(attempt.parsed.answer[:LONGEST_SENTENCE]), read_chart(attempt.question.table)
    needed, results = list(answer.values), []
    for sentence in reversed([one for one in sentences if one.is_confirmed and one.claim.computes]):
        if any(among(value, needed) for value in sentence.claim.stated_values):
            results += sentence.claim.stated_values
            needed += [one for one in sentence.claim.values if one not in sentence.claim.stated_values]
    readings = standing_readings(sentences)
    right = [one for one in readings if one.is_right]
    used = {one.cell for one in right if any(among(value, needed) for value in value_read(one))}
    cells = {one.amount for one in needed if one.amount in chart.amounts and not among(one, results)}
    wanted = len(cells)
    if not results and not used:
        # An answer that is a name or a verdict rests on the rows that it and the question name.
        about = f"{attempt.question.text[-LONGEST_SENTENCE:]} {answer.plain}"
        rows = {chart.rows[one.position] for one in chart.mentions(about) if one.is_a_row}
        is_worked_out = bool(answer.values) and terms(answer.plain) not in map(terms, rows)
        used = set() if is_worked_out else {row for row in rows if any(one.cell.endswith(row) for one in right)}
        wanted = len(rows)
    unused = max(0, len(readings) - len(used))
    return len(used) / (max(len(used), wanted) + _UNUSED_WEIGHT * unused) if used else 0.0
