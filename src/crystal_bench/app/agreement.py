"""The tab on which a person labels step pairs. The cosine stays hidden, so that it cannot sway the label."""

from functools import partial
from typing import Any

import gradio as gr

from crystal_bench.reporting import wording
from crystal_bench.reporting.html import list_view, message_view, question_view
from crystal_bench.running.drafting.agreement import Agreement, Study


def add_agreement(app: Any, study: Study) -> None:
    def show(position: int | None = None, warning: str = "") -> tuple[dict[str, Any], str, str]:
        labels = study.labels()
        if position is None:
            position = next((pair for pair in range(len(study.pairs)) if pair not in labels), len(study.pairs))
        shown = study.pairs[position : position + 1]
        title = (
            f"Pair {position + 1}: do these two steps state the same fact?" if shown else "No pairs are left to label."
        )
        facts = {"Your label": "same" if labels[position] else "different"} if position in labels else {}
        facts["Labelled"] = f"{len(labels)} of {len(study.pairs)}"
        if results := study.results():
            facts |= dict(zip(("The paper's τ", "The best τ for these labels"), map(_described, results), strict=True))
        return (
            {"position": position, "label": labels.get(position)},
            warning + list_view(title, [text for pair in shown for text in (pair.one, pair.other)]),
            question_view("", (), facts),
        )

    def label(same: bool, shown: dict[str, Any]) -> tuple[dict[str, Any], str, str]:
        position = shown["position"]
        if study.labels().get(position) != shown["label"]:
            return show(position, message_view("Nothing was saved: this pair was labelled after the page showed it."))
        if position < len(study.pairs):
            study.label(position, same)
        return show()

    # In the browser, so that a label goes to the pair on the screen, after a restart too.
    seen = gr.JSON(visible=False)
    pair = gr.HTML(elem_id="pair")
    with gr.Row():
        buttons = {
            gr.Button("Same (Alt+Y)", elem_id="key-y"): True,
            gr.Button("Different (Alt+X)", elem_id="key-x"): False,
        }
        back = gr.Button("Back (Alt+B)", elem_id="key-b")
    page = {
        "outputs": [seen, pair, gr.HTML(elem_id="agreement")],
        "api_visibility": "private",
        "show_progress": "hidden",
    }
    app.load(partial(show, None), **page)
    back.click(lambda shown: show(max(0, shown["position"] - 1)), seen, **page)
    for button, same in buttons.items():
        button.click(partial(label, same), seen, concurrency_id="label", **page)


def _described(result: Agreement) -> str:
    return f"{result.threshold:.2f}, with agreement {result.share:.0%} and κ {wording.rate(result.kappa)}"
