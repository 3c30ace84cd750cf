"""The one prompt that evaluation and training share."""

import json
from collections.abc import Sequence
from string import ascii_uppercase

QUESTION_SLOT = "{question}"
MAX_OPTIONS = len(ascii_uppercase)

PROMPT = """\
{question}

Work the question out in short steps. Give each step one fact that can be checked against the image or the \
question, or one deduction from earlier steps. If options are listed, answer with one option's letter.
Reply with one JSON object and nothing else:
{"reasoning_steps": ["...", "..."], "answer": "..."}"""


def with_options(question: str, choices: Sequence[str] | None) -> str:
    options = [f"{letter}) {choice}" for letter, choice in zip(ascii_uppercase, choices or (), strict=False)]
    return "\n".join([question.strip(), *options])


def build_prompt(question: str, choices: Sequence[str] | None = None, template: str = PROMPT) -> str:
    # Not str.format: templates are full of JSON braces.
    return template.replace(QUESTION_SLOT, with_options(question, choices))


def format_reply(steps: Sequence[str], answer: str) -> str:
    """Write a reply in the format that the prompt asks for."""
    return json.dumps({"reasoning_steps": list(steps), "answer": answer}, ensure_ascii=False)
