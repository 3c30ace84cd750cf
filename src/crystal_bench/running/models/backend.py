"""What every way of asking a model has in common."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from crystal_bench.running.models.outcomes import Outcome

PAPER_TEMPERATURE = 0.1
PAPER_MAX_TOKENS = 4_096


@dataclass(frozen=True, slots=True)
class Sampling:
    """`options` are the model's own: request fields for an endpoint, arguments of `generate` for a local model."""

    temperature: float = PAPER_TEMPERATURE
    max_tokens: int = PAPER_MAX_TOKENS
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Request:
    prompt: str
    pictures: Sequence[bytes] = ()
    sample: int = 0
    """Numbers a question's responses, which must differ even under a fixed seed."""
    schema: Mapping[str, Any] | None = None
    """The JSON schema that the reply is held to, as far as the backend can."""


class Backend(Protocol):
    batch_size: int
    has_answered: bool

    def ask(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[Request, Outcome]]:
        """Yield each request with its outcome. Once `stop` is set, nothing new begins, and some may get none."""
