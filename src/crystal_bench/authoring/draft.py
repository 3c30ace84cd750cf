"""The paper's first three stages: generate, merge, validate, and start again after a failure."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from crystal_bench.answers.spelling import plain
from crystal_bench.answers.stance import yes_or_no
from crystal_bench.authoring import prompts
from crystal_bench.authoring.config import DraftConfig
from crystal_bench.authoring.merge import Merger
from crystal_bench.authoring.questions import import_questions
from crystal_bench.authoring.workspace import (
    DECISIONS,
    DRAFTS,
    EXPORT,
    HEADER,
    WORKSPACE_FORMAT,
    Draft,
    Entry,
    State,
    Workspace,
)
from crystal_bench.data.predictions import completion_prediction
from crystal_bench.errors import InputError, some_of
from crystal_bench.inputs.rows import picture_cells
from crystal_bench.parsing import parse_prediction
from crystal_bench.records import Parsed
from crystal_bench.running.backend import as_they_finish
from crystal_bench.running.journal import Journal, check_not_foreign, check_same_settings, in_sole_use, write_header
from crystal_bench.running.run_folder import REPLIES

logger = logging.getLogger(__name__)

_VALIDATOR = "validator"
_QUESTIONS_AT_ONCE = 64

# A question's id, the attempt, and who is asked.
_Call = tuple[str, int, str]


def draft_references(config: DraftConfig, base: Path) -> tuple[Path, Counter[State], int]:
    """Return the folder, each state's count, and how many questions a failed call held up."""
    folder = base / config.out
    check_not_foreign(folder / HEADER, [REPLIES, DRAFTS, DECISIONS, EXPORT])
    if (base / config.questions).resolve() == (folder / EXPORT).resolve():
        raise InputError(f"The questions cannot be {folder / EXPORT}, which drafting writes. Copy them elsewhere.")
    folder.mkdir(parents=True, exist_ok=True)
    with in_sole_use(folder):
        questions = import_questions(
            base / config.questions, config.images and base / config.images, config.columns, folder
        )
        header = _header(config, questions)
        if asked := {record["id"] for record in Journal(folder / REPLIES) if "reply" in record}:
            check_same_settings(folder / HEADER, header)
            _check_asked_questions(Workspace(folder), questions, asked)
        write_header(folder / HEADER, header)
        workspace = Workspace(folder)
        try:
            held_up = _Drafting(config, workspace).run()
        finally:
            states = workspace.export()
    return folder, states, held_up


class _Drafting:
    def __init__(self, config: DraftConfig, workspace: Workspace) -> None:
        self._config, self._workspace = config, workspace
        self._generators = [f"generator {number}" for number in range(1, len(config.generators) + 1)]
        models = zip([*self._generators, _VALIDATOR], [*config.generators, config.validator], strict=True)
        self._endpoints = {role: model.endpoint() for role, model in models}
        self._merger = Merger(**config.merge.model_dump())
        self._journal = Journal(workspace.folder / REPLIES)
        self._replies: dict[_Call, Parsed] = {}
        for record in self._journal:
            self._remember(record)

    def run(self) -> int:
        held_up: set[str] = set()
        while waiting := [
            entry
            for key, entry in self._workspace.entries().items()
            if key not in held_up and entry.needs_drafting(self._config.attempts)
        ]:
            with tqdm(total=len(waiting), desc="Drafting", unit="question", leave=False, disable=None) as bar:
                for start in range(0, len(waiting), _QUESTIONS_AT_ONCE):
                    some = waiting[start : start + _QUESTIONS_AT_ONCE]
                    held_up |= {entry.row.id for entry in some} - self._attempt(some)
                    bar.update(len(some))
        return len(held_up)

    def _attempt(self, entries: list[Entry]) -> set[str]:
        """Make one more draft of each, and return the ids that got one. A failed call uses no attempt."""
        self._ask(
            [
                (entry, role, prompts.generator_prompt(entry.row, entry.objections()))
                for entry in entries
                for role in self._generators
            ]
        )
        entries = [entry for entry in entries if all(_call(entry, role) in self._replies for role in self._generators)]
        written = [[self._replies[_call(entry, role)].steps for role in self._generators] for entry in entries]
        # A generator that loops has written no chain.
        candidates = [
            [steps if len(steps) <= self._config.most_steps else [] for steps in chains] for chains in written
        ]
        merged = self._merger.merge(candidates)
        texts = [[step.text for step in chain] for chain in merged]
        self._ask(
            [
                (entry, _VALIDATOR, prompts.validator_prompt(entry.row, steps))
                for entry, steps in zip(entries, texts, strict=True)
                if steps
            ]
        )
        drafted = set()
        for entry, chains, chain, steps in zip(entries, candidates, merged, texts, strict=True):
            reply = self._replies.get(_call(entry, _VALIDATOR))
            if reply or not steps:
                valid, notes = _verdict(reply) if reply and steps else (False, ["The generators agreed on no step."])
                support = [step.support for step in chain]
                self._workspace.add_draft(
                    Draft(entry.row.id, len(entry.drafts) + 1, chains, steps, support, valid, notes)
                )
                drafted.add(entry.row.id)
        return drafted

    def _ask(self, requests: Sequence[tuple[Entry, str, str]]) -> None:
        def ask(request: tuple[Entry, str, str]) -> dict[str, Any]:
            entry, role, prompt = request
            outcome = self._endpoints[role].ask(prompt, self._workspace.pictures(entry))
            record = dict(zip(("id", "attempt", "role"), _call(entry, role), strict=True)) | outcome
            self._journal.append(record)
            return record

        new = [request for request in requests if _call(*request[:2]) not in self._replies]
        for record in as_they_finish(ask, new, self._config.concurrency):
            self._remember(record)
            if "error" in record:
                logger.warning("The call to %s for %s failed: %s", record["role"], record["id"], record["error"])

    def _remember(self, record: dict[str, Any]) -> None:
        if "reply" in record:
            self._replies[record["id"], record["attempt"], record["role"]] = parse_prediction(
                completion_prediction(record["reply"])
            )


def _call(entry: Entry, role: str) -> _Call:
    return entry.row.id, len(entry.drafts) + 1, role


def _verdict(reply: Parsed) -> tuple[bool, list[str]]:
    verdict = yes_or_no(plain(reply.answer[:2_000]))
    return bool(verdict), reply.steps[:20] + ["The validator answered neither yes nor no."] * (verdict is None)


def _check_asked_questions(workspace: Workspace, questions: list[dict[str, Any]], asked: set[str]) -> None:
    """Questions may be added, but one that has replies must stay as it was asked."""
    now = {question["id"]: question for question in questions}
    if changed := [
        old["id"]
        for old in workspace.header["questions"]
        if old["id"] in asked and not _is_as_asked(old, now.get(old["id"], {}))
    ]:
        raise InputError(
            f"The questions {some_of(changed)} were changed or removed after {workspace.folder} drafted them. "
            "Restore them, and add any new version under a new id."
        )


def _is_as_asked(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Other columns never reach a model. Format 1 kept no context and only a first page, so those may be added."""
    same_text = all(old[name] == new.get(name) for name in ("question", "context", "choices", "answer") if name in old)
    return same_text and picture_cells(old) in (picture_cells(new), picture_cells(new)[:1])


def _header(config: DraftConfig, questions: list[dict[str, Any]]) -> dict[str, Any]:
    settings = {
        "generators": [model.identity() for model in config.generators],
        "validator": config.validator.identity(),
        "merge": config.merge.model_dump(),
    }
    wording = {"generator": prompts.GENERATOR, "validator": prompts.VALIDATOR}
    return {"format": WORKSPACE_FORMAT, "settings": settings, "prompts": wording, "questions": questions}
