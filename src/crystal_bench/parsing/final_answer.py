"""Find the final answer in prose, and keep its announcement out of the steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crystal_bench.parsing.prose import Step, split_steps

_TAG_NAME = "(?:answer|final_answer|conclusion)"
_ANSWER_TAG = re.compile(
    rf"<{_TAG_NAME}>((?:(?!</?{_TAG_NAME}>).)*+)(?:</{_TAG_NAME}>|\Z)"
    r"|<\|begin_of_box\|>((?:(?!<\|).)*+)<\|end_of_box\|>",
    re.IGNORECASE | re.DOTALL,
)
_BOX_OR_BRACE = re.compile(r"(?P<box>\\(?:boxed|fbox) ?\{)|\\.|[{}]")
_LABEL = re.compile(
    r"(?:^[ #>*\-]*+(?:\d{1,4}[.)] \**+)?|(?<=[.!?] )\**+|\\text\{)"
    r"(?:(?:the )?(?:final|correct) )?(?:answer|答案)\**+ ?(?:[:：]|\**+$)"
    # Elsewhere than on the last line, these two are a heading and an option.
    r"|^(?:####|(?-i:A):) (?=[^\n]*+\s*+\Z)|^#### (?=[-$]?[\d,.]++$)",
    re.IGNORECASE | re.MULTILINE,
)
_LABELLED = re.compile(r"[\s*]*+(?:(?:\\\[|\$\$)\s*+)?([^\n]*+)")
_ANNOUNCEMENT = re.compile(
    r"\b(?:answer|(?:correct|right|best|closest) (?:option|choice))(?: to (?:the|this) \w++)?"
    r" (?:is|would be|should be|must be)\b:?|答案是",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"(?:therefore|thus|hence|so|finally|in conclusion|in total|overall)\b", re.IGNORECASE)
_OPENING_ANSWER = re.compile(r"(?:yes|no)\b[,.!]|(?-i:\(?[A-J](?:[).]|$))|[-$]?[\d.,]++%?$", re.IGNORECASE)
_BETWEEN_ALTERNATIVES = re.compile(r"(?:[\s,;/$]|\\[()]|\b(?:or|and|maybe|perhaps)\b)*+")
_ONLY_FILLER = re.compile(r"(?:[\W_]|\b(?:therefore|thus|hence|so|the|my|final|correct|is)\b)*+", re.IGNORECASE)
_SIGN_OFF = re.compile(r"(?:please )?let me know\b|(?:i )?hope (?:this|that) helps|feel free to\b", re.IGNORECASE)
_BOLD = re.compile(r"(?<=\w )\*\*([^*\n:]{1,80}+)\*\*")
_SHORT_ANSWER_WORDS = 3


@dataclass(frozen=True, slots=True)
class _Marked:
    answer: str
    start: int
    end: int


def read_prose(text: str) -> tuple[list[str], str]:
    """Return the steps and the answer. Tags outrank boxes and labels, which outrank a closing sentence."""
    text = text.replace("\r", "")
    tags = [_Marked(tag[1] or tag[2] or "", *tag.span()) for tag in _ANSWER_TAG.finditer(text)]
    text = _without(text, tags)
    labels = list(_labels(text))
    sentences = split_steps(_without(text, labels))
    sentences = [sentence for sentence in sentences if not _SIGN_OFF.match(sentence.text)]
    steps = [sentence.text for sentence in sentences if not _only_announces(sentence.text)]
    if tags:
        return steps, _unwrap(" or ".join(dict.fromkeys(filter(None, (tag.answer.strip() for tag in tags)))))
    if answer := _last_marked(text, labels):
        return steps, answer
    if len(sentences) == 1 and len(sentences[0].text.split()) <= _SHORT_ANSWER_WORDS:
        steps = []
    return steps, _closing_answer(sentences, _BOLD.findall(text))


def marked_answer(text: str) -> str:
    """Return an answer that a tag, box or label marks, and never guess one from a sentence."""
    return read_prose(text)[1] if _ANSWER_TAG.search(text) else _last_marked(text, list(_labels(text)))


def _without(text: str, marks: list[_Marked]) -> str:
    starts, ends = [0, *(mark.end for mark in marks)], [*(mark.start for mark in marks), len(text)]
    return "\n".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _labels(text: str) -> Iterator[_Marked]:
    position = 0
    while label := _LABEL.search(text, position):
        rest = _LABELLED.match(text, label.end())
        assert rest
        position = rest.end()
        answer = rest[1].rstrip("} ") if label[0].startswith("\\text") and "{" not in rest[1] else rest[1]
        yield _Marked(answer, label.start(), position)


def _boxes(text: str) -> Iterator[_Marked]:
    depth, start, inside = 0, 0, 0
    for token in _BOX_OR_BRACE.finditer(text):
        if token["box"] and not depth:
            depth, start, inside = 1, token.start(), token.end()
        elif depth and (token["box"] or token[0] == "{"):
            depth += 1
        elif depth and token[0] == "}":
            depth -= 1
            if not depth:
                yield _Marked(text[inside : token.start()], start, token.end())


def _last_marked(text: str, labels: list[_Marked]) -> str:
    kinds = [[mark for mark in marks if mark.answer.strip()] for marks in (labels, _boxes(text))]
    marks = max(kinds, key=lambda marks: marks[-1].start if marks else -1)
    return _unwrap(_last_run(text, marks)) if marks else ""


def _last_run(text: str, marks: list[_Marked]) -> str:
    """Marks that stand side by side are one answer in several parts, or a hedge: the grader must see them all."""
    first = len(marks) - 1
    while first and _BETWEEN_ALTERNATIVES.fullmatch(text, marks[first - 1].end, marks[first].start):
        first -= 1
    joiner = " or " if re.search(r"\bor\b", text[marks[first].end : marks[-1].start]) else ", "
    return joiner.join(dict.fromkeys(mark.answer.strip() for mark in marks[first:]))


def _unwrap(answer: str) -> str:
    boxes = list(_boxes(answer))
    answer = (_last_run(answer, boxes) if boxes else answer).replace("**", "").strip()
    return answer.removesuffix(".").strip()


def _only_announces(sentence: str) -> bool:
    announcement = _ANNOUNCEMENT.search(sentence)
    if announcement:
        return bool(_ONLY_FILLER.fullmatch(sentence, 0, announcement.start()))
    return "\\boxed" in sentence and bool(_ONLY_FILLER.fullmatch(_without(sentence, list(_boxes(sentence)))))


def _closing_answer(sentences: list[Step], bold: list[str]) -> str:
    for index in reversed(range(len(sentences))):
        announcements = list(_ANNOUNCEMENT.finditer(sentences[index].text))
        if announcements:
            rest = sentences[index].text[announcements[0].end() :].strip(" :")
            following = sentences[index + 1].text if index + 1 < len(sentences) else ""
            return _unwrap(rest or following)
    if not sentences:
        return ""
    first, last = sentences[0], sentences[-1]
    if not _CONCLUSION.match(last.text):
        if len(bold) == 1 and (stressed := [one for one in sentences if bold[0] in one.text and not one.listed]):
            return _unwrap(stressed[-1].text)
        if _OPENING_ANSWER.match(first.text) and not any(_OPENING_ANSWER.match(s.text) for s in sentences[1:]):
            return _unwrap(first.text)
        if all(
            len(sentence.text.split()) <= _SHORT_ANSWER_WORDS or _OPENING_ANSWER.match(sentence.text)
            for sentence in sentences
        ):
            return _unwrap(", ".join(sentence.text for sentence in sentences))
        if last.listed and len(sentences) > 1:
            return ""
    return _unwrap(last.text)
