"""What every way of asking a model has in common: the request, and the one policy that sorts what comes back."""

import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from crystal_bench.records import Prediction
from crystal_bench.scoring.inputs.replies import completion_prediction

PAPER_TEMPERATURE = 0.1
PAPER_MAX_TOKENS = 4_096

OutcomeKind = Literal["answered", "refused", "own fault", "try later", "fatal"]

REFUSED_KEY = "refused the key"
NO_CREDIT = "says that the account's credit or quota is used up"
UNKNOWN_MODEL = "does not serve the model"
NO_PICTURES = "takes no pictures with the model"

_FATAL_STATUSES = {401: REFUSED_KEY, 402: NO_CREDIT, 404: UNKNOWN_MODEL}
_TRANSIENT_STATUSES = (408, 409, 425, 429)
# These only save calls, so they are narrow. A fatal error in other words is found when no question gets an answer.
_WRONG = "(?:invalid|incorrect|not valid|expired|revoked)"
_FATAL_WORDS = {
    # "API key not valid"
    REFUSED_KEY: rf"api.?key\W+(?:is |has )?{_WRONG}|{_WRONG}[ _](?:x-)?api.?key",
    # "Your credit balance is too low"
    NO_CREDIT: r"insufficient[ _](?:quota|credits?|balance|funds)|credit balance",
    # "gpt-9 is not a valid model ID"
    UNKNOWN_MODEL: r"model_not_found|not a valid model|(?:invalid|unknown|no such) model(?: id| name)?(?! ?\w)"
    r"|model(?:\W+NAME)?\W+(?:is |was |does )?not (?:found|exist)|pinned to|not supported by any provider",
}
# {"error": {"code": "content_filter"}}
_FILTERED = re.compile(r"content_filter|content_policy_violation", re.IGNORECASE)
_ABORTED = re.compile("abort|cancel|error|insufficient_system_resource", re.IGNORECASE)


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


@dataclass(frozen=True, slots=True)
class Outcome:
    kind: OutcomeKind
    """An answer or a refusal is final. "own fault" is this question's, and the others go on. "fatal" stops them all."""
    reply: dict[str, Any] | None = None
    """A chat completion's body."""
    error: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What is stored beside it, such as the latency."""

    @property
    def is_final(self) -> bool:
        return self.kind in ("answered", "refused")

    def record(self) -> dict[str, Any]:
        if self.reply is not None:
            return {"reply": self.reply, **self.facts}
        return {"refusal" if self.kind == "refused" else "error": self.error, **self.facts}


class Backend(Protocol):
    batch_size: int
    has_answered: bool

    def ask(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[Request, Outcome]]:
        """Yield each request with its outcome. Once `stop` is set, nothing new begins, and some may get none."""


def is_final(record: Mapping[str, Any]) -> bool:
    return "reply" in record or "refusal" in record


def stored_prediction(record: Mapping[str, Any]) -> Prediction:
    if "reply" in record:
        return completion_prediction(record["reply"])
    return Prediction(finish="refused" if "refusal" in record else "failed")


def sort_reply(text: str) -> Outcome:
    """Sort a body that came with the status 200."""
    try:
        body = json.loads(text)
        choice, prediction = body["choices"][0], completion_prediction(body)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Outcome("try later", error=f"the reply is no chat completion: {text}")
    if prediction.finish == "refused":
        return Outcome("refused", body)
    # Some gateways report an upstream failure inside a 200.
    if body.get("error") or choice.get("error") or _ABORTED.search(str(choice.get("finish_reason"))):
        return Outcome("try later", error=f"the reply was aborted: {text}")
    # At the token limit, hidden thinking may have left no text. Asking again would cost as much.
    if prediction.finish == "stop" and not (prediction.text or "").strip():
        return Outcome("try later", error="the reply is empty")
    return Outcome("answered", body)


def cut_off_reply(status: int, text: str) -> Outcome | None:
    """OpenAI answers with an error when hidden thinking has spent every token. Asking again would cost as much."""
    if status != 400 or "could not finish the message because max_tokens" not in text.lower():
        return None
    return Outcome("answered", {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]})


def sort_error(status: int, text: str, model: str, has_answered: bool) -> tuple[OutcomeKind, str | None]:
    """Return an error's kind, and a fatal one's cause. `has_answered` tells that the model's name is right."""
    # llama.cpp says this with a 500, and OpenRouter with a 404.
    if re.search(r"image input is not supported|no endpoints found that support image", text, re.IGNORECASE):
        return "fatal", NO_PICTURES
    by_words = (
        cause
        for cause, words in _FATAL_WORDS.items()
        if status < 500 and re.search(words.replace("NAME", re.escape(model)), text, re.IGNORECASE)
    )
    cause = _FATAL_STATUSES.get(status) or next(by_words, None)
    if cause and not (cause == UNKNOWN_MODEL and has_answered):
        return "fatal", cause
    if status >= 500 or status in _TRANSIENT_STATUSES:
        return "try later", None
    return "refused" if _FILTERED.search(text) else "own fault", None
