"""A person's work on a drafting folder. Every change names what they saw, and is refused if that is stale."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from crystal_bench.errors import InputError
from crystal_bench.files import write_whole
from crystal_bench.running.drafting.workspace import EDITS, Entry, Workspace
from crystal_bench.scoring.inputs.questions import reference_steps

_UNDECIDED = ("validated by a model", "failed validation")


class Text(NamedTuple):
    """What the page's two boxes hold."""

    chain: str
    note: str


class Seen(NamedTuple):
    """`version` counts drafts and decisions. An edit's version is its text."""

    id: str
    version: int
    text: Text


class StaleError(InputError):
    pass


class Review:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._edits = workspace.folder / EDITS
        self._lock = threading.Lock()

    def text(self, entry: Entry) -> Text:
        """Return the undecided edit of this draft, or else the person's last words on it, or else the draft."""
        edit = self._read_edits().get(entry.row.id)
        return Text(*edit[:2]) if edit and _is_of_this_draft(edit, entry) else _saved_text(entry)

    def edit_of_an_earlier_draft(self, entry: Entry) -> Text | None:
        edit = self._read_edits().get(entry.row.id)
        return Text(*edit[:2]) if edit and not _is_of_this_draft(edit, entry) else None

    def edited(self) -> set[str]:
        entries = self.workspace.entries()
        return {key for key in self._read_edits() if self.text(entries[key]) != _saved_text(entries[key])}

    def left(self) -> list[str]:
        """Return the questions that need a decision. A correction to a decided one needs its own."""
        edited = self.edited()
        return [key for key, entry in self.workspace.entries().items() if entry.state in _UNDECIDED or key in edited]

    def keep(self, seen: Seen, text: Text) -> None:
        with self._current(seen) as entry:
            self._set_edit(entry, text)

    def discard(self, seen: Seen) -> None:
        with self._current(seen) as entry:
            self._set_edit(entry, None)

    def decide(self, seen: Seen, approved: bool) -> Seen:
        """Decide on the text that was seen, and return what `undo` takes."""
        with self._current(seen) as entry:
            steps = list(reference_steps(seen.text.chain))
            self.workspace.decide(seen.id, entry.drafts[-1].attempt, approved, steps, seen.text.note.strip())
            self._set_edit(entry, None)
            return Seen(seen.id, seen.version + 1, self.text(self.workspace.entries()[seen.id]))

    def undo(self, seen: Seen) -> None:
        """The text that was there stays, as an edit."""
        with self._current(seen, keeps_the_text=True) as entry:
            text = self.text(entry)
            self.workspace.undo(seen.id)
            self._set_edit(self.workspace.entries()[seen.id], text)

    @contextmanager
    def _current(self, seen: Seen, keeps_the_text: bool = False) -> Iterator[Entry]:
        with self._lock:
            entry = self.workspace.entries().get(seen.id)
            if entry is None or entry.version != seen.version or not (keeps_the_text or self.text(entry) == seen.text):
                raise StaleError(f"Nothing was saved: another tab or a new draft has changed {seen.id}.")
            yield entry

    def _read_edits(self) -> dict[str, list[Any]]:
        edits: dict[str, list[Any]] = json.loads(self._edits.read_text("utf-8")) if self._edits.exists() else {}
        return edits

    def _set_edit(self, entry: Entry, text: Text | None) -> None:
        edit = [*text, entry.drafts[-1].attempt] if text and text != _saved_text(entry) else None
        edits = {key: one for key, one in (self._read_edits() | {entry.row.id: edit}).items() if one}
        write_whole(self._edits, json.dumps(edits))


def _is_of_this_draft(edit: list[Any], entry: Entry) -> bool:
    """An edit is its chain, its note and its draft's number. One that was stored without a number is of the newest."""
    return edit[2:] in ([], [entry.drafts[-1].attempt])


def _saved_text(entry: Entry) -> Text:
    decision = entry.decision
    is_about_this_draft = decision and decision.attempt == entry.drafts[-1].attempt
    steps = decision.steps if decision and is_about_this_draft and decision.steps else entry.steps
    return Text("\n".join(" ".join(step.split()) for step in steps), decision.note if decision else "")
