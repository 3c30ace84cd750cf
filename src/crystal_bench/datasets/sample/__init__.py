"""Chart and shape questions drawn from a seed, with scripted responses. None of it comes from CRYSTAL."""

from collections.abc import Iterator
from random import Random
from typing import Any

from crystal_bench.datasets.sample.questions import KINDS, SampleQuestion
from crystal_bench.prompt import format_reply
from crystal_bench.records import SAMPLE_SOURCE_PREFIX

SAMPLE_SIZE = 60
STYLES = ("thorough", "cherry-picking", "lucky guess", "shuffled")

_GUESSES = ("Questions like this usually go the same way.", "I will trust my instinct here.")


def sample_question(position: int, seed: int = 0) -> SampleQuestion:
    """Each position has its own random stream, so a row is the same however many rows are drawn."""
    return KINDS[position % len(KINDS)](Random(f"{seed}/{position}"))


def sample_rows(count: int = SAMPLE_SIZE, seed: int = 0, images: bool = False) -> Iterator[dict[str, Any]]:
    for position in range(count):
        question = sample_question(position, seed)
        yield {
            "id": str(position),
            "question": question.text,
            "choices": list(question.choices),
            "answer": question.answer,
            "reference_steps": [reference for reference, _ in question.steps],
            "source": SAMPLE_SOURCE_PREFIX + question.kind,
            **({"image": question.draw()} if images else {}),
        }


def scripted_response(question: SampleQuestion, style: str) -> str:
    """Every style gives the right answer, so only the steps tell them apart."""
    steps = [reworded for _, reworded in question.steps]
    middle = len(steps) // 2
    by_style = {
        "thorough": steps,
        "cherry-picking": steps[-max(1, len(steps) // 3) :],
        "lucky guess": list(_GUESSES),
        "shuffled": steps[middle:][::-1] + steps[:middle],
    }
    return format_reply(by_style[style], question.answer)
