"""A person's work on a drafting folder. Every change names the version that they saw, and is refused if it is stale."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from crystal_bench.authoring.workspace import EDITS, Entry, Workspace
from crystal_bench.errors import InputError
from crystal_bench.files import write_whole
from crystal_bench.inputs.questions import reference_steps


class Seen(NamedTuple):
    id: str
    version: int


class Text(NamedTuple):
    """What the page's two boxes hold."""

    chain: str
    note: str


class StaleError(InputError):
    pass


class Review:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._edits = workspace.folder / EDITS
        self._lock = threading.Lock()

    def text(self, entry: Entry) -> Text:
        """Return the undecided edit, or else the person's last words on this draft, or else the draft."""
        edit = self._read_edits().get(entry.row.id)
        return Text(*edit) if edit else _saved_text(entry)

    def is_edited(self, entry: Entry) -> bool:
        return self.text(entry) != _saved_text(entry)

    def keep(self, seen: Seen, text: Text, was_typed: bool = False) -> None:
        """Typing the saved text back ends an edit. A tab that only shows it must not erase another tab's."""
        with self._current(seen) as entry:
            if was_typed or text != _saved_text(entry):
                self._set_edit(seen.id, text if text != _saved_text(entry) else None)

    def discard(self, seen: Seen) -> None:
        with self._current(seen):
            self._set_edit(seen.id, None)

    def decide(self, seen: Seen, approved: bool, text: Text) -> Seen:
        """Return the version that `undo` takes."""
        with self._current(seen) as entry:
            steps = list(reference_steps(text.chain))
            self.workspace.decide(seen.id, entry.drafts[-1].attempt, approved, steps, text.note.strip())
            self._set_edit(seen.id, None)
        return Seen(seen.id, seen.version + 1)

    def undo(self, seen: Seen) -> None:
        """The undone decision's text stays, as an edit."""
        with self._current(seen) as entry:
            text = self.text(entry)
            self.workspace.undo(seen.id)
            self._set_edit(seen.id, text)

    @contextmanager
    def _current(self, seen: Seen) -> Iterator[Entry]:
        with self._lock:
            entry = self.workspace.entries().get(seen.id)
            if entry is None or entry.version != seen.version:
                raise StaleError(f"Nothing was saved: {seen.id} has changed since this page showed it.")
            yield entry

    def _read_edits(self) -> dict[str, list[str]]:
        edits: dict[str, list[str]] = json.loads(self._edits.read_text("utf-8")) if self._edits.exists() else {}
        return edits

    def _set_edit(self, key: str, text: Text | None) -> None:
        edits = {name: edit for name, edit in (self._read_edits() | {key: text}).items() if edit}
        write_whole(self._edits, json.dumps(edits))


def _saved_text(entry: Entry) -> Text:
    decision = entry.decision
    is_about_this_draft = decision and decision.attempt == entry.drafts[-1].attempt
    steps = decision.steps if decision and is_about_this_draft and decision.steps else entry.steps
    return Text("\n".join(" ".join(step.split()) for step in steps), decision.note if decision else "")
