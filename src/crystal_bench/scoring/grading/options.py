"""Work out which option an answer picks."""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from crystal_bench.scoring.grading.free_text import mentions
from crystal_bench.scoring.text.assertions import is_denied
from crystal_bench.scoring.text.spelling import compact, plain
from crystal_bench.scoring.text.vocabulary import HEDGE
from crystal_bench.scoring.text.words import terms

_LABEL_IN_QUESTION = re.compile(r"(?<![^\s,;:?])(?:\(([A-Za-z])\)|([A-Z])[.):](?=\s)|([a-z])\)(?=\s))")
_LONE_LETTER = re.compile(r"(?:(?:option|choice|letter) )?[(\[\"']{0,2}([a-z])[)\].:\"']{0,2}", re.IGNORECASE)
_LEADING_LETTER = re.compile(
    r"(?:[Oo]ption )?(?:[(\[]([A-Za-z])[)\]][.:]?|([A-Za-z])\)|([A-Z])(?:[.:](?!\w\.)| -| ?(?=\()))\s*+(.+)"
)
_NAMED_LETTER = re.compile(
    r"(?<!\w)\(([A-Z])\)|\b(?i:option|choice|letter|answer is|answer:|choose|pick|select|go with) \(?([A-Z])\b"
    r"|(?<![\w(])([A-Z])\)"
)
# "A" and "I" before a word are English, unless the word shows them to be a subject.
_BARE_LETTER = re.compile(
    r"(?<![\w\\'^°.-])(?![AI] (?!(?:is|or|and|because|seems|has|shows)\b)[a-z\d])([A-Z])(?![\w'^])"
)
_SEVERAL_LETTERS = re.compile(r"[\[{]?(?:[(']?[A-Z][)']?(?:[ ,;&、和]|\band\b)*+){2,12}[\]}]?")
_LETTER_LIST = re.compile(r"\(?[a-z]\)?(?:(?:[ ,/;&]|\bor\b|\band\b)++\(?[a-z]\)?)++", re.IGNORECASE)


def options_in_question(question: str) -> list[str]:
    return [question[start:end] for start, end in option_spans(question)]


def option_spans(question: str) -> list[tuple[int, int]]:
    """Find the options of the last run of labels A, B, ... in a question's text."""
    runs: list[list[re.Match[str]]] = []
    for label in _LABEL_IN_QUESTION.finditer(question):
        position = ascii_uppercase.index(_letter(label))
        if position == 0:
            runs.append([label])
        elif runs and position == len(runs[-1]):
            runs[-1].append(label)
    labels = next((run for run in reversed(runs) if len(run) > 1), [])
    ends = [*(label.start() for label in labels[1:]), len(question)]
    texts = (question[label.end() : end].strip().partition("\n")[0] for label, end in zip(labels, ends, strict=False))
    options = [re.sub(r"(?:[,;]| or)$", "", text).strip(" ,") for text in texts]
    starts = (question.index(option, label.end()) for option, label in zip(options, labels, strict=True))
    return [(start, start + len(option)) for start, option in zip(starts, options, strict=True)] if all(options) else []


def option_texts(choices: Sequence[str]) -> list[str]:
    return without_labels(list(map(plain, choices)))


def without_labels(choices: Sequence[str]) -> list[str]:
    """A list may bring its own labels."""
    labelled = [_LEADING_LETTER.fullmatch(text) for text in choices]
    if all(found and _letter(found) == letter for found, letter in zip(labelled, ascii_uppercase, strict=False)):
        return [found[4] if found else text for found, text in zip(labelled, choices, strict=True)]
    return list(choices)


def named_option(text: str, options: Sequence[str]) -> int | None:
    """Return the option that a text is, as a letter, as its wording, or as both. A capital letter is a label first."""
    lone = _LONE_LETTER.fullmatch(text)
    by_letter = _position(lone[1], options) if lone else None
    if lone and lone[1].isupper() and by_letter is not None:
        return by_letter
    for form in (str, compact):
        same = [index for index, option in enumerate(options) if form(option) == form(text)]
        if same:
            return same[0]
    leading = _LEADING_LETTER.fullmatch(text)
    if leading and (index := _position(_letter(leading), options)) is not None:
        return index if compact(leading[4]).strip("()") == compact(options[index]).strip("()") else None
    return by_letter


def picked_options(answer: str, options: Sequence[str], has_value: Callable[[str, str], bool]) -> set[int]:
    """Return every option that the answer asserts. `has_value` compares an answer with a number or formula."""
    if (named := named_option(answer, options)) is not None:
        return {named}
    if _LETTER_LIST.fullmatch(answer):
        return _positions(re.findall(r"\b[A-Z]\b", answer.upper()), options) | {-1}
    leading = _LEADING_LETTER.fullmatch(answer)
    if leading and (index := _position(_letter(leading), options)) is not None:
        return {index} | _rivals(leading[4], index, options)
    by_text = _by_text(answer, options)
    named_letters, bare_letters = (_letters(pattern, answer, options) for pattern in (_NAMED_LETTER, _BARE_LETTER))
    if HEDGE.search(answer):
        return named_letters | bare_letters | by_text
    if named_letters:
        return named_letters
    if by_value := {index for index, option in enumerate(options) if has_value(answer, option)}:
        return by_value
    return by_text or bare_letters or _by_fragment(answer, options)


def letter_set(text: str) -> frozenset[int] | None:
    """Return the positions that "A, C", "(A) and (C)" or "AC" name."""
    letters = re.findall("[A-Z]", text) if _SEVERAL_LETTERS.fullmatch(text) else []
    return frozenset(map(ascii_uppercase.index, letters)) if len(set(letters)) == len(letters) > 1 else None


def all_picked(answer: str, options: Sequence[str]) -> frozenset[int]:
    """Return every option that an answer selects, where several are right."""
    if HEDGE.search(answer):
        return frozenset()
    by_letter = _letters(_NAMED_LETTER, answer, options) | _letters(_BARE_LETTER, answer, options)
    by_text = _by_text(answer, options)
    in_lower_case = None if by_text else letter_set(answer.upper().replace("AND", ","))
    return letter_set(answer) or in_lower_case or frozenset(by_letter | by_text)


def mentions_an_option(text: str, options: Sequence[str]) -> bool:
    """True for any option's letter or wording, and for any number where options are numbers."""
    by_value = re.search(r"\d", text) and any(re.search(r"\d", option) for option in options)
    by_letter = _letters(_NAMED_LETTER, text, options) or _letters(_BARE_LETTER, text, options)
    return bool(by_value or by_letter or named_option(text, options) is not None or _by_text(text, options))


def _other_words(text: str, options: Sequence[str]) -> set[str]:
    return {word for word in terms(text).split() if len(word) > 1} - set(terms(" ".join(options)).split())


def _rivals(rest: str, index: int, options: Sequence[str]) -> set[int]:
    """Return the other options that the text after a leading letter puts forward."""
    own = options[index]
    if own:
        rest = rest.replace(own, "")
    rivals = _letters(_NAMED_LETTER, rest, options)
    rivals |= _positions(re.findall(r"(?:^|\s)([A-Z])[.:](?:\s|$)", rest), options)
    rivals |= {
        other
        for other, option in enumerate(options)
        if len(option) > 1 and compact(option) == compact(rest).strip("()")
    }
    # ", pliers" goes on with a list. ", the birch behind the oak" explains the choice.
    is_a_list = re.match(r"[ ,;/]|and\b", rest) and not _other_words(rest, options) - {"and", "also", "too"}
    if HEDGE.search(rest) or is_a_list:
        rivals |= _letters(_BARE_LETTER, rest, options) | _by_text(rest, options)
    return rivals


def _by_text(answer: str, options: Sequence[str]) -> set[int]:
    """A mention inside a longer option's mention does not count: "dark red" does not also pick "red"."""
    said = terms(answer)
    worded = [
        (index, option) for index, option in enumerate(options) if re.search(r"(?<![\\a-zA-Z])[^\W\d_]{2}", option)
    ]
    spans = [(index, span) for index, option in worded for span in mentions(said, terms(option))]
    return {
        index
        for index, span in spans
        if not any(other != span and other[0] <= span[0] and span[1] <= other[1] for _, other in spans)
    }


def _by_fragment(answer: str, options: Sequence[str]) -> set[int]:
    """An answer such as "Pair 2" picks the sentence that holds it."""
    said = terms(answer)
    is_worded = re.search(r"[^\W\d]{3}", said)
    return {index for index, option in enumerate(options) if is_worded and mentions(terms(option), said)}


def _letters(pattern: re.Pattern[str], text: str, options: Sequence[str]) -> set[int]:
    return _positions(
        [_letter(found) for found in pattern.finditer(text) if not is_denied(text, *found.span())], options
    )


def _letter(found: re.Match[str]) -> str:
    return next(group for group in found.groups() if group).upper()


def _position(letter: str, options: Sequence[str]) -> int | None:
    position = ascii_uppercase.find(letter.upper())
    return position if 0 <= position < len(options) else None


def _positions(letters: Sequence[str], options: Sequence[str]) -> set[int]:
    return {position for letter in letters if (position := _position(letter, options)) is not None}
