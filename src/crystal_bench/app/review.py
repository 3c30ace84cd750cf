"""The page on which a person approves, edits or rejects drafted chains.

Its boxes and buttons are plain HTML, driven by `review.js`. Gradio's own events neither keep their order, nor survive a
restart of the server.
"""

from collections import Counter
from importlib.resources import files
from typing import Any

import gradio as gr

from crystal_bench.app.agreement import add_agreement
from crystal_bench.errors import InputError
from crystal_bench.prompt import with_options
from crystal_bench.reporting import wording
from crystal_bench.reporting.html import list_view, pictures_view, question_view
from crystal_bench.reporting.maths import has_maths
from crystal_bench.running.drafting.agreement import Study
from crystal_bench.running.drafting.reviewing import Review, Seen, StaleError, Text
from crystal_bench.running.drafting.workspace import Entry, Workspace

_Json = dict[str, Any]


def build_review(workspace: Workspace) -> Any:
    review = Review(workspace)
    layout, script = ((files("crystal_bench.app") / f"review.{kind}").read_text("utf-8") for kind in ("html", "js"))

    def act(request: dict[str, Any]) -> dict[str, Any]:
        """Carry out one action of the page, and return what it shows next."""
        if request["action"] == "show":
            return _page(review, request.get("id"), request.get("step", 0))
        seen = Seen(request["seen"]["id"], request["seen"]["version"], Text(**request["seen"]["text"]))
        try:
            return _change(review, seen, request)
        except (InputError, OSError) as error:
            return _page(review, seen.id) | {"refusal": str(error), "is_stale": isinstance(error, StaleError)}

    with gr.Blocks(title="Review reference chains", analytics_enabled=False) as app:
        gr.Markdown("# Review reference chains")
        with gr.Tab("Chains"):
            gr.HTML(layout, js_on_load=script, padding=False)
        with gr.Tab("Agreement study"):
            add_agreement(app, Study(workspace))
        gr.api(act, api_name="act", queue=False, api_visibility="undocumented")
    return app


def _change(review: Review, seen: Seen, request: _Json) -> _Json:
    match request["action"]:
        case "keep":
            review.keep(seen, Text(**request["text"]))
            return _page(review, seen.id, with_pictures=False)
        case "decide":
            decided = review.decide(seen, request["approved"])
            keys, left = list(review.workspace.entries()), review.left()
            following = (key for key in keys[keys.index(seen.id) :] + keys if key in left)
            return _page(review, next(following, seen.id)) | {"decided": _as_json(decided)}
        case "undo":
            review.undo(seen)
        case "discard":
            review.discard(seen)
    return _page(review, seen.id)


def _page(review: Review, key: str | None, step: int = 0, with_pictures: bool = True) -> _Json:
    """Without a key, open the first draft that needs a decision."""
    entries, left = review.workspace.entries(), review.left()
    drafted = [name for name, entry in entries.items() if entry.drafts]
    position = (drafted.index(key if key in drafted else (left or drafted)[0]) + step) % len(drafted)
    entry, edited = entries[drafted[position]], review.edited()
    states = {
        name: entries[name].state + ", with an edit that is not approved yet" * (name in edited) for name in drafted
    }
    where = f"{position + 1} of {len(drafted)}, " + (f"{len(left)} left" if left else "and all are reviewed")
    counts = Counter(one.state for one in entries.values()) + Counter({"with an unapproved edit": len(edited)})
    text = review.text(entry)
    pictures = pictures_view(entry.row) if with_pictures else ""
    facts = {"Id": entry.row.id, "Answer": entry.row.gold[0], "State": states[entry.row.id]}
    return {
        "seen": _as_json(Seen(entry.row.id, entry.version, text)),
        "states": states,
        "views": {
            "progress": question_view("", (), {"Question": where, "States": wording.counts(counts)}),
            "question": pictures + question_view(with_options(entry.row.text, entry.row.choices), (), facts),
            "evidence": _evidence(review, entry),
            "typeset": list_view("The chain, typeset", text.chain.splitlines()) if has_maths(text.chain) else "",
        },
    }


def _as_json(seen: Seen) -> _Json:
    return seen._asdict() | {"text": seen.text._asdict()}


def _evidence(review: Review, entry: Entry) -> str:
    draft, generators = entry.drafts[-1], len(review.workspace.header["settings"]["generators"])
    supported = [
        f"{step} ({count} of {generators} generators)" for step, count in zip(draft.steps, draft.support, strict=True)
    ]
    verdict = f"The validator {'passed' if draft.valid else 'failed'} it"
    views = list_view(f"Draft {draft.attempt}, with each step's support", supported) + list_view(verdict, draft.notes)
    earlier = review.edit_of_an_earlier_draft(entry)
    return views + (list_view("Your edit of an earlier draft", earlier.chain.splitlines()) if earlier else "")
