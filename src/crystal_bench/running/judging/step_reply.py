"""Read the step judge's reply. Its spelling may be loose, but it must cover every step and every required check."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from crystal_bench.records import Attempt, CheckOutcome, ErrorKind
from crystal_bench.running.judging.step_prompt import KINDS, LONGEST_REASON
from crystal_bench.scoring.parsing import visible_text
from crystal_bench.scoring.parsing.loose_json import read_loose

_OPENING = re.compile(r"""\{(?=\s*+["'“]?(?:steps|reference|stated|complete|checks)\b)""")
_OTHER_KINDS = {"unsupported number", "contradiction"}


def _word(value: Any) -> Any:
    return value.strip().lower().replace("_", " ") if isinstance(value, str) else value


def _kind(value: Any) -> Any:
    return word if isinstance(word := _word(value), str) and word in {*KINDS, *_OTHER_KINDS} else None


def _truth(value: Any) -> Any:
    return {"true": True, "false": False}.get(str(value).lower(), value)


class StepVerdict(BaseModel):
    step: int | None = None
    reason: Annotated[str, BeforeValidator(lambda text: str(text or "")[:LONGEST_REASON])] = ""
    outcome: Annotated[Literal["verified", "rejected", "ignored"], BeforeValidator(_word)]
    kind: Annotated[ErrorKind | None, BeforeValidator(_kind)] = None


class CheckVerdict(BaseModel):
    step: int | None = None
    outcome: Annotated[CheckOutcome, BeforeValidator(_word)]

    @model_validator(mode="before")
    @classmethod
    def _may_be_only_the_outcome(cls, value: Any) -> Any:
        return {"outcome": value} if isinstance(value, str) else value


class Reply(BaseModel):
    steps: list[StepVerdict]
    reference: int = 1
    stated: list[int]
    complete: Annotated[bool, Field(strict=True), BeforeValidator(_truth)]
    checks: Annotated[dict[str, CheckVerdict], BeforeValidator(lambda value: value or {})] = {}


class UnusableReplyError(ValueError):
    """Its message goes back to the judge, so it quotes nothing from the reply."""


def read_reply(text: str, attempt: Attempt) -> Reply:
    visible = visible_text(text)
    opening = _OPENING.search(visible)
    if not opening or not (found := read_loose(visible, opening.end())).complete:
        raise UnusableReplyError("it holds no whole JSON object with the steps.")
    try:
        reply = Reply.model_validate(found.value)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UnusableReplyError(f"{fault['loc'][0]}: {fault['msg']}.") from None
    count, question = len(attempt.parsed.steps), attempt.question
    if [one.step or number for number, one in enumerate(reply.steps, start=1)] != list(range(1, count + 1)):
        raise UnusableReplyError(f"it must judge each of the steps 1 to {count}, once and in order.")
    if not question.chains:
        reply = reply.model_copy(update={"reference": 1, "stated": []})
    elif not 1 <= reply.reference <= len(question.chains) or not all(
        1 <= number <= len(question.chains[reply.reference - 1]) for number in reply.stated
    ):
        raise UnusableReplyError("it names a reference, or a reference step, that does not exist.")
    checks = [reply.checks.get(name) for name, _ in question.required_checks]
    if not all(check and 0 <= (check.step or 0) <= count for check in checks):
        raise UnusableReplyError("it must give each required check an outcome, and a step that exists or null.")
    return reply
