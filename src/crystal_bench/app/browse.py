"""The "Browse" tab."""

from typing import Any

import gradio as gr

from crystal_bench.app.catalogue import Catalogue
from crystal_bench.app.score_one import Form, form_texts
from crystal_bench.prompt import with_pictures_named
from crystal_bench.reporting.html import message_view, note_view
from crystal_bench.scoring.inputs.difficulty import LEVELS

_ALL = "all"
_WIDTHS = {"Row": "60px", "Question": "320px", "Source": "150px", "Difficulty": "110px", "Steps": "70px"}


def _brief(question: str) -> str:
    return " ".join(with_pictures_named(question).split())[:120]


def add_browse(catalogue: Catalogue, form: Form, tabs: Any) -> None:
    def open_row(event: gr.SelectData) -> tuple[int, str]:
        position = int(event.row_value[0]) - 1
        return position, catalogue.view(position)

    def to_scoring(position: int) -> tuple[Any, ...]:
        hint = note_view("Paste a model's response to this question, and press Score.")
        filled = Form(*form_texts(catalogue.references[position]), *catalogue.pictures(position), position, None, hint)
        return gr.Tabs(selected="one"), *filled

    sources = sorted({row.source for row in catalogue.references if row.source})
    levels = dict.fromkeys([*LEVELS, *(row.difficulty for row in catalogue.references if row.difficulty)])
    gr.Markdown(f"These are the {len(catalogue.references):,} questions of {catalogue.title}. Select one to see it.")
    with gr.Row():
        filters = [
            gr.Dropdown([_ALL, *sources], value=_ALL, label="Source"),
            gr.Dropdown([_ALL, *levels], value=_ALL, label="Difficulty"),
        ]

    # Each filter gets a new table. One that only got new rows would keep its tint at the old position.
    @gr.render(inputs=filters)  # type: ignore[untyped-decorator]
    def _(source: str, difficulty: str) -> None:
        rows = {
            position: [position + 1, _brief(row.question), row.source or "", row.difficulty or "", len(row.steps)]
            for position, row in enumerate(catalogue.references)
            if source in (_ALL, row.source) and difficulty in (_ALL, row.difficulty)
        }
        if not rows:
            gr.HTML(message_view("No question has this source and this difficulty. Set one of them to all."))
            return
        shown = gr.State(min(rows))
        with gr.Row():
            with gr.Column(scale=3, min_width=280):
                table = gr.Dataframe(
                    list(rows.values()),
                    headers=list(_WIDTHS),
                    interactive=False,
                    wrap=True,
                    column_widths=list(_WIDTHS.values()),
                    elem_id="questions",
                    buttons=[],
                )
            with gr.Column(scale=2, min_width=280):
                use = gr.Button("Score a response to this question")
                opened = gr.HTML(catalogue.view(min(rows)), elem_id="question", padding=False)
        table.select(open_row, None, [shown, opened], api_visibility="private")
        use.click(to_scoring, shown, [tabs, *form], api_visibility="private").then(None, js="() => scrollTo(0, 0)")
