"""A drafting folder: the questions, each attempt's draft, and each decision of a person."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

from crystal_bench.errors import InputError
from crystal_bench.files import Journal, read_header, write_whole
from crystal_bench.images import read_pictures
from crystal_bench.records import Question
from crystal_bench.scoring.inputs.questions import read_question
from crystal_bench.scoring.inputs.rows import picture_cells

WORKSPACE_FORMAT = 2
HEADER = "draft.json"
DRAFTS = "drafts.jsonl"
DECISIONS = "decisions.jsonl"
EDITS = "edits.json"
PAIRS = "pairs.jsonl"
LABELS = "labels.jsonl"
EXPORT = "references.jsonl"

State = Literal["to draft", "failed validation", "validated by a model", "approved by a person", "rejected by a person"]


@dataclass(frozen=True, slots=True)
class Draft:
    id: str
    attempt: int
    candidates: list[list[str]]
    steps: list[str]
    support: list[int]
    valid: bool
    notes: list[str]


@dataclass(frozen=True, slots=True)
class Decision:
    id: str
    attempt: int
    approved: bool
    steps: list[str]
    note: str
    time: str


@dataclass
class Entry:
    """One question and its history."""

    row: Question
    drafts: list[Draft] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    """Those that stand: an undone one is left out."""
    version: int = 0
    """Rises with each draft, decision and undoing."""

    @property
    def decision(self) -> Decision | None:
        return self.decisions[-1] if self.decisions else None

    @property
    def state(self) -> State:
        if self.decision and self.decision.approved:
            return "approved by a person"
        if not self.drafts:
            return "to draft"
        if self.decision and self.decision.attempt == self.drafts[-1].attempt:
            return "rejected by a person"
        return "validated by a model" if self.drafts[-1].valid else "failed validation"

    @property
    def steps(self) -> list[str]:
        if self.decision and self.state == "approved by a person":
            return self.decision.steps
        return self.drafts[-1].steps if self.drafts else []

    def needs_drafting(self, attempts: int) -> bool:
        """A person's rejection gives a question its attempts anew."""
        used = len(self.drafts) - (self.decision.attempt if self.decision else 0)
        return self.state in ("to draft", "rejected by a person") or (
            self.state == "failed validation" and used < attempts
        )

    def objections(self) -> list[str]:
        from_person = [self.decision.note] if self.decision and self.decision.note else []
        return from_person + (self.drafts[-1].notes if self.state == "failed validation" else [])


class Workspace:
    """Drafting and review append to separate files, so both may run at once."""

    def __init__(self, folder: Path) -> None:
        if not (folder / HEADER).is_file():
            raise InputError(f"{folder} is not a drafting folder. Make one with `crystal references draft`.")
        self.folder = folder
        self._drafts, self._decisions = Journal(folder / DRAFTS), Journal(folder / DECISIONS)

    @property
    def header(self) -> dict[str, Any]:
        """Read anew each time: drafting may add questions while a review page is open."""
        return read_header(self.folder / HEADER, WORKSPACE_FORMAT, ["settings", "questions"])

    def entries(self) -> dict[str, Entry]:
        entries = {}
        for row in self.header["questions"]:
            pictures = partial(read_pictures, picture_cells(row), self.folder)
            entries[row["id"]] = Entry(replace(read_question(row, row["id"]), pictures=pictures))
        for draft in self._drafts:
            entries[draft["id"]].drafts.append(Draft(**draft))
            entries[draft["id"]].version += 1
        for decision in self._decisions:
            entry = entries[decision["id"]]
            entry.decisions = entry.decisions[:-1] if decision.get("undo") else [*entry.decisions, Decision(**decision)]
            entry.version += 1
        return entries

    def add_draft(self, draft: Draft) -> None:
        self._drafts.append(asdict(draft))

    def decide(self, key: str, attempt: int, approved: bool, steps: list[str], note: str) -> None:
        if approved and not steps:
            raise InputError("A chain needs at least one step. Write one, or reject the draft.")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self._decisions.append(asdict(Decision(key, attempt, approved, steps, note, now)))
        self.export()

    def undo(self, key: str) -> None:
        self._decisions.append({"id": key, "undo": True})
        self.export()

    def export(self) -> Counter[State]:
        """Write the accepted rows as a file for `crystal dataset build`, and count every question's state."""
        entries = self.entries()
        review = {"approved by a person": "person", "validated by a model": "model"}
        rows = (
            question | {"reference_steps": entry.steps, "review": review[entry.state]}
            for question in self.header["questions"]
            if (entry := entries.get(question["id"])) and entry.state in review
        )
        write_whole(self.folder / EXPORT, "".join(json.dumps(row) + "\n" for row in rows))
        return Counter(entry.state for entry in entries.values())
