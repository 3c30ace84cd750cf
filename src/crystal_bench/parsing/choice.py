"""Choose the final answer among the candidates. The question and the gold's kind may help, never its value."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from crystal_bench.records import Candidate
from crystal_bench.text.vocabulary import CONCLUSION

# "Yes, ...", "B. ..." and a number on its own.
_OPENING_ANSWER = re.compile(r"(?:yes|no)\b[,.!]|(?-i:\(?[A-J](?:[).]|$))|[-$]?[\d.,]++%?$", re.IGNORECASE)
# "Of these, 2 are parked" goes on about what was said before.
_GOES_ON = re.compile(
    r"(?:of (?:these|those|them)|\S+ of (?:these|those|them)|they|its?|the others?|note)\b(?! (?:is|are) \S+$)",
    re.IGNORECASE,
)
_SUMS_UP = re.compile(r"=|\b(?:in all|in total|altogether|total|makes|leaves|gives)\b", re.IGNORECASE)
_HAS_A_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten)\b", re.IGNORECASE)
_SHORT_ANSWER_WORDS = 3
_SHORT_REPLY = 3
_SHARE_OF_AN_ECHO = 0.6


def choose(
    candidates: Sequence[Candidate],
    could_answer: Callable[[str], bool] = lambda _: True,
    echo: Callable[[str], float] = lambda _: 0.0,
) -> Candidate | None:
    """`could_answer` says whether a text holds a thing of the gold's kind, `echo` how far it repeats the question."""
    marked = [one for one in candidates if one.rule != "sentence"]
    if marked:
        # A later "the answer is" about something else does not undo a box.
        fitting = [one for one in marked if one.rule != "announcement" or could_answer(one.text)]
        return max(reversed(fitting or marked), key=lambda one: one.priority)
    found = _in_unmarked_prose(candidates, could_answer, echo) if candidates else None
    return found and replace(found, text=found.text.removesuffix(".").strip())


def _in_unmarked_prose(
    sentences: Sequence[Candidate], could_answer: Callable[[str], bool], echo: Callable[[str], float]
) -> Candidate | None:
    first, last = sentences[0], sentences[-1]
    if CONCLUSION.match(last.text) and could_answer(last.text):
        return replace(last, rule="conclusion")
    if len(stressed := [one for one in sentences if one.bold and not one.listed]) == 1 and could_answer(
        stressed[0].text
    ):
        return replace(stressed[0], rule="bold")
    if _OPENING_ANSWER.match(first.text) and not any(_OPENING_ANSWER.match(one.text) for one in sentences[1:]):
        return replace(first, rule="opening answer")
    if all(len(one.text.split()) <= _SHORT_ANSWER_WORDS or _OPENING_ANSWER.match(one.text) for one in sentences):
        return replace(first, text=", ".join(one.text for one in sentences))
    fitting = [
        one for one in sentences if could_answer(one.text) and not one.listed and not one.text.endswith(("?", ":"))
    ]
    concluding = [one for one in fitting if CONCLUSION.match(one.text)]
    echoing = [one for one in fitting if echo(one.text) >= _SHARE_OF_AN_ECHO]
    if fitting and _SUMS_UP.search(fitting[-1].text) and fitting[-1] is last:
        return last
    if echoing:
        return replace(max(reversed(echoing), key=lambda one: echo(one.text)), rule="reply to the question")
    if concluding:
        return replace(concluding[-1], rule="conclusion")
    if last.listed and len(sentences) > 1:
        return (
            replace(first, rule="opening statement") if first in fitting and _HAS_A_NUMBER.search(first.text) else None
        )
    adds_no_number = _GOES_ON.match(last.text) or not _HAS_A_NUMBER.search(last.text)
    if first in fitting and len(sentences) <= _SHORT_REPLY and adds_no_number and not _SUMS_UP.search(last.text):
        return replace(first, rule="opening statement")
    return fitting[-1] if fitting else last
