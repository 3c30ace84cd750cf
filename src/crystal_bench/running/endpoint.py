"""Ask an OpenAI-compatible endpoint. The `openai` client retries, and obeys Retry-After."""

import json
import logging
import os
import re
import threading
from collections.abc import Sequence
from typing import Any

from crystal_bench.errors import InputError, require_extra
from crystal_bench.images import data_url
from crystal_bench.running.backend import Sampling

logger = logging.getLogger(__name__)

DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"
DEFAULT_RETRIES = 4
DEFAULT_TIMEOUT = 600.0

_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown) model|model\b.{0,120}(?:not found|not exist)|pinned to",
    re.IGNORECASE,
)
_FILTERED = re.compile("flag|moderat|content|safety|guardrail", re.IGNORECASE)
_UNSUPPORTED = r"(?=.*(?:unsupported|not support|not allowed|not permitted|deprecated|only))"
_REFUSED_FIELDS = {
    name: re.compile(f"^{sign}", re.IGNORECASE | re.DOTALL)
    for name, sign in {
        "max_tokens": f"(?!.*(?:too large|at most|exceed|context)){_UNSUPPORTED}.*max_tokens",
        "temperature": f"{_UNSUPPORTED}.*temperature",
        "response_format": ".*(?:response.?format|json.?schema|structured output)",
    }.items()
}
_SHORTEST_SECRET = 8


class Endpoint:
    def __init__(
        self,
        model: str,
        base_url: str,
        sampling: Sampling,
        key_variable: str | None = None,
        retries: int = DEFAULT_RETRIES,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        require_extra("run")
        import openai

        if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[^\s?#]*)?", base_url, re.ASCII):
            raise InputError(
                "The base URL must look like http://localhost:8000/v1. A key goes in the environment, not in it."
            )
        if clash := {"model", "messages", "stream", "n"} & sampling.options.keys():
            raise InputError(f"The request options {sorted(clash)} cannot be changed.")
        self._key_variable = key_variable or DEFAULT_KEY_VARIABLE
        self._key = os.environ.get(self._key_variable, "").strip()
        if key_variable and not self._key:
            raise InputError("The environment variable named for the API key is not set. Give its name, not the key.")
        if not re.fullmatch(r"[!#-\[\]-~]*", self._key):
            raise InputError(
                f"The key in ${self._key_variable} holds a space, a line break or another stray character."
            )
        # Local servers need no key, but the client insists on one.
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", max_retries=retries, timeout=timeout
        )
        self._model, self._base_url, self._retries = model, base_url, retries
        fields = {"temperature": sampling.temperature, "max_tokens": sampling.max_tokens}
        if "max_completion_tokens" in sampling.options:
            del fields["max_tokens"]
        self._fields = {name: value for name, value in (fields | sampling.options).items() if value is not None}
        self._rejected: list[str] = []
        self._lock = threading.Lock()

    def ask(self, prompt: str, pictures: Sequence[bytes] = (), sample: int = 0) -> dict[str, Any]:
        import openai

        parts = [{"type": "image_url", "image_url": {"url": data_url(page)}} for page in pictures]
        messages = [{"role": "user", "content": [*parts, {"type": "text", "text": prompt}] if parts else prompt}]
        broken_bodies = 0
        while broken_bodies <= self._retries:
            fields = self._fields
            if isinstance(fields.get("seed"), int):
                fields = fields | {"seed": fields["seed"] + sample}
            try:
                raw = self._client.post(
                    "/chat/completions", cast_to=bytes, body={"model": self._model, "messages": messages, **fields}
                )
            except openai.APIStatusError as error:
                if self._adapt(error.status_code, error.response.text, fields):
                    continue
                return self._failure(error.status_code, error.response.text)
            except openai.APIError as error:
                return {"error": self._without_key(f"{error.message} {error.__cause__ or ''}".strip())}
            text = self._without_key(raw.decode(errors="replace"))
            if body := _completion(text):
                return {"reply": body, **({"rejected_options": list(self._rejected)} if self._rejected else {})}
            broken_bodies += 1
        return {"error": f"the reply is no chat completion: {text[:300]!r}"}

    def _adapt(self, status: int, message: str, sent: dict[str, Any]) -> bool:
        """Reasoning models refuse `temperature` and `max_tokens`, and some servers have no structured output."""
        name = next((name for name, sign in _REFUSED_FIELDS.items() if name in sent and sign.search(message)), None)
        if status not in (400, 422) or name is None:
            return False
        with self._lock:
            if name in self._fields:
                renamed = {"max_completion_tokens": sent[name]} if name == "max_tokens" else {}
                self._fields = {key: value for key, value in self._fields.items() if key != name} | renamed
                self._rejected.append(name)
                instead = "max_completion_tokens is sent instead" if renamed else "it is left out"
                logger.warning("%s rejects %s, so %s.", self._model, name, instead)
        return True

    def _failure(self, status: int, message: str) -> dict[str, Any]:
        message = self._without_key(message)[:500]
        if "insufficient_quota" in message:
            raise InputError(f"{self._base_url} says that the account's quota is used up: {message}")
        # Some gateways answer 403 to a single question that their filter flags.
        if status == 401 or (status == 403 and not _FILTERED.search(message)):
            raise InputError(f"{self._base_url} refused the key in ${self._key_variable}: {message}")
        if status == 404 or (status < 500 and _UNKNOWN_MODEL.search(message)):
            raise InputError(
                f"{self._base_url} does not serve the model {self._model!r}. Check both. It said: {message}"
            )
        return {"error": f"status {status}: {message}"}

    def _without_key(self, text: str) -> str:
        """Some servers quote the key in their errors. A placeholder such as "EMPTY" is no secret."""
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _completion(text: str) -> dict[str, Any] | None:
    try:
        body: dict[str, Any] = json.loads(text)
        choice = body["choices"][0]
        # Some gateways report an upstream failure inside a 200.
        failed = body.get("error") or choice.get("error") or choice.get("finish_reason") == "error"
        return body if isinstance(choice["message"], dict) and not failed else None
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
