"""The pipeline's first half: parse each response, and grade its answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from crystal_bench.answers import grade
from crystal_bench.inputs.join import Pair
from crystal_bench.parsing import parse_prediction
from crystal_bench.records import Attempt, Graded, Parsed, Question


class Judge(Protocol):
    name: str

    def decide(self, cases: Sequence[tuple[str, Sequence[str], str]]) -> list[bool | None]:
        """Return a verdict for each (question, gold, answer), or None where there is none."""


def to_attempt(pair: Pair) -> Attempt:
    question, prediction = pair
    parsed = parse_prediction(prediction)
    return Attempt(question, prediction, parsed, graded(parsed, question))


def with_judge(attempts: Sequence[Attempt], judge: Judge) -> list[Attempt]:
    """The judge sees only free-text answers that the rules reject."""
    judged = list(attempts)
    open_cases = {
        position: (one.question.question, one.question.gold, one.parsed.answer)
        for position, one in enumerate(attempts)
        if one.graded.rule == "text" and not one.graded.correct
    }
    verdicts = judge.decide(list(open_cases.values())) if open_cases else []
    for position, verdict in zip(open_cases, verdicts, strict=True):
        status = "judge_failed" if verdict is None else judged[position].graded.status
        judged[position] = replace(judged[position], graded=Graded(status, bool(verdict), bool(verdict), "judge"))
    return judged


def graded(parsed: Parsed, question: Question, tolerance: bool = True) -> Graded:
    """Without `tolerance`, which rewards have no use for, both verdicts are the exact one."""
    if not question.gold:
        return Graded("ok" if parsed.status == "no_answer" else parsed.status)
    case = (parsed.answer, question.gold, question.choices, question.question)
    exact = grade(*case)
    may_be_near = tolerance and not exact.correct and exact.rule in ("number", "maths")
    lenient = grade(*case, tolerance=True) if may_be_near else exact
    return Graded(parsed.status, lenient.correct, exact.correct, exact.rule)
