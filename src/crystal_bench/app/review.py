"""The page on which a person approves, edits or rejects drafted chains."""

from collections import Counter
from contextlib import suppress
from functools import partial
from importlib.resources import files
from typing import Any

import gradio as gr

from crystal_bench.app.agreement import add_agreement
from crystal_bench.authoring.agreement import Study
from crystal_bench.authoring.reviewing import Review, Seen, StaleError, Text
from crystal_bench.authoring.workspace import Entry, Workspace
from crystal_bench.errors import InputError
from crystal_bench.images import data_url
from crystal_bench.prompt import with_options
from crystal_bench.reporting import wording
from crystal_bench.reporting.html import list_view, message_view, question_view

SHORTCUTS = f"<script>{(files('crystal_bench.app') / 'shortcuts.js').read_text('utf-8')}</script>"

_Json = dict[str, Any]

_LONGEST_EDGE = 1_200
_UNDECIDED = ("validated by a model", "failed validation")


def build_review(workspace: Workspace) -> Any:
    with gr.Blocks(title="Review reference chains", analytics_enabled=False) as app:
        gr.Markdown("# Review reference chains")
        with gr.Tab("Chains"):
            _add_chains(app, Review(workspace))
        with gr.Tab("Agreement study"):
            add_agreement(app, Study(workspace))
    return app


def _add_chains(app: Any, review: Review) -> None:
    workspace = review.workspace
    generators = len(workspace.header["settings"]["generators"])

    def show(key: str | None, move: int = 0) -> dict[Any, Any]:
        """Without a key, open the first draft that no person has decided on."""
        entries = workspace.entries()
        drafted = [name for name, entry in entries.items() if entry.drafts]
        left = [name for name in drafted if entries[name].state in _UNDECIDED]
        position = (drafted.index(key if key in drafted else (left or drafted)[0]) + move) % len(drafted)
        entry = entries[drafted[position]]
        state = entry.state + (", with an edit that is not approved yet" if review.is_edited(entry) else "")
        where = f"{position + 1} of {len(drafted)}, " + (f"{len(left)} left" if left else "and all are reviewed")
        states = wording.counts(Counter(one.state for one in entries.values()))
        return {
            seen: Seen(entry.row.id, entry.version)._asdict(),
            chooser: gr.Dropdown([(f"{name}: {entries[name].state}", name) for name in drafted], value=entry.row.id),
            progress: question_view("", (), {"Question": where, "States": states}),
            message: "",
            question: question_view(
                with_options(entry.row.text, entry.row.choices),
                [data_url(page, _LONGEST_EDGE) for page in workspace.pictures(entry)],
                {"Id": entry.row.id, "Answer": entry.row.gold[0], "State": state},
            ),
            evidence: _evidence(entry, generators),
            **dict(zip((chain, note), review.text(entry), strict=True)),
        }

    def refuse(error: InputError, shown: _Json, text: Text) -> dict[Any, Any]:
        """Show how things stand now, and leave the person's text in its boxes."""
        page = show(shown["id"])
        other = f" Your text is still here. The saved chain reads:\n{page[chain]}" if page[chain] != text.chain else ""
        said = str(error) + (other if isinstance(error, StaleError) else "")
        return page | {message: message_view(said), chain: text.chain, note: text.note}

    def keep(was_typed: bool, shown: _Json, *text: str) -> None:
        # A keystroke's save may arrive after the decision that followed it.
        with suppress(StaleError):
            review.keep(Seen(**shown), Text(*text), was_typed)

    def go(move: int, key: str | None, shown: _Json, *text: str) -> dict[Any, Any]:
        try:
            review.keep(Seen(**shown), Text(*text))
        except StaleError as error:
            if Text(*text) != review.text(workspace.entries()[shown["id"]]):
                return refuse(error, shown, Text(*text))
        return show(key or shown["id"], move)

    def decide(approved: bool, shown: _Json, *text: str) -> dict[Any, Any]:
        try:
            decided = review.decide(Seen(**shown), approved, Text(*text))
        except InputError as error:
            return refuse(error, shown, Text(*text))
        entries = workspace.entries()
        keys = list(entries)
        following = keys[keys.index(decided.id) :] + keys
        page = show(next((key for key in following if entries[key].state in _UNDECIDED), decided.id))
        return page | {last_decision: decided._asdict()}

    def undo(decided: _Json | None, shown: _Json, *text: str) -> dict[Any, Any]:
        if not decided:
            return {message: message_view("This page has made no decision that can be undone.")}
        keep(False, shown, *text)
        try:
            review.undo(Seen(**decided))
        except StaleError as error:
            return {message: message_view(str(error))}
        return show(decided["id"]) | {last_decision: None}

    def discard(shown: _Json, *text: str) -> dict[Any, Any]:
        try:
            review.discard(Seen(**shown))
        except StaleError as error:
            return refuse(error, shown, Text(*text))
        return show(shown["id"])

    # These two travel with the text. A gr.State lives on the server, which may be a step ahead of the screen.
    seen, last_decision = gr.JSON(visible=False), gr.JSON(visible=False)
    progress, message = gr.HTML(elem_id="progress"), gr.HTML(elem_id="message", padding=False)
    with gr.Row():
        with gr.Column(min_width=280):
            chooser = gr.Dropdown(label="Question", interactive=True, allow_custom_value=True)
            question = gr.HTML(elem_id="question")
        with gr.Column(min_width=280):
            evidence = gr.HTML(elem_id="evidence")
            chain = gr.Textbox(
                label="Chain, one step on each line",
                info="Edits are kept as you type. Alt+↑ and Alt+↓ move a line.",
                lines=10,
                max_lines=40,
                elem_id="chain",
            )
            note = gr.Textbox(label="Note", info="After a rejection, the generators read it.")
            with gr.Row():
                approve = gr.Button("Approve (Alt+A)", variant="primary", elem_id="key-a")
                reject = gr.Button("Reject (Alt+R)", variant="stop", elem_id="key-r")
            with gr.Row():
                moves = {
                    gr.Button("Previous (Alt+P)", elem_id="key-p"): -1,
                    gr.Button("Next (Alt+N)", elem_id="key-n"): 1,
                }
            with gr.Row():
                undo_button = gr.Button("Undo the last decision (Alt+U)", elem_id="key-u")
                discard_button = gr.Button("Discard the edit")
    shown = [seen, chain, note]
    in_order: dict[str, Any] = {"api_visibility": "private", "concurrency_id": "review", "show_progress": "hidden"}
    page = in_order | {"outputs": [*shown, last_decision, chooser, progress, message, question, evidence]}
    app.load(partial(show, None), **page)
    gr.on([chain.input, note.input], partial(keep, True), shown, trigger_mode="always_last", **in_order)
    chooser.input(partial(go, 0), [chooser, *shown], trigger_mode="always_last", **page)
    for button, approved in ((approve, True), (reject, False)):
        button.click(partial(decide, approved), shown, **page)
    for button, move in moves.items():
        button.click(partial(go, move, None), shown, **page)
    undo_button.click(undo, [last_decision, *shown], **page)
    discard_button.click(discard, shown, **page)


def _evidence(entry: Entry, generators: int) -> str:
    draft = entry.drafts[-1]
    supported = [
        f"{step} ({count} of {generators} generators)" for step, count in zip(draft.steps, draft.support, strict=True)
    ]
    verdict = f"The validator {'passed' if draft.valid else 'failed'} it"
    return list_view(f"Draft {draft.attempt}, with each step's support", supported) + list_view(verdict, draft.notes)
