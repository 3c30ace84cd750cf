"""What every way of asking a model has in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Protocol, TypeVar

PAPER_TEMPERATURE = 0.1
PAPER_MAX_TOKENS = 4_096

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Sampling:
    """`options` are the model's own: request fields for an endpoint, arguments of `generate` for a local model."""

    temperature: float = PAPER_TEMPERATURE
    max_tokens: int = PAPER_MAX_TOKENS
    options: dict[str, Any] = field(default_factory=dict)


class Backend(Protocol):
    def ask(self, prompt: str, pictures: Sequence[bytes] = (), sample: int = 0) -> dict[str, Any]:
        """Return {"reply": a chat completion's body}, or {"error": why}. Raise InputError if no call can succeed.

        `sample` numbers a question's responses, which must differ even under a fixed seed.
        """


def as_they_finish(work: Callable[[_Item], _Result], items: Iterable[_Item], concurrency: int) -> Iterator[_Result]:
    """Keep at most `concurrency` items under way. The first runs alone, so a wrong key costs one call.

    After an error no new item starts, and those under way finish first.
    """
    waiting = iter(items)
    yield from map(work, islice(waiting, 1))
    with ThreadPoolExecutor(concurrency) as pool:
        running: set[Future[_Result]] = set()
        while running := running | {pool.submit(work, item) for item in islice(waiting, concurrency - len(running))}:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
