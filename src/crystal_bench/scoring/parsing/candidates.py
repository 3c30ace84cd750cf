"""Find every place where prose may state its final answer, each with the rule that found it and a priority."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from crystal_bench.scoring.parsing.prose import ProseStep, split_steps
from crystal_bench.scoring.text.assertions import is_in_a_denied_clause
from crystal_bench.scoring.text.sentences import split_sentences
from crystal_bench.scoring.text.vocabulary import CONCLUSION, RETRACTION
from crystal_bench.scoring.text.whitespace import plain_whitespace

# Of marks with equal priority, the later wins. A correction takes an earlier mark's place.
_PRIORITIES = {"correction": 2, "tag": 2, "box": 1, "label": 1, "announcement": 1}
SECOND_THOUGHT = "sentence after a retraction"

_ANSWER_WORDS = (
    r"answer|antwort|réponse|respuesta|resposta|risposta|antwoord|odpowiedź|cevap|jawaban|ответ|відповідь|उत्तर|উত্তর"
    r"|الإجابة|الجواب|đáp án|คำตอบ"
)
_UNSPACED_ANSWER_WORDS = "(?:最终|正确|最終)?(?:答案|答え|解答|正解|정답)|答|답"
_TAG_NAME = "(?:answer|final_answer|conclusion)"
_TAG = re.compile(rf"<{_TAG_NAME}>((?:(?!</?{_TAG_NAME}>).)*+)(?:</{_TAG_NAME}>|\Z)", re.IGNORECASE | re.DOTALL)
_BOX_OR_BRACE = re.compile(r"(?P<box>\\(?:boxed|fbox) ?\{)|\\.|[{}]")
_STARTS_A_LINE_OR_SENTENCE = r"(?:^[ #>*◦\-]*+(?:\d{1,4}[.)] \**+)?|(?<=[.!?] )\**+|(?<=[。！])|\\text\{)"
_LABEL = re.compile(
    rf"{_STARTS_A_LINE_OR_SENTENCE}(?:(?:the )?(?:final|correct(?:ed)?|revised|updated|finale|richtige) |(?:최종 ))?"
    rf"(?:{_ANSWER_WORDS}|{_UNSPACED_ANSWER_WORDS})(?: finale?)?\**+ ?(?:[:：]|\**+$)"
    # GSM8K's two labels. Elsewhere than on the last line, they are a heading and an option.
    r"|^(?:####|(?-i:A):) (?=[^\n]*+\s*+\Z)|^#### (?=[-$]?[\d,.]++$)",
    re.IGNORECASE | re.MULTILINE,
)
_LABELLED = re.compile(r"[\s*]*+(?:(?:\\\[|\$\$)\s*+)?([^\n]*+)")
_ANNOUNCEMENT = re.compile(
    rf"\b(?:{_ANSWER_WORDS}|(?:correct|right|best|closest) (?:option|choice))"
    r"(?: to (?:the|this) \w++| finale?| correcta)?"
    r" (?:is|would be|should be|must be|ist|lautet|est|es|é|è)\b"
    rf"[\s:]*+|(?:(?:{_UNSPACED_ANSWER_WORDS})(?:是|为|は|은|는)|(?:故|所以|因此|应)选择?)[\s:：]*+",
    re.IGNORECASE,
)
_SCALE_AFTER_A_BOX = re.compile(r"(?<=\d\})(?:[$ \\)]|text\{){0,8}+(%|thousand|[mb]illion|trillion)")
_LEAD_IN = re.compile(r"\b(?:(?:the|my|final|correct) )+$", re.IGNORECASE)
_POLITE_ENDING = re.compile(r"(?:です|である|입니다|이다)?[.。]?$")
# "..., or maybe 9" in a sentence of its own.
_AFTERTHOUGHT = re.compile(
    r"(?:or|alternatively|maybe|perhaps|otherwise)\b|.{0,20}\b(?:could|might|may) (?:also|instead) be\b", re.IGNORECASE
)
_BETWEEN_ALTERNATIVES = re.compile(r"(?:[\s,;/$.]|\\[()]|\b(?:or|and|maybe|perhaps|alternatively)\b)*+", re.IGNORECASE)
_ONLY_FILLER = re.compile(r"(?:[\W_]|\b(?:therefore|thus|hence|so|the|my|final|correct|is|die|la)\b)*+", re.IGNORECASE)
_NEW_QUESTION = re.compile(
    r"(?:^[ #*]*+|(?<=</answer>))(?:question|q|problem|human|user)(?: \d++)?\**+:", re.IGNORECASE | re.MULTILINE
)
_TALKS_TO_THE_READER = re.compile(
    r"\b(?:let me know|feel free|hope|(?:happy|glad) to|thanks|thank you|you're welcome|good luck"
    r"|have a \w+ day|anything else|if you(?:'d| would| need| want| have| like)|(?:don't|do not) hesitate"
    r"|just (?:ask|say|tell)|shall i|i can also)\b|[?？]$|希望|如果你|如有",
    re.IGNORECASE,
)
_DESCRIBES = re.compile(
    r"(?:(?:\w+ly )?(?:\w{2,}[^e\W]ed|given|found|shown|taken|read|written|consistent|accurate|correct|exact) "
    r"(?:to|by|on|in|from|using|as|with|off)|(?:simple|clear|obvious|easy)\b|in [a-z]+s\b)"
)
_LETTER_AND_TEXT = re.compile(r"\**\(?[A-J][.)]\**$")
_BARE_VALUE = re.compile(r"(?P<number>[-$]?\d[\d.,]*+%?)|\(?(?P<letter>[A-J])\)?")
_LONGEST_ANNOUNCED = 2_100
_LONGEST_BARE_ANSWER = 4
_LONGEST_AFTERTHOUGHT = 9


@dataclass(frozen=True, slots=True)
class Candidate:
    """A text that may be the final answer, and the rule that found it. `stressed` are its parts in bold."""

    text: str
    rule: str
    listed: bool = False
    stressed: tuple[str, ...] = ()

    @property
    def priority(self) -> int:
        """0 for a sentence without a mark."""
        return _PRIORITIES.get(self.rule, 0)


@dataclass(frozen=True, slots=True)
class _Mark:
    answer: str
    start: int
    end: int
    rule: str
    answer_end: int | None = None
    """Where a label's answer ends, if its line goes on."""


def read_prose(text: str) -> tuple[list[str], list[Candidate]]:
    """Return the steps, without what only announces the answer, and the candidates in the text's order."""
    text = _first_question(plain_whitespace(text))
    tags = [_Mark(tag[1], *tag.span(), "tag") for tag in _TAG.finditer(text)]
    untagged = _without(text, tags)
    labels = list(_labels(untagged))
    sentences = _without_sign_off(split_steps(_without(untagged, labels)), keep_one=not (tags or labels))
    steps = [sentence.whole for sentence in sentences if not _only_announces(sentence.text)]
    if tags:
        answers = dict.fromkeys(filter(None, (_unwrap(tag.answer) for tag in _after_retractions(text, tags))))
        return steps, [Candidate(" or ".join(answers), "tag"), *_corrections(text[tags[-1].end :])]
    return steps, [*_sentence_candidates(sentences), *_marked_candidates(text, _marks(text, labels))]


def _after_retractions(text: str, tags: list[_Mark]) -> list[_Mark]:
    gaps = (text[one.end : other.start] for one, other in pairwise(tags))
    restarts = [position for position, gap in enumerate(gaps, start=1) if _retraction(gap) is not None]
    return tags[max(restarts, default=0) :]


def _retraction(text: str) -> int | None:
    """Return where the last sentence starts that takes something back."""
    taking_back = [one for one in split_sentences(text) if RETRACTION.search(one.lstrip("*.$ "))]
    return text.rfind(taking_back[-1]) if taking_back else None


def _corrections(after: str) -> Iterator[Candidate]:
    """Yield what takes a marked answer's place, if the text after the mark takes it back."""
    if (start := _retraction(after)) is None:
        return
    rest = after[start:]
    runs = _runs(rest, _marks(rest, list(_labels(rest))))
    if runs:
        yield Candidate(_joined(rest, runs[-1]), "correction")
    else:
        sentences = _sentence_candidates(_without_sign_off(split_steps(rest, whole_items=False), keep_one=False))
        yield from (replace(one, rule=SECOND_THOUGHT) for one in sentences)


def _first_question(text: str) -> str:
    """A base model answers, and then goes on to ask itself the next question."""
    marks = (pattern.search(text) for pattern in (_TAG, _LABEL, _ANNOUNCEMENT, re.compile(r"\\boxed")))
    answered = min((found.start() for found in marks if found), default=None)
    following = None if answered is None else _NEW_QUESTION.search(text, answered + 1)
    return text[: following.start()] if following else text


def _without_sign_off(sentences: list[ProseStep], keep_one: bool) -> list[ProseStep]:
    end = len(sentences)
    while end > keep_one and is_sign_off(sentences[end - 1].text):
        end -= 1
    return sentences[:end]


def is_sign_off(sentence: str) -> bool:
    states_a_result = CONCLUSION.match(sentence) or _ANNOUNCEMENT.search(sentence) or re.search(r"=|\\boxed", sentence)
    return bool(_TALKS_TO_THE_READER.search(sentence)) and not states_a_result


def _without(text: str, marks: list[_Mark]) -> str:
    starts, ends = [0, *(mark.end for mark in marks)], [*(mark.start for mark in marks), len(text)]
    return "\n".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _marks(text: str, labels: list[_Mark]) -> list[_Mark]:
    """A mark inside another is that one's wrapping, as in "Answer: \\boxed{7}"."""
    outer: list[_Mark] = []
    for mark in sorted([*labels, *_announcements(text), *_boxes(text)], key=lambda mark: mark.start):
        if mark.answer.strip() and (not outer or mark.start >= outer[-1].end):
            outer.append(mark)
    return outer


def _labels(text: str) -> Iterator[_Mark]:
    position = 0
    while label := _LABEL.search(text, position):
        rest = _LABELLED.match(text, label.end())
        assert rest
        position = rest.end()
        answer = rest[1].rstrip("} ") if label[0].startswith("\\text") and "{" not in rest[1] else rest[1]
        first, *others = list(split_sentences(answer)) or [""]
        # What follows the answer's own sentence is an explanation, unless it is one more answer.
        is_explained = others and not any(_BARE_VALUE.fullmatch(_unwrap(one)) for one in others)
        if is_explained and not _LETTER_AND_TEXT.match(first):
            answer = first
        yield _Mark(answer, label.start(), position, "label", rest.start(1) + len(answer))


def _announcements(text: str) -> Iterator[_Mark]:
    position = 0
    while found := _ANNOUNCEMENT.search(text, position):
        start = found.end()
        answer = next(split_sentences(text[start : start + _LONGEST_ANNOUNCED]), "")
        position = start + len(answer)
        lead_in = _LEAD_IN.search(text, max(0, found.start() - 30), found.start())
        points_back = text[max(0, found.start() - 5) : found.start()].lower() in ("this ", "that ")
        if states_an_answer(answer) and not points_back and not is_in_a_denied_clause(text, found.start()):
            begin = lead_in.start() if lead_in else found.start()
            yield _Mark(_POLITE_ENDING.sub("", answer), begin, position, "announcement")


def states_an_answer(text: str) -> bool:
    """False where the words after "the answer is" only describe it, as in "rounded to 1 decimal place"."""
    return not _DESCRIBES.match(text.lstrip("*"))


def _boxes(text: str) -> Iterator[_Mark]:
    depth, start, inside = 0, 0, 0
    for token in _BOX_OR_BRACE.finditer(text):
        if token["box"] and not depth:
            depth, start, inside = 1, token.start(), token.end()
        elif depth and (token["box"] or token[0] == "{"):
            depth += 1
        elif depth and token[0] == "}":
            depth -= 1
            if not depth:
                scale = _SCALE_AFTER_A_BOX.match(text, token.end())
                after = "" if not scale else "%" if scale[1] == "%" else f" ({scale[1]})"
                yield _Mark(text[inside : token.start()] + after, start, token.end(), "box")


def _marked_candidates(text: str, marks: list[_Mark]) -> Iterator[Candidate]:
    runs = _runs(text, marks)
    for run in runs[:-1]:
        yield Candidate(_joined(text, run), run[-1].rule)
    for run in runs[-1:]:
        answer = _joined(text, run)
        after = text[run[-1].answer_end or run[-1].end :]
        following = next(split_sentences(after.lstrip(". ")), "")
        yield Candidate(f"{answer} or {following}" if _is_afterthought(following) else answer, run[-1].rule)
        yield from _corrections(after)


def _runs(text: str, marks: list[_Mark]) -> list[list[_Mark]]:
    """Marks that stand side by side are one answer in several parts, or a hedge: the grader must see them all."""
    runs: list[list[_Mark]] = []
    for mark in marks:
        last = runs[-1][-1] if runs else None
        if last and _BETWEEN_ALTERNATIVES.fullmatch(text, last.end, mark.start) and _are_of_a_kind(last, mark):
            runs[-1].append(mark)
        else:
            runs.append([mark])
    return runs


def _are_of_a_kind(one: _Mark, other: _Mark) -> bool:
    """A boxed 36 and "the answer is C" are one answer in two spellings. Two numbers, or two letters, are not."""
    first, second = (_BARE_VALUE.fullmatch(_unwrap(mark.answer)) for mark in (one, other))
    if first and second:
        return first.lastgroup == second.lastgroup
    return one.rule == other.rule and (
        one.rule == "box" or max(len(mark.answer.split()) for mark in (one, other)) <= _LONGEST_BARE_ANSWER
    )


def _joined(text: str, run: list[_Mark]) -> str:
    joiner = " or " if re.search(r"(?i)\bor\b", text[run[0].end : run[-1].start]) else ", "
    answers = [_unwrap(mark.answer + "." * (mark.rule == "box" and mark.answer.endswith("!"))) for mark in run]
    # "(B)" and "B" are one answer.
    return joiner.join({re.sub(r"^\(([A-J])\)$", r"\1", one): one for one in answers}.values())


def _unwrap(answer: str) -> str:
    if boxes := [box for box in _boxes(answer) if box.answer.strip()]:
        run = _runs(answer, boxes)[-1]
        rest = answer[run[-1].end :].lstrip("$\\)] ,")
        answer = _joined(answer, run) + (f" {rest}" if _is_afterthought(rest) else "")
    # Outside a box or a formula, "14!" is an exclamation.
    answer = answer.replace("**", "").strip()
    return answer.removesuffix("!" if not boxes and re.fullmatch(r"\d++!", answer) else ".").strip()


def _is_afterthought(sentence: str) -> bool:
    is_brief = len(sentence.split()) <= _LONGEST_AFTERTHOUGHT and "=" not in sentence
    return is_brief and bool(_AFTERTHOUGHT.match(sentence))


def _sentence_candidates(sentences: list[ProseStep]) -> Iterator[Candidate]:
    for sentence, following in zip(sentences, [*sentences[1:], None], strict=False):
        if not _is_afterthought(sentence.text):
            hedge = f" or {following.text}" if following and _is_afterthought(following.text) else ""
            yield Candidate(sentence.text + hedge, "sentence", sentence.listed, sentence.stressed)


def _only_announces(sentence: str) -> bool:
    announcement = _ANNOUNCEMENT.search(sentence)
    if announcement:
        return bool(_ONLY_FILLER.fullmatch(sentence, 0, announcement.start()))
    return "\\boxed" in sentence and bool(_ONLY_FILLER.fullmatch(_without(sentence, list(_boxes(sentence)))))
