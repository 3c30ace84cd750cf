"""Choose the final answer among the candidates. The question and the gold's kind may help, never its value.

1. The last marked answer wins, unless the model goes on to correct it.
2. Without a mark, it is the last sentence that concludes, stresses an answer, is only an answer, or replies to the
   question. Plans, and remarks on the answer or on the other options, are passed over.
3. Without such a sentence, it is the last that could be an answer, unless the rest only explains the first.

Within a sentence, what is stressed is preferred.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from crystal_bench.scoring.parsing.candidates import SECOND_THOUGHT, Candidate
from crystal_bench.scoring.text.assertions import asserted, is_a_remark, is_denied
from crystal_bench.scoring.text.quantities import find_quantities
from crystal_bench.scoring.text.vocabulary import BOUND, CONCLUSION, HEDGE, NEGATION, RETRACTION

# "Yes, ...", "B. ..." and a number on its own.
_VERDICT = re.compile(r"^(?:yes|no)\b(?:[,.!]|$| ?[-–—]) ?", re.IGNORECASE)
_BARE_ANSWER = re.compile(rf"{_VERDICT.pattern}|(?-i:\(?[A-J](?:[).:]|$))|[-$€£]?[\d.,]++%?$", re.IGNORECASE)
# "Of these, 2 are parked" goes on about what was said before.
_GOES_ON = re.compile(
    r"(?:(?:\S+ )?of (?:these|those|them)|they|its?|th(?:is|at) (?:\w+ )(?<! is )(?:is|sits|comes from)|you can"
    r"|(?:all )?the (?:others?|rest))\b(?!'s| (?:is|are) (?:an? |the )?\S+$)",
    re.IGNORECASE,
)
_OTHER_OPTION = re.compile(
    r"\b(?:[Oo]ptions?|[Cc]hoices?) \(?[A-J]\b|\b[A-J]\)?(?:,| and| or) \(?[A-J]\b|^\(?[A-J]\)?,? [a-z]"
)
_DISMISSES = re.compile(rf"{NEGATION.pattern}|\b(?:wrong|incorrect|ruled out|eliminated|too|would)\b", re.IGNORECASE)
_IDENTIFIES = re.compile(
    r"(?:it|this|that|there|they|the(?: \S+){1,3})(?:'s| is| are| shows| has| holds)\b", re.IGNORECASE
)
_IT_IS = re.compile(r"^(?:it|that)(?:'s| is) ", re.IGNORECASE)
_SUMS_UP = re.compile(
    r"=|\b(?:in all|in total|altogether|together|total(?=:| (?:is|of|comes|due)\b)|makes|leaves|gives)\b", re.IGNORECASE
)
_NO_HEDGE = re.compile(r"\bbetween\b|\bor (?:more|less|fewer|above|below|higher|lower)\b", re.IGNORECASE)
# The unit after a stressed number belongs to it.
_UNIT_WORDS = re.compile(r"(?:(?<=[\d%])[^\s\d,.;:)]*+(?: [^\s\d,.;:()]++(?! \S?\d)){0,2})?")
# "It should be 6" and "there are 7", after "wait".
_RESTATES = re.compile(
    r"\b(?:it(?:'s| is| says| reads| shows)|should be|there (?:are|is)|make that|i meant?|actually|instead)\b"
    r"|\b(?:is|are|be|get) (?:[-$]?\d\S*+|\(?[A-J]\)?)(?: \w++)?\.?$",
    re.IGNORECASE,
)
_CONFIRMS = re.compile(
    r"\b(?:correct|right|confirm\w*|checks out|consistent|stands|holds)\W*$|\bconfirms\b", re.IGNORECASE
)
# A phrase with one of these is a sentence, or only makes conversation.
_NO_NAME = re.compile(
    r"\b(?:is|are|was|were|has|have|it|i|we|you|this|that|let|hi|hello|h+m+|well|alright|interesting|thanks|see)\b|[=:]",
    re.IGNORECASE,
)
_NUMBER_OR_LETTER = re.compile(r"\d|\b[A-H]\b(?! [a-z])")
_SHORT_ANSWER_WORDS = 3
_BRIEF_STATEMENT_WORDS = 9
_SHARE_OF_AN_ECHO = 0.6

Test = Callable[[str], bool]
Echo = Callable[[str], float]


@dataclass(frozen=True)
class Expectation:
    """What the question and the gold's kind say about the answer. The gold's value is never part of it."""

    could_answer: Test | None = None
    """Whether a text holds a thing of the gold's kind."""
    echo: Echo = lambda _: 0.0
    """How far a text repeats the question: from 0 to 1, or more where it is about the very thing that was asked for."""
    may_be_a_verdict: bool = True
    """Whether yes or no could be the answer."""
    whole_answer: Callable[[str, str], str | None] = lambda reply, chosen: None
    """For an answer that is no single sentence, such as a transcript, finds it in the reply."""

    def fits(self, text: str) -> bool:
        said = asserted(text)
        return bool(said) and (self.could_answer is None or self.could_answer(said))


ANY_ANSWER = Expectation()


def choose(candidates: Sequence[Candidate], expected: Expectation) -> Candidate | None:
    fits = expected.fits
    if marked := [one for one in candidates if one.priority]:
        # A later "the answer is" about something else does not undo a box.
        fitting = [one for one in marked if one.rule != "announcement" or fits(one.text)]
        found = _correction([one for one in candidates if one.rule == SECOND_THOUGHT], fits, expected.echo)
        found = found or max(reversed(fitting or marked), key=lambda one: one.priority)
    else:
        found = _in_prose(candidates, expected) if candidates else None
    return found and replace(found, text=(_stressed(found, fits) or found.text).removesuffix(".").strip())


def _correction(sentences: Sequence[Candidate], fits: Test, echo: Echo) -> Candidate | None:
    """After "wait", a model may also check its answer and keep it."""
    if not sentences or (_CONFIRMS.search(last := sentences[-1].text) and not NEGATION.search(last)):
        return None
    for one in reversed(sentences):
        concludes = CONCLUSION.match(one.text) or one.stressed or _RESTATES.search(one.text)
        is_last_word = one is sentences[-1] and (_NUMBER_OR_LETTER.search(one.text) or echo(one.text))
        if fits(one.text) and (concludes or is_last_word or echo(one.text) >= _SHARE_OF_AN_ECHO):
            return replace(one, rule="correction")
    return None


def _in_prose(sentences: Sequence[Candidate], expected: Expectation) -> Candidate | None:
    fits, echo = expected.fits, expected.echo
    if not expected.may_be_a_verdict and len(sentences) > 1 and _VERDICT.match(sentences[0].text):
        # "Yes" only leads up to the value that was asked for.
        rest = replace(sentences[0], text=_VERDICT.sub("", sentences[0].text))
        sentences = sentences[1:] if re.match(r"$|(?:there is )?one\b", rest.text) else [rest, *sentences[1:]]
    start = max((at for at, one in enumerate(sentences) if RETRACTION.search(one.text)), default=0)
    if any(fits(one.text) for one in sentences[start:]):
        sentences = sentences[start:]
    first, last = sentences[0], sentences[-1]
    if len(sentences) > 1 and all(map(_is_only_a_value, sentences)):
        # Several bare answers are a hedge, or one answer in parts. The grader must see them all.
        is_explained = _BARE_ANSWER.match(first.text) and not any(_BARE_ANSWER.match(one.text) for one in sentences[1:])
        return first if is_explained else replace(first, text=", ".join(one.text for one in sentences), stressed=())
    possible = [one for one in sentences if any(map(fits, (one.text, *one.stressed))) and not _is_a_remark(one)]
    if possible[:1] == [first] and _is_a_count_before_its_items(sentences, echo):
        return replace(first, rule="opening statement")
    if found := _last_that_answers(possible, first, last, fits, echo):
        return found
    if not possible:
        return None if last.listed and len(sentences) > 1 else last
    if possible[0] is first is not last and _is_only_explained_by(first, possible[1:]):
        return replace(first, rule="opening statement")
    ends_in_a_list = possible[-1].listed and len(sentences) > 1
    return None if ends_in_a_list and not expected.could_answer else possible[-1]


def _last_that_answers(
    possible: Sequence[Candidate], first: Candidate, last: Candidate, fits: Test, echo: Echo
) -> Candidate | None:
    # After "I count 3 flags:", the last item of the list is no conclusion.
    counts_a_list = first.text.endswith(":") and _has_a_number(first)

    def stands_alone(one: Candidate) -> bool:
        return not one.listed or echo(one.text) > 1 or (one is last and not counts_a_list)

    own = list(filter(stands_alone, possible))
    stressing = [one for one in own if _stressed(one, fits, always=True)]
    closest = max([_SHARE_OF_AN_ECHO, *(echo(one.text) for one in own)])
    stresses_a_reply = first in stressing and (echo(first.text) >= _SHARE_OF_AN_ECHO or _is_only_named(first))
    opens = stresses_a_reply or (first in own and _opens_with_its_answer(first, last))
    for one in reversed(own):
        # After an opening answer, stress and echoes belong to its explanation.
        is_free = one is first or not opens
        reasons = {
            "conclusion": CONCLUSION.match(one.text) or (one is last and _SUMS_UP.search(one.text)),
            "bold": is_free and one in stressing and (one in (first, own[-1]) or len(stressing) == 1),
            "opening answer": one is first and _opens_with_its_answer(one, last),
            "closing answer": one is last and not one.listed and (_is_bare(one) or _is_only_named(one)),
            "reply to the question": echo(one.text) >= closest and (is_free or closest > 1),
        }
        if reason := next((name for name, holds in reasons.items() if holds), None):
            return replace(one, rule=reason)
    return None


def _opens_with_its_answer(first: Candidate, last: Candidate) -> bool:
    """True for "Portugal." before its reason. Without a full stop, a line in bold is a title."""
    is_a_title_or_item = first.listed or (first.stressed and not first.text.endswith("."))
    is_a_name = len(first.text.split()) <= _SHORT_ANSWER_WORDS + 1 and not _NO_NAME.search(first.text)
    names_it_first = is_a_name and first is not last and not is_a_title_or_item
    return _is_bare(first) or names_it_first


def _is_a_count_before_its_items(sentences: Sequence[Candidate], echo: Echo) -> bool:
    first, *rest = sentences
    works_on = any(CONCLUSION.match(one.text) or re.search(r"[-+*/×] ?[\d.]++ ?=|\btotal\b", one.text) for one in rest)
    is_closest = echo(first.text) >= max([_SHARE_OF_AN_ECHO, *(echo(one.text) for one in rest)])
    goes_on = bool(rest) and (rest[0].listed or re.match(r"They|Each|These|The\w+ are", rest[0].text))
    return bool(goes_on) and _has_a_number(first) and is_closest and not works_on


def _is_only_explained_by(first: Candidate, rest: Sequence[Candidate]) -> bool:
    """True for a count that is followed by its list, or a brief statement that the rest only goes on about."""
    if first.listed or asserted(first.text) != first.text:
        return False
    if all(one.listed for one in rest):
        return not rest or _has_a_number(first)
    identifies_briefly = len(first.text.split()) <= _BRIEF_STATEMENT_WORDS and bool(_IDENTIFIES.match(first.text))
    return identifies_briefly and all(_GOES_ON.match(one.text) or not _has_a_number(one) for one in rest)


def _has_a_number(sentence: Candidate) -> bool:
    return any(found.text.lower() != "one" for found in find_quantities(sentence.text))


def _is_a_remark(sentence: Candidate) -> bool:
    text = sentence.text
    dismisses = _OTHER_OPTION.search(text) and _DISMISSES.search(text) and (sentence.listed or not sentence.stressed)
    return bool(text.endswith("?") or is_a_remark(text) or dismisses)


def _is_bare(sentence: Candidate) -> bool:
    text = _IT_IS.sub("", sentence.text)
    is_an_amount = len(text.split()) <= _SHORT_ANSWER_WORDS and re.match(r"\W*\d", text)
    return bool(is_an_amount or _BARE_ANSWER.match(text)) and not sentence.listed


def _is_only_a_value(sentence: Candidate) -> bool:
    is_short = len(sentence.text.split()) <= _SHORT_ANSWER_WORDS or _BARE_ANSWER.match(sentence.text)
    return bool(is_short) and not re.search(r":(?!\d)", sentence.text)


def _is_only_named(sentence: Candidate) -> bool:
    """True for a line such as "Beagle" or "Breed: Beagle", which is no sentence."""
    parts = sentence.text.split(": ")
    is_a_sentence = len(parts) == 1 and sentence.text.endswith((".", "!"))
    return len(parts) <= 2 and not is_a_sentence and all(len(part.split()) <= _SHORT_ANSWER_WORDS + 1 for part in parts)


def _stressed(sentence: Candidate, fits: Test, always: bool = False) -> str | None:
    """Return the one stressed part that could be the answer. A plain sentence that only ends on it stays whole."""
    text = sentence.text
    parts = [part for part in sentence.stressed if part in text and fits(part) and not _is_a_label(part, text)]
    numbers = [part for part in parts if re.search(r"\d", part)]
    parts = numbers if len(numbers) == 1 and text.rstrip(".").endswith(numbers[0]) else parts
    if len(parts) != 1:
        return None
    start = text.rindex(parts[0])
    end = start + len(parts[0])
    if HEDGE.search(_NO_HEDGE.sub("", text[:start]) + text[start : end + 4] + _NO_HEDGE.sub("", text[end + 4 :])):
        return None
    if asserted(text) != text or is_denied(text, start, end) or BOUND.search(text, 0, start):
        return None
    rest = text[:start] + text[end:].rstrip(".!")
    ends_a_plain_sentence = end >= len(text.rstrip(".!")) and not ("," in rest or find_quantities(rest))
    if ends_a_plain_sentence and not always:
        return None
    unit = _UNIT_WORDS.match(text, end)
    return parts[0] + (unit[0] if unit else "")


def _is_a_label(part: str, text: str) -> bool:
    return part.endswith(":") or (f"{part}:" in text and not _BARE_ANSWER.match(part))
