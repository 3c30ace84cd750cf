"""The "Browse" tab. Its lists are radio buttons, since Gradio's table and menus lose track of a keyboard."""

from typing import Any

import gradio as gr

from crystal_bench.app.catalogue import Catalogue
from crystal_bench.app.launching import bringing_into_view
from crystal_bench.app.score_one import Form, form_texts
from crystal_bench.prompt import with_pictures_named
from crystal_bench.reporting.html import choice_view, message_view, note_view
from crystal_bench.scoring.inputs.difficulty import LEVELS

_ALL = "all"
_LONGEST_QUESTION = 120
_TELLS_THE_CHOICE = "element.addEventListener('change', ({ target }) => trigger('select', { row: target.value }))"
# Gradio reuses a list's elements, so the mark would stay at its old position.
_CHECKS_THE_FIRST = """() => { setTimeout(() => {
  const first = document.querySelector("#questions input");
  if (first) [first.checked, first.closest(".choice").scrollTop] = [true, 0];
}); }"""


def add_browse(catalogue: Catalogue, form: Form, tabs: Any, awaited: Any) -> None:
    def listed(source: str, difficulty: str) -> tuple[str, int, str, Any]:
        rows = {
            position: " ".join(with_pictures_named(row.question).split())[:_LONGEST_QUESTION]
            for position, row in enumerate(catalogue.references)
            if source in (_ALL, row.source) and difficulty in (_ALL, row.difficulty)
        }
        if not rows:
            nothing = message_view("No question has this source and this difficulty. Set one of them to all.")
            return nothing, 0, "", gr.update(visible=False)
        return choice_view(rows), min(rows), catalogue.view(min(rows)), gr.update(visible=True)

    def open_row(event: gr.EventData) -> tuple[int, str]:
        return int(event.row), catalogue.view(int(event.row))

    def to_scoring(position: int, visit: list[object]) -> tuple[Any, ...]:
        visit.clear()
        hint = note_view("Paste a model's response to this question, and press Score.")
        filled = Form(*form_texts(catalogue.references[position]), *catalogue.pictures(position), position, None, hint)
        return gr.Tabs(selected="one"), *filled

    sources = sorted({row.source for row in catalogue.references if row.source})
    levels = dict.fromkeys([*LEVELS, *(row.difficulty for row in catalogue.references if row.difficulty)])
    gr.Markdown(f"These are the {len(catalogue.references):,} questions of {catalogue.title}. Select one to see it.")
    with gr.Row():
        filters = [
            gr.Radio([_ALL, *sources], value=_ALL, label="Source", scale=3, min_width=280),
            gr.Radio([_ALL, *levels], value=_ALL, label="Difficulty", scale=2, min_width=280),
        ]
    all_rows, first, preview, _ = listed(_ALL, _ALL)
    shown = gr.State(first)
    with gr.Row():
        with gr.Column(scale=3, min_width=280):
            questions = gr.HTML(all_rows, elem_id="questions", padding=False, js_on_load=_TELLS_THE_CHOICE)
        with gr.Column(scale=2, min_width=280, elem_id="preview"):
            use = gr.Button("Score a response to this question")
            opened = gr.HTML(preview, elem_id="question", padding=False)
    page: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "trigger_mode": "always_last"}
    gr.on([one.change for one in filters], listed, filters, [questions, shown, opened, use], **page).then(
        None, js=_CHECKS_THE_FIRST
    )
    questions.select(open_row, None, [shown, opened], **page).then(None, js=bringing_into_view("preview"))
    use.click(to_scoring, [shown, awaited], [tabs, *form], **page).then(None, js="() => scrollTo(0, 0)")
