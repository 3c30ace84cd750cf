"""The pipeline's first half: parse each response, and grade its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from crystal_bench.records import Attempt
from crystal_bench.scoring.grading import grade
from crystal_bench.scoring.grading.expectation import expectation
from crystal_bench.scoring.grading.gold import golds_of, known_type
from crystal_bench.scoring.inputs.join import Pair
from crystal_bench.scoring.parsing import parse_prediction


class Judge(Protocol):
    name: str

    def decide(self, cases: Sequence[tuple[str, Sequence[str], str]]) -> list[bool | None]:
        """Return a verdict for each (question, gold, answer), or None where there is none."""


def to_attempt(pair: Pair) -> Attempt:
    question, prediction = pair
    if not question.gold:
        parsed = parse_prediction(prediction)
        return Attempt(question, prediction, parsed, "ok" if parsed.status == "no_answer" else parsed.status)
    answer_type = known_type(question.answer_type)
    parsed = parse_prediction(prediction, expectation(golds_of(question)[0], question.question))
    verdict = partial(grade, parsed.answer, question.gold, question.choices, question.question, answer_type=answer_type)
    exact = lenient = verdict()
    tolerance = question.has_the_papers_tolerance or question.tolerance
    if tolerance and not exact.correct and exact.rule in ("number", "maths"):
        lenient = verdict(tolerance=tolerance)
    return Attempt(question, prediction, parsed, parsed.status, lenient.correct, exact.correct, exact.rule)


def with_judge(attempts: Sequence[Attempt], judge: Judge) -> Iterator[Attempt]:
    """The judge sees only free-text answers that the rules reject."""
    rejected = list(dict.fromkeys(one for one in attempts if one.rule == "text" and not one.correct))
    cases = [(one.question.question, one.question.gold, one.parsed.answer) for one in rejected]
    verdicts = dict(zip(rejected, judge.decide(cases) if cases else [], strict=True))
    for one in attempts:
        if one in verdicts:
            status = "judge_failed" if verdicts[one] is None else one.status
            one = replace(one, status=status, correct=verdicts[one], exact_correct=verdicts[one], rule="judge")
        yield one
