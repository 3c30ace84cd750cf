"""The "Browse" tab."""

from typing import Any

import gradio as gr

from crystal_bench.app.catalogue import Catalogue
from crystal_bench.app.score_one import Form, form_texts
from crystal_bench.inputs.difficulty import LEVELS
from crystal_bench.prompt import with_pictures_named

_ALL = "all"


def _brief(question: str) -> str:
    return " ".join(with_pictures_named(question).split())[:120]


def add_browse(catalogue: Catalogue, form: Form, tabs: Any) -> None:
    def rows(source: str, difficulty: str) -> list[list[Any]]:
        return [
            [number, row.source or "", row.difficulty or "", len(row.steps), _brief(row.question)]
            for number, row in enumerate(catalogue.references, start=1)
            if source in (_ALL, row.source) and difficulty in (_ALL, row.difficulty)
        ]

    def open_row(event: gr.SelectData) -> tuple[int, str]:
        position = int(event.row_value[0]) - 1
        return position, catalogue.view(position, with_steps=True)

    def to_scoring(position: int) -> tuple[Any, ...]:
        texts, view = form_texts(catalogue.references[position]), catalogue.view(position, with_steps=False)
        return gr.Tabs(selected="one"), *texts, position, view, "", None

    sources = sorted({row.source for row in catalogue.references if row.source})
    levels = dict.fromkeys([*LEVELS, *(row.difficulty for row in catalogue.references if row.difficulty)])
    gr.Markdown(f"The {len(catalogue.references):,} questions of {catalogue.title}. Select one to see it.")
    with gr.Row():
        filters = [
            gr.Dropdown([_ALL, *sources], value=_ALL, label="Source"),
            gr.Dropdown([_ALL, *levels], value=_ALL, label="Difficulty"),
        ]
    with gr.Row():
        with gr.Column(scale=3, min_width=280):
            headers = ["Row", "Source", "Difficulty", "Steps", "Question"]
            table = gr.Dataframe(
                rows(_ALL, _ALL),
                headers=headers,
                interactive=False,
                wrap=True,
                column_widths=["60px", "150px", "110px", "70px", "320px"],
                elem_id="questions",
                buttons=[],
            )
        with gr.Column(scale=2, min_width=280):
            use = gr.Button("Score a response to this question")
            opened = gr.HTML(catalogue.view(0, with_steps=True), elem_id="question", padding=False)
    gr.on([choice.change for choice in filters], rows, filters, table, api_visibility="private")
    shown = gr.State(0)
    table.select(open_row, None, [shown, opened], api_visibility="private")
    use.click(to_scoring, shown, [tabs, *form], api_visibility="private")
