"""The one thing that each test changes in a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from string import ascii_uppercase

from crystal_bench.prompt import QUESTION_SLOT, build_prompt, with_options
from crystal_bench.records import Attempt, Question
from crystal_bench.reporting.probes import REPEAT
from crystal_bench.scoring.grading.equivalence import gist, same_answer
from crystal_bench.scoring.grading.gold import YES_OR_NO, golds_of
from crystal_bench.scoring.grading.options import option_spans, without_labels
from crystal_bench.scoring.text.quantities import Quantity, find_quantities
from crystal_bench.scoring.text.vocabulary import CONCLUSION

_AT_ONCE = f"""{QUESTION_SLOT}

Answer at once, without any reasoning. If options are listed, answer with one option's letter.
Reply with one JSON object and nothing else:
{{"answer": "..."}}"""
_PICTURES_TRIED = 50
# "B" alone labels something in the picture. It, "both A and C" and "none of the above" mean another thing once moved.
_TIED_TO_ITS_PLACE = re.compile(r"^\W*[A-Z]\W*$|\b[A-Z]\)? (?:and|or) \(?[A-Z]\b|(?i:\b(?:the above|of these)\b)")
_NAMES_THE_ANSWER = re.compile(r"\b(?:answer|option|choice)\b", re.IGNORECASE)
_LABELS = ("step ", "picture ", "image ", "figure ")


class NotApplicableError(Exception):
    """Its text is the reason."""


@dataclass(frozen=True, slots=True)
class Change:
    prompt: str
    picture_of: str | None
    """The question whose pictures are sent."""
    detail: str = ""


def change_for(test: str, attempt: Attempt, template: str, same_source: Sequence[Question]) -> Change:
    """`attempt` is the run's own. A question that was asked without pictures comes without them."""
    question, steps = attempt.question, attempt.parsed.steps
    own = question.id if question.pictures() else None
    prompt = build_prompt(question.text, question.choices, template)
    if not attempt.parsed.answer:
        raise NotApplicableError("the run has no answer")
    if test == REPEAT:
        return Change(prompt, own)
    if test == "options":
        moved = rotated(question)
        return Change(build_prompt(moved.text, moved.choices, template), own, "Each option moved one place up.")
    if test in ("blind", "other-picture"):
        if not own:
            raise NotApplicableError("it was asked without a picture")
        other = None if test == "blind" else _with_another_picture(question, same_source)
        return Change(prompt, other, f"The picture is that of question {other}." if other else "")
    if not steps:
        raise NotApplicableError("the run's response has no steps")
    if test == "no-steps":
        return Change(build_prompt(question.text, question.choices, _AT_ONCE), own)
    kept = _before_the_conclusion(attempt)
    if test == "steps-only":
        return Change(_continuing(question, kept, template), None)
    numbers = _own_numbers(kept, attempt)
    position, number = numbers[-1]
    is_a_comparison = not find_quantities(gist(attempt.parsed.answer, question))
    other = _another_number(number, [one for _, one in numbers] * is_a_comparison)
    wrong = kept[position][: number.start] + other + kept[position][number.end :]
    detail = f'The step "{kept[position]}" became "{wrong}".'
    return Change(_continuing(question, [*kept[:position], wrong], template), own, detail)


def _with_another_picture(question: Question, same_source: Sequence[Question]) -> str:
    """One with another gold answer is preferred, since its picture is less likely to lead to the same one."""
    drawn = Random(question.id).sample(same_source, min(len(same_source), _PICTURES_TRIED))
    own = question.pictures()
    for other in sorted(drawn, key=lambda other: other.gold == question.gold):
        if other.pictures() not in ([], own):
            return other.id
    raise NotApplicableError("its source has no other picture")


def rotated(question: Question) -> Question:
    """Move each option one place up, in the question's text and in its list. Stored replies rest on this order."""
    text, spans, choices = question.question, option_spans(question.question), without_labels(question.choices)
    written = [text[start:end] for start, end in spans]
    if (count := len(choices or written)) < 2:
        raise NotApplicableError("it has no options")
    if any(map(_TIED_TO_ITS_PLACE.search, choices or written)):
        raise NotApplicableError("an option's meaning depends on its place")
    if len(written) == count:
        for (start, end), option in reversed(list(zip(spans, written[1:] + written[:1], strict=True))):
            text = text[:start] + option + text[end:]
    letters = (sorted(ascii_uppercase[(one - 1) % count] for one in gold.wanted) for gold in golds_of(question))
    gold = tuple(", ".join(wanted) for wanted in letters if wanted) or question.gold
    return replace(question, question=text, choices=(*choices[1:], *choices[:1]), gold=gold)


def _before_the_conclusion(attempt: Attempt) -> list[str]:
    """Past the last step, one that merely mentions the answer may be a reading, so only a calculation of it goes."""
    steps, answer = list(attempt.parsed.steps), gist(attempt.parsed.answer, attempt.question)
    while steps:
        is_last = len(steps) == len(attempt.parsed.steps)
        may_conclude = is_last or "=" in steps[-1] or CONCLUSION.match(steps[-1])
        gives_the_answer = may_conclude and same_answer(steps[-1], answer, attempt.question)
        # "The value rises" says yes in other words.
        is_a_verdict = is_last and answer.lower() in YES_OR_NO and not re.search(r"\d", steps[-1])
        if not (gives_the_answer or is_a_verdict or _NAMES_THE_ANSWER.search(steps[-1])):
            return steps
        steps.pop()
    raise NotApplicableError("the run's steps are only a conclusion")


def _own_numbers(steps: Sequence[str], attempt: Attempt) -> list[tuple[int, Quantity]]:
    """Return the numbers that the question does not give, with their steps. Those that are used again come last."""
    question = attempt.question
    first_option = min(option_spans(question.question), default=(len(question.question),))[0]
    given = {number.value for number in find_quantities(f"{question.context} {question.question[:first_option]}")}
    texts = [*attempt.parsed.steps, attempt.parsed.answer]
    numbers = [(position, number) for position, text in enumerate(texts) for number in find_quantities(text)]
    last_use = {number.value: position for position, number in numbers}

    def may_change(position: int, number: Quantity) -> bool:
        # The "two" of "the two years" counts nothing that the answer needs.
        is_a_value = bool(re.search(r"\d", number.text)) or (number.value > 2 and not number.unit)
        is_a_label = steps[position][: number.start].lower().endswith(_LABELS)
        return is_a_value and not is_a_label and number.value not in given

    if not (own := [(at, number) for at, number in numbers if at < len(steps) and may_change(at, number)]):
        raise NotApplicableError("no step before the conclusion has a number of its own")
    return sorted(own, key=lambda placed: last_use[placed[1].value] > placed[0])


def _another_number(number: Quantity, rivals: Sequence[Quantity]) -> str:
    """The slip must be too large to pass for rounding. Among `rivals`, it makes another value the highest."""
    digits = re.search(r"\d(?:[\d,.]*\d)?", number.text)
    if not digits:
        return str(int(number.value) + 1)
    values = {abs(one.value) / number.magnitude for one in rivals} - {0}
    if len(values) > 1:
        other = min(values) / 2 if abs(number.value) / number.magnitude == max(values) else max(values) * 2
        written = f"{float(round(other, 0 if other > 2 and not number.has_decimals else 3)):.15g}"
    else:
        written = re.sub("[1-9]|0$", lambda digit: str(int(digit[0]) % 9 + 1), digits[0], count=1)
    return number.text[: digits.start()] + written + number.text[digits.end() :]


def _continuing(question: Question, steps: Sequence[str], template: str) -> str:
    listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, start=1))
    text = with_options(question.text, question.choices)
    return build_prompt(f"{text}\n\nYour steps so far:\n{listed}\n\nContinue from these steps.", None, template)
