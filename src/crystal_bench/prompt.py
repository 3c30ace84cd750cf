"""The one prompt that evaluation and training share."""

import json
import re
from collections.abc import Sequence
from itertools import count
from string import ascii_uppercase

QUESTION_SLOT = "{question}"
MAX_OPTIONS = len(ascii_uppercase)

_PICTURE_MARK = re.compile(r"<\|?image[ _]?(\d*)\|?>", re.IGNORECASE)
_LONE_PICTURE_MARK = re.compile(
    rf"^ *{_PICTURE_MARK.pattern}(?: *$\n?| *(?=(?-i:[A-Z])))|(?<=[.?!:]) *{_PICTURE_MARK.pattern}(?= *$)",
    re.IGNORECASE | re.MULTILINE,
)

PROMPT = """\
{question}

Work the question out in short steps. Give each step one fact that can be checked against the image or the \
question, or one deduction from earlier steps. If options are listed, answer with one option's letter.
Reply with one JSON object and nothing else:
{"reasoning_steps": ["...", "..."], "answer": "..."}"""


def with_options(question: str, choices: Sequence[str] | None) -> str:
    options = [f"{letter}) {choice}" for letter, choice in zip(ascii_uppercase, choices or (), strict=False)]
    return with_pictures_named("\n".join([question.strip(), *options]))


def with_pictures_named(text: str) -> str:
    """Write <image2> as [picture 2]. A processor would take the mark for a picture of its own, and a reader for code.

    A mark is left out where there is only one picture, and no sentence runs through its place.
    """
    bare_marks = count(1)
    is_one_picture = len({found[1] or found.start() for found in _PICTURE_MARK.finditer(text)}) == 1
    text = _LONE_PICTURE_MARK.sub("", text).strip() if is_one_picture else text
    return _PICTURE_MARK.sub(lambda found: f"[picture {found[1] or next(bare_marks)}]", text)


def without_picture_marks(text: str) -> str:
    return _PICTURE_MARK.sub(" ", text)


def build_prompt(question: str, choices: Sequence[str] | None = None, template: str = PROMPT) -> str:
    # Not str.format: templates are full of JSON braces.
    return template.replace(QUESTION_SLOT, with_options(question, choices))


def format_reply(steps: Sequence[str], answer: str) -> str:
    """Write a reply in the format that the prompt asks for."""
    return json.dumps({"reasoning_steps": list(steps), "answer": answer}, ensure_ascii=False)
