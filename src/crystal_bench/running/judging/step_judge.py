"""A model that checks steps against the pictures."""

import hashlib
import json
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from crystal_bench.errors import InputError
from crystal_bench.files import Journal
from crystal_bench.images import DEFAULT_SENT_EDGE, question_pages
from crystal_bench.records import Attempt, Findings, Judging, Prediction
from crystal_bench.running.judging.step_prompt import AGAIN, CHECKS, PROMPT, reply_schema, step_prompt
from crystal_bench.running.judging.step_reply import Reply, UnusableReplyError, majority, read_reply
from crystal_bench.running.models.asking import Call, ask_all
from crystal_bench.running.models.backend import (
    PAPER_MAX_TOKENS,
    Backend,
    Outcome,
    Request,
    Sampling,
    is_final,
    stored_prediction,
)
from crystal_bench.running.models.endpoint import Endpoint
from crystal_bench.running.models.keys import masked
from crystal_bench.running.models.local import BATCHES_UNDER_WAY, LocalModel
from crystal_bench.scoring.encoding.cache import cache_folder

logger = logging.getLogger(__name__)

DEFAULT_CONCURRENCY = 8

# Votes at a temperature of 0 would all be the same vote.
_TEMPERATURE_OF_VOTES = 0.7


class _Ballot(NamedTuple):
    """One vote on one response. `key` is a hash of all that the judge is shown."""

    key: str
    attempt: Attempt
    vote: int

    def request(self, ending: str, is_served: bool) -> Request:
        pages = question_pages(self.attempt.question, DEFAULT_SENT_EDGE)
        return Request(step_prompt(self.attempt) + ending, pages, self.vote, reply_schema(self.attempt, not is_served))


class StepJudge:
    """Has a model check each step, with the pictures. Give it to `Scorer` or to a reward as `step_judge`.

    Args:
        model: the endpoint's model, or without `base_url` a Hub id or folder to run in this process.
        base_url: an OpenAI-compatible API.
        key_variable: the environment variable that holds its key. For OpenAI's API it is OPENAI_API_KEY.
        votes: judge each response this many times, and take the majority.
        options: request fields, such as `max_tokens` or `reasoning_effort`. They are part of the signature.
        concurrency: requests under way at once, or the size of a local model's batches.
        replies: the JSON Lines file that keeps every raw reply. The default is one in the cache folder.
        device: where a local model runs.

    Example:
        scorer = Scorer(step_judge=StepJudge("a-vision-model", "http://localhost:8000/v1"))
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        key_variable: str | None = None,
        votes: int = 1,
        options: Mapping[str, Any] | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        replies: str | os.PathLike[str] | None = None,
        device: str | None = None,
    ) -> None:
        if votes < 1 or concurrency < 1:
            raise InputError("votes and concurrency must be 1 or more.")
        self._model, self._base_url, self._key_variable, self._device = model, base_url, key_variable, device
        self._votes, self._concurrency = votes, concurrency
        own = dict(options or {})
        temperature = own.pop("temperature", _TEMPERATURE_OF_VOTES if votes > 1 else 0)
        self._sampling = Sampling(temperature, own.pop("max_tokens", PAPER_MAX_TOKENS), own)
        revision = f"@{self._backend.id.revision}" if isinstance(self._backend, LocalModel) else ""
        settings = {"temperature": temperature, "max_tokens": self._sampling.max_tokens, **masked(own)}
        shown = ",".join(f"{name}={json.dumps(value)}" for name, value in sorted(settings.items()))
        self._identity = f"{model}{revision}({shown})#{_digest(PROMPT, AGAIN, CHECKS)[:8]}"
        self.replies = Path(replies or cache_folder() / "step-judge" / f"{_digest(self._identity)[:16]}.jsonl")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_backend", "_kept", "_journal")}

    @property
    def name(self) -> str:
        return self._identity + (f"x{self._votes}" if self._votes > 1 else "")

    @property
    def is_served(self) -> bool:
        return bool(self._base_url)

    def judge(self, attempts: Sequence[Attempt]) -> list[Findings]:
        """Ask about each response, unless a usable reply about it is kept."""
        asked = [self._key(attempt) for attempt in attempts]
        distinct = {key: attempt for (key, _), attempt in zip(asked, attempts, strict=True)}
        ballots = [_Ballot(key, attempt, vote) for key, attempt in distinct.items() for vote in range(self._votes)]
        self._ask([ballot for ballot in ballots if not self._usable(ballot)])
        judgements = []
        for (key, pictures), attempt in zip(asked, attempts, strict=True):
            # Equal responses share their calls, and the first of them counts the tokens.
            paid = (
                [one.usage for vote in range(self._votes) for one in self._kept.get((key, vote), ())]
                if distinct.pop(key, None)
                else []
            )
            tokens = sum(one.prompt_tokens or 0 for one in paid), sum(one.completion_tokens or 0 for one in paid)
            replies = [reply for vote in range(self._votes) if (reply := self._usable(_Ballot(key, attempt, vote)))]
            judgements.append(majority(replies, self._votes, Judging(False, pictures, *tokens), attempt))
        return judgements

    def _key(self, attempt: Attempt) -> tuple[str, int]:
        """Return a hash of all that the judge is shown, and the number of picture files."""
        files = attempt.question.pictures()
        digests = [hashlib.sha256(one).hexdigest() for one in files]
        return _digest(self._identity, step_prompt(attempt), *digests), len(files)

    def _usable(self, ballot: _Ballot) -> Reply | None:
        for prediction in self._kept.get((ballot.key, ballot.vote), ()):
            with suppress(UnusableReplyError):
                return _read(prediction, ballot.attempt)
        return None

    def _ask(self, ballots: list[_Ballot]) -> None:
        faults = self._ask_once([(ballot, "") for ballot in ballots])
        if faults := self._ask_once([(ballot, AGAIN.format(fault=fault)) for ballot, fault in faults]):
            logger.warning(
                "The step judge gave no usable reply in %d case(s). The first: %s", len(faults), faults[0][1]
            )

    def _ask_once(self, ballots: list[tuple[_Ballot, str]]) -> list[tuple[_Ballot, str]]:
        """Each ballot comes with its prompt's ending. Return those that got an unusable reply, with its fault."""
        faults = []

        def keep(ballot: _Ballot, outcome: Outcome) -> None:
            record = {"key": ballot.key, "vote": ballot.vote, "id": ballot.attempt.question.id, **outcome.record()}
            # Other processes may keep their replies in the same file.
            with FileLock(f"{self.replies}.lock"):
                self._journal.append(record)
            if outcome.is_final:
                self._kept.setdefault((ballot.key, ballot.vote), []).append(prediction := stored_prediction(record))
                try:
                    _read(prediction, ballot.attempt)
                except UnusableReplyError as error:
                    faults.append((ballot, str(error)))

        calls = [
            Call(
                ballot,
                f"the step judge on {ballot.attempt.question.id}",
                self._backend,
                partial(ballot.request, ending, self.is_served),
            )
            for ballot, ending in ballots
        ]
        ask_all(calls, keep, self._concurrency if self.is_served else BATCHES_UNDER_WAY, "Judging")
        return faults

    @cached_property
    def _backend(self) -> Backend:
        if not self._base_url:
            return LocalModel(self._model, self._sampling, seed=0, device=self._device, batch_size=self._concurrency)
        return Endpoint(self._model, self._base_url, self._sampling, self._key_variable)

    @cached_property
    def _journal(self) -> Journal:
        self.replies.parent.mkdir(parents=True, exist_ok=True)
        return Journal(self.replies, skips_damage=True)

    @cached_property
    def _kept(self) -> dict[tuple[str, int], list[Prediction]]:
        kept: dict[tuple[str, int], list[Prediction]] = {}
        foreign = InputError(f"{self.replies} holds something else than a step judge's replies. Name another file.")
        if not self._journal.may_start_with("key"):
            raise foreign
        for record in self._journal:
            if not isinstance(record, dict) or not record.keys() >= {"key", "vote"}:
                raise foreign
            if is_final(record):
                kept.setdefault((record["key"], record["vote"]), []).append(stored_prediction(record))
        return kept


def _read(prediction: Prediction, attempt: Attempt) -> Reply:
    if prediction.finish != "stop":
        raise UnusableReplyError(
            "it was refused." if prediction.finish == "refused" else "it was too long, and was cut off."
        )
    return read_reply(prediction.text or "", attempt)


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()
