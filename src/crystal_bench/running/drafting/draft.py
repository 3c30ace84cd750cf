"""The paper's first three stages: generate, merge, validate, and start again after a failure."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

from tqdm import tqdm

from crystal_bench.errors import InputError
from crystal_bench.files import check_not_foreign, locked, write_header
from crystal_bench.images import DEFAULT_SENT_EDGE, pages
from crystal_bench.records import Parsed
from crystal_bench.running.drafting import prompts
from crystal_bench.running.drafting.config import DraftConfig
from crystal_bench.running.drafting.header import (
    VALIDATOR,
    check_continues,
    draft_header,
    generator_role,
    import_questions,
)
from crystal_bench.running.drafting.merge import Merger
from crystal_bench.running.drafting.workspace import (
    DECISIONS,
    DRAFTS,
    EDITS,
    EXPORT,
    HEADER,
    LABELS,
    PAIRS,
    Draft,
    Entry,
    State,
    Workspace,
)
from crystal_bench.running.models.asking import Call, ReplyLog, ask_all
from crystal_bench.running.models.backend import Request, stored_prediction
from crystal_bench.running.run_folder import REPLIES
from crystal_bench.scoring.grading.stance import yes_or_no
from crystal_bench.scoring.parsing import parse_prediction
from crystal_bench.scoring.text.spelling import plain

_QUESTIONS_AT_ONCE = 64
_NO_AGREEMENT = "The generators agreed on no step."


def draft_references(config: DraftConfig, base: Path) -> tuple[Path, Counter[State], int]:
    """Return the folder, each state's count, and how many questions a failed call held up."""
    folder = base / config.out
    check_not_foreign(folder / HEADER, [REPLIES, DRAFTS, DECISIONS, EDITS, PAIRS, LABELS, EXPORT])
    if (base / config.questions).resolve() == (folder / EXPORT).resolve():
        raise InputError(f"The questions cannot be {folder / EXPORT}, which drafting writes. Copy them elsewhere.")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        questions = import_questions(
            base / config.questions, config.images and base / config.images, config.columns, folder
        )
        header = draft_header(config, questions)
        check_continues(folder, header)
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
        self._generators = list(map(generator_role, range(len(config.generators))))
        models = zip([*self._generators, VALIDATOR], [*config.generators, config.validator], strict=True)
        self._endpoints = {role: model.endpoint() for role, model in models}
        self._merger = Merger(**config.merge.model_dump())
        self._log = ReplyLog(workspace.folder / REPLIES, ("id", "attempt", "role"))
        self._has_outage = False

    def run(self) -> int:
        held_up: set[str] = set()
        while not self._has_outage and (waiting := [one for one in self._waiting() if one.row.id not in held_up]):
            with tqdm(total=len(waiting), desc="Drafting", unit="question", leave=False, disable=None) as bar:
                while waiting and not self._has_outage:
                    some, waiting = waiting[:_QUESTIONS_AT_ONCE], waiting[_QUESTIONS_AT_ONCE:]
                    held_up |= {entry.row.id for entry in some} - self._attempt(some)
                    bar.update(len(some))
        return len(self._waiting())

    def _waiting(self) -> list[Entry]:
        """Mixed, and those that failed before come last, so that no stretch of bad rows passes for an outage."""
        waiting = [entry for entry in self._workspace.entries().values() if entry.needs_drafting(self._config.attempts)]
        if len(waiting) > _QUESTIONS_AT_ONCE:
            Random(0).shuffle(waiting)
        return sorted(
            waiting, key=lambda entry: sum(self._log.failures[_turn(entry, role)] for role in self._endpoints)
        )

    def _attempt(self, entries: list[Entry]) -> set[str]:
        """Make one more draft of each, and return the ids that got one. A failed call uses no attempt."""
        self._ask(
            [
                (entry, role, prompts.generator_prompt(entry.row, entry.objections()))
                for entry in entries
                for role in self._generators
            ]
        )
        entries = [one for one in entries if all(self._log.is_done(_turn(one, role)) for role in self._generators)]
        candidates = [[self._candidate(entry, role) for role in self._generators] for entry in entries]
        merged = self._merger.merge(candidates)
        texts = [[step.text for step in chain] for chain in merged]
        self._ask(
            [
                (entry, VALIDATOR, prompts.validator_prompt(entry.row, steps))
                for entry, steps in zip(entries, texts, strict=True)
                if steps
            ]
        )
        drafted = set()
        for entry, chains, chain, steps in zip(entries, candidates, merged, texts, strict=True):
            if not steps or self._log.is_done(_turn(entry, VALIDATOR)):
                valid, notes = _verdict(self._reply(entry, VALIDATOR)) if steps else (False, [_NO_AGREEMENT])
                support = [step.support for step in chain]
                self._workspace.add_draft(
                    Draft(entry.row.id, len(entry.drafts) + 1, chains, steps, support, valid, notes)
                )
                drafted.add(entry.row.id)
        return drafted

    def _candidate(self, entry: Entry, role: str) -> list[str]:
        """A generator that loops has written no chain."""
        steps = self._reply(entry, role).steps
        return steps if len(steps) <= self._config.most_steps else []

    def _reply(self, entry: Entry, role: str) -> Parsed:
        return parse_prediction(stored_prediction(self._log.records[_turn(entry, role)]))

    def _ask(self, requests: Sequence[tuple[Entry, str, str]]) -> None:
        calls = [
            Call(
                turn,
                f"{entry.row.id} to {role}",
                self._endpoints[role],
                partial(self._request, entry, prompt),
                self._log.failures[turn],
            )
            for entry, role, prompt in requests
            if not self._log.is_done(turn := _turn(entry, role))
        ]
        if not self._has_outage:
            self._has_outage = ask_all(calls, self._log.keep, self._config.concurrency, "Asking").gave_up

    def _request(self, entry: Entry, prompt: str) -> Request:
        return Request(prompt, pages(entry.row.pictures(), DEFAULT_SENT_EDGE))


def _turn(entry: Entry, role: str) -> tuple[str, int, str]:
    return entry.row.id, len(entry.drafts) + 1, role


def _verdict(reply: Parsed) -> tuple[bool, list[str]]:
    verdict = yes_or_no(plain(reply.answer[:2_000]))
    return bool(verdict), reply.steps[:20] + ["The validator answered neither yes nor no."] * (verdict is None)
