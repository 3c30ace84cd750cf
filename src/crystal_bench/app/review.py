"""The page on which a person approves, edits or rejects drafted chains."""

from collections import Counter
from functools import partial
from importlib.resources import files
from typing import Any

import gradio as gr

from crystal_bench.app.agreement import add_agreement
from crystal_bench.authoring.agreement import Study
from crystal_bench.authoring.workspace import Entry, Workspace
from crystal_bench.errors import InputError
from crystal_bench.images import data_url
from crystal_bench.inputs.questions import reference_steps
from crystal_bench.prompt import with_options
from crystal_bench.reporting import wording
from crystal_bench.reporting.html import list_view, message_view, question_view

SHORTCUTS = f"<script>{(files('crystal_bench.app') / 'shortcuts.js').read_text('utf-8')}</script>"

_LONGEST_EDGE = 1_200
_UNDECIDED = ("validated by a model", "failed validation")


def build_review(workspace: Workspace) -> Any:
    with gr.Blocks(title="Review reference chains", analytics_enabled=False) as app:
        gr.Markdown("# Review reference chains")
        with gr.Tab("Chains"):
            _add_chains(app, workspace)
        with gr.Tab("Agreement study"):
            add_agreement(app, Study(workspace))
    return app


def _add_chains(app: Any, workspace: Workspace) -> None:
    generators = len(workspace.header["settings"]["generators"])

    def show(key: str | None, move: int = 0) -> tuple[Any, ...]:
        """Without a key, open the first draft that no person has decided on."""
        entries = workspace.entries()
        drafted = [name for name, entry in entries.items() if entry.drafts]
        key = (
            key if key in drafted else next((name for name in drafted if entries[name].state in _UNDECIDED), drafted[0])
        )
        entry = entries[drafted[(drafted.index(key) + move) % len(drafted)]]
        facts = {"Id": entry.row.id, "Answer": entry.row.gold[0], "State": entry.state}
        return (
            (entry.row.id, entry.drafts[-1].attempt),
            gr.Dropdown([(f"{name}: {entries[name].state}", name) for name in drafted], value=entry.row.id),
            question_view("", (), {"Questions": wording.counts(Counter(one.state for one in entries.values()))}),
            question_view(
                with_options(entry.row.text, entry.row.choices),
                [data_url(page, _LONGEST_EDGE) for page in workspace.pictures(entry)],
                facts,
            ),
            _evidence(entry, generators),
            "\n".join(" ".join(step.split()) for step in entry.steps),
            entry.decision.note if entry.decision else "",
        )

    def decide(approved: bool, opened: tuple[str, int], text: str, reason: str) -> Any:
        try:
            workspace.decide(*opened, approved, list(reference_steps(text)), reason.strip())
        except InputError as error:
            return {progress: message_view(str(error))}
        entries = workspace.entries()
        keys = list(entries)
        following = keys[keys.index(opened[0]) :] + keys
        return show(next((key for key in following if entries[key].state in _UNDECIDED), opened[0]))

    opened = gr.State()
    progress = gr.HTML(elem_id="progress")
    with gr.Row():
        with gr.Column(min_width=280):
            chooser = gr.Dropdown(label="Question", interactive=True, allow_custom_value=True)
            question = gr.HTML(elem_id="question")
        with gr.Column(min_width=280):
            evidence = gr.HTML(elem_id="evidence")
            chain = gr.Textbox(
                label="Chain, one step on each line",
                info="Alt+↑ and Alt+↓ move a line.",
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
    page = {"outputs": [opened, chooser, progress, question, evidence, chain, note], "api_visibility": "private"}
    app.load(partial(show, None), **page)
    chooser.select(show, chooser, **page)
    for button, approved in ((approve, True), (reject, False)):
        button.click(partial(decide, approved), [opened, chain, note], concurrency_id="decide", **page)
    for button, move in moves.items():
        button.click(partial(show, move=move), chooser, **page)


def _evidence(entry: Entry, generators: int) -> str:
    draft = entry.drafts[-1]
    supported = [
        f"{step} ({count} of {generators} generators)" for step, count in zip(draft.steps, draft.support, strict=True)
    ]
    verdict = f"The validator {'passed' if draft.valid else 'failed'} it"
    return list_view(f"Draft {draft.attempt}, with each step's support", supported) + list_view(verdict, draft.notes)
