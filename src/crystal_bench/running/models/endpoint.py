"""Ask an OpenAI-compatible endpoint."""

import logging
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crystal_bench.errors import InputError, require_extra
from crystal_bench.images import data_url
from crystal_bench.running.models.backend import (
    NO_PICTURES,
    REFUSED_KEY,
    UNKNOWN_MODEL,
    Outcome,
    Request,
    Sampling,
    cut_off_reply,
    sort_error,
    sort_reply,
)
from crystal_bench.running.models.backoff import LONGEST_WAIT, Pause, backoff, retry_after
from crystal_bench.running.models.keys import error_without, key_variable_for, read_key, reply_without, secrets_in

logger = logging.getLogger(__name__)

DEFAULT_RETRIES = 4
DEFAULT_TIMEOUT = 600.0

_UNSUPPORTED = r"(?=.*(?:unsupported|not support|not allowed|not permitted|deprecated|only))"
_REFUSED_FIELDS = {
    name: re.compile(f"^{sign}", re.IGNORECASE | re.DOTALL)
    for name, sign in {
        "max_tokens": f"(?!.*(?:too large|at most|exceed|context)){_UNSUPPORTED}.*max_tokens",
        "temperature": f"{_UNSUPPORTED}.*temperature",
        "response_format": ".*(?:response.?format|json.?schema|structured.output)",
    }.items()
}
_BOUNDS = ("minItems", "maxItems", "minimum", "maximum", "maxLength")
_REFUSED_BOUNDS = re.compile(
    rf"^(?=.*(?:schema|response.?format)).*(?:{'|'.join(_BOUNDS)}|invalid (?:json.)?schema|too many states)",
    re.IGNORECASE | re.DOTALL,
)
_NO_KEY_WAS_SENT = ", since none was sent. Name its variable with --api-key-env, or for a judge with --judge-key-env"
_PAST_THE_CONTEXT = re.compile("maximum context length|max_model_len", re.IGNORECASE)
_TOO_MANY_TOKENS = (
    "the prompt and the longest reply exceed the model's context. Lower --max-tokens (for a judge, --judge-option "
    "max_tokens=N), or raise the server's --max-model-len. It said, with "
)
_LARGEST_BODY = 64_000_000
_LONGEST_ERROR = 500


class Endpoint:
    batch_size = 1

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
        self._key_variable = key_variable_for(base_url, key_variable)
        key = read_key(self._key_variable)
        self._keys = [key, *secrets_in(sampling.options)]
        # The client insists on a key. Its own retries could be neither shared between workers nor stopped.
        self._client = openai.OpenAI(base_url=base_url, api_key=key or "none", max_retries=0, timeout=timeout)
        self._model, self._base_url, self._retries, self._timeout = model, base_url, retries, timeout
        fields = {"temperature": sampling.temperature, "max_tokens": sampling.max_tokens}
        if "max_completion_tokens" in sampling.options:
            del fields["max_tokens"]
        self._fields = {name: value for name, value in (fields | sampling.options).items() if value is not None}
        self._rejected: list[str] = []
        self._sends_schemas, self._sends_bounds = "response_format" not in sampling.options, True
        self._lock = threading.Lock()
        self._pause = Pause(base_url)
        self.has_answered = False

    def ask(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[Request, Outcome]]:
        for request in requests:
            outcome = None
            for attempt in range(self._retries + 1):
                if stop.wait(backoff(attempt)) or not self._pause.wait(stop):
                    break
                outcome = self._try(request, attempt)
                if outcome.kind != "try later":
                    break
            if outcome:
                yield request, outcome

    def _try(self, request: Request, attempt: int) -> Outcome:
        fields, start = self._fields, time.monotonic()
        if isinstance(fields.get("seed"), int):
            fields = fields | {"seed": fields["seed"] + request.sample}
        if request.schema and self._sends_schemas:
            schema = request.schema if self._sends_bounds else _without_bounds(request.schema)
            named = {"name": "reply", "strict": True, "schema": schema}
            fields = fields | {"response_format": {"type": "json_schema", "json_schema": named}}
        try:
            status, headers, text = self._post(request, fields)
        except ConnectionError as error:
            outcome = Outcome("try later", error=str(error))
        else:
            if self._adapt(status, text, fields):
                return self._try(request, attempt)
            is_reply = status < 300
            outcome = sort_reply(reply_without(self._keys, text)) if is_reply else self._failure(status, text)
            if outcome.kind == "try later":
                outcome = self._slow_down(status, headers, attempt) or outcome
        self.has_answered |= outcome.is_final
        facts: dict[str, Any] = {"latency": round(time.monotonic() - start, 3)}
        facts |= {"rejected_options": list(self._rejected)} if self._rejected else {}
        reason = " ".join(error_without(self._keys, outcome.error).split())[:_LONGEST_ERROR]
        return replace(outcome, error=reason, facts=facts)

    def _post(self, request: Request, fields: dict[str, Any]) -> tuple[int, Mapping[str, str], str]:
        import httpx2
        import openai

        parts = [{"type": "image_url", "image_url": {"url": data_url(page)}} for page in request.pictures]
        content = [*parts, {"type": "text", "text": request.prompt}] if parts else request.prompt
        messages: Any = [{"role": "user", "content": content}]
        deadline, body = time.monotonic() + self._timeout, bytearray()
        try:
            with self._client.chat.completions.with_streaming_response.create(
                model=self._model, messages=messages, extra_body=fields
            ) as response:
                # The client times each read alone, and some gateways send spaces for as long as a reply takes.
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:
                        raise ConnectionError(f"no whole reply came in {self._timeout:g} s")
                    if len(body) > _LARGEST_BODY:
                        raise ConnectionError(f"the reply is over {_LARGEST_BODY // 10**6} MB")
                return response.status_code, response.headers, body.decode(errors="replace")
        except openai.APIStatusError as error:
            return error.status_code, error.response.headers, error.response.text
        except (openai.APIError, httpx2.HTTPError) as error:
            raise ConnectionError(f"{error} {error.__cause__ or ''}") from None

    def _adapt(self, status: int, message: str, sent: dict[str, Any]) -> bool:
        """Reasoning models refuse `temperature` and `max_tokens`, and some servers have no structured output."""
        if status not in (400, 422):
            return False
        schema = sent.get("response_format") if "response_format" not in self._fields else None
        if schema and schema != _without_bounds(schema) and _REFUSED_BOUNDS.search(message):
            if self._sends_bounds:
                logger.warning("%s rejects the bounds in the reply's schema, so they are left out.", self._model)
            self._sends_bounds = False
            return True
        name = next((name for name, sign in _REFUSED_FIELDS.items() if name in sent and sign.search(message)), None)
        with self._lock:
            if name in self._fields or (name == "response_format" and self._sends_schemas):
                self._sends_schemas &= name != "response_format"
                renamed = {"max_completion_tokens": sent[name]} if name == "max_tokens" else {}
                self._fields = {key: value for key, value in self._fields.items() if key != name} | renamed
                self._rejected.append(name)
                instead = "max_completion_tokens is sent instead" if renamed else "it is left out"
                logger.warning("%s rejects %s, so %s.", self._model, name, instead)
        return name is not None

    def _failure(self, status: int, text: str) -> Outcome:
        if cut_off := cut_off_reply(status, text):
            return cut_off
        kind, cause = sort_error(status, text, self._model, self.has_answered)
        if not cause:
            mend = _TOO_MANY_TOKENS if _PAST_THE_CONTEXT.search(text) else ""
            return Outcome(kind, error=f"{mend}status {status}: {text}")
        subject = {
            REFUSED_KEY: f" in ${self._key_variable}" if self._key_variable else _NO_KEY_WAS_SENT,
            UNKNOWN_MODEL: f" {self._model!r}. Check both",
            NO_PICTURES: f" {self._model!r}. Choose a vision model; llama.cpp also needs its projector",
        }
        return Outcome(kind, error=f"{self._base_url} {cause}{subject.get(cause, '')}. It said: {text}")

    def _slow_down(self, status: int, headers: Mapping[str, str], attempt: int) -> Outcome | None:
        """Make every worker wait, or return a fatal outcome if the wait is too long to sit out."""
        seconds = retry_after(headers)
        if seconds is not None and seconds > LONGEST_WAIT:
            return Outcome(
                "fatal", error=f"{self._base_url} asks for a wait of {seconds:,.0f} s. Run the same command after it."
            )
        if seconds is not None or status == 429:
            self._pause.extend(2 * backoff(attempt + 1) if seconds is None else seconds)
        return None


def _without_bounds(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_without_bounds, schema))
    if not isinstance(schema, Mapping):
        return schema
    return {
        key: _without_bounds(part) for key, part in schema.items() if not (key in _BOUNDS and isinstance(part, int))
    }
