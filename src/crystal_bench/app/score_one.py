"""The "Score one" tab, and the /score route."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import gradio as gr

from crystal_bench.app.catalogue import Catalogue
from crystal_bench.app.examples import EXAMPLES, Example, Texts
from crystal_bench.app.launching import bringing_into_view
from crystal_bench.app.remote import ON_THE_CPU
from crystal_bench.errors import InputError
from crystal_bench.prompt import with_options
from crystal_bench.records import Question, SampleScore
from crystal_bench.reporting.html import message_view, note_view, sample_view
from crystal_bench.reporting.results_folder import sample_row
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.cpr import sample_reward
from crystal_bench.scoring.inputs.columns import Row
from crystal_bench.scoring.inputs.data_table import as_csv
from crystal_bench.scoring.inputs.questions import to_question
from crystal_bench.scoring.matching import PAPER_THRESHOLD
from crystal_bench.scoring.parsing import parse
from crystal_bench.scoring.sample_score import PAPER_ALPHA, rescore

_LONGEST_REFERENCE = 50_000
_MOST_STEPS = 200
_CONCURRENT_SCORES = 4


class Form(NamedTuple):
    """The parts of the tab that an example, or a row from Browse, fills in. The first seven are those of `Texts`."""

    question: Any
    response: Any
    steps: Any
    answer: Any
    required_checks: Any
    facts: Any
    table: Any
    picture: Any
    further_pictures: Any
    opened: Any
    sample: Any
    result: Any


def add_score_one(scorer: Scorer, local: Scorer, catalogue: Catalogue, awaited: Any) -> Form:
    """`awaited` is a list with the request whose verdict a visitor waits for. Whatever refills the form empties it."""
    ready = {one.texts: local.score([one.texts.response], [_reference(one.texts)]).samples[0] for one in EXAMPLES}

    def scored(texts: Texts, row: Question | None = None) -> tuple[SampleScore, str]:
        """Return the sample, and a note for the visitor."""
        if texts in ready:
            return ready[texts], ""
        if len(parse(texts.response).steps) > _MOST_STEPS:
            raise InputError(f"A response may have {_MOST_STEPS} steps on this page.")
        # A row has more than its boxes show, such as other valid chains.
        is_unedited = row and form_texts(row) == texts._replace(response="")
        report = scorer.score([texts.response], [row if is_unedited else _reference(texts)])
        return report.samples[0], "".join(note_view(note) for note in report.summary["notes"] if ON_THE_CPU in note)

    def show(sample: SampleScore | None, threshold: float, alpha: float) -> Any:
        return sample_view(rescore(sample, threshold, alpha)) if sample else gr.skip()

    def submit(visit: list[object], opened: int | None, threshold: float, alpha: float, *boxes: str) -> Iterator[Any]:
        visit[:] = [request := object()]
        yield None, note_view("Checking the facts. Each new sentence takes about a second on a CPU.", is_busy=True)
        try:
            row = None if opened is None else catalogue.references[opened]
            sample, note = scored(Texts(*(text or "" for text in boxes)), row)
            verdict: tuple[Any, str] = sample, note + show(sample, threshold, alpha)
        except InputError as error:
            verdict = None, message_view(str(error))
        yield verdict if request in visit else gr.skip()

    def load(example: Example, threshold: float, alpha: float) -> Form:
        sample = ready[example.texts]
        return Form(*example.texts, example.picture, "", None, sample, show(sample, threshold, alpha))

    def choose(example: Example, visit: list[object], threshold: float, alpha: float) -> Form:
        visit.clear()
        return load(example, threshold, alpha)

    def score(response: str, reference_steps: str, answer: str = "") -> dict[str, Any]:
        """Score a raw response against reference steps, one on each line, and an optional gold answer."""
        try:
            sample, _ = scored(Texts("", response or "", reference_steps or "", answer or ""))
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from None
        return sample_row(sample) | {"cpr": sample_reward(sample), "signature": scorer.signature}

    gr.Markdown(
        "Each example is a scripted response with the right answer and one kind of fault. Mend it, and press Score."
    )
    with gr.Row():
        loaders = [(gr.Button(example.title, size="sm", min_width=90), example) for example in EXAMPLES]
    form, button, sliders = _lay_out(load(EXAMPLES[0], PAPER_THRESHOLD, PAPER_ALPHA))
    shared: dict[str, Any] = {"concurrency_id": "one", "concurrency_limit": _CONCURRENT_SCORES}
    page: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
    scoring, inputs = [button.click, form.answer.submit], [awaited, form.opened, *sliders, *form[: len(Texts._fields)]]
    gr.on(scoring, None, js=bringing_into_view("one-result"))
    gr.on(scoring, submit, inputs, [form.sample, form.result], trigger_mode="multiple", **shared, **page).then(
        None, js=bringing_into_view("one-result")
    )
    moved = [slider.change for slider in sliders]
    gr.on(moved, show, [form.sample, *sliders], form.result, trigger_mode="always_last", **page)
    for loader, example in loaders:
        loader.click(partial(choose, example), [awaited, *sliders], list(form), **page)
    gr.api(score, api_name="score", **shared)
    return form


def form_texts(row: Question) -> Texts:
    return Texts(
        with_options(row.text, row.choices),
        "",
        "\n".join(" ".join(step.split()) for step in row.steps),
        "".join(row.gold[:1]),
        "\n".join(f"{name}: {statement}" for name, statement in row.required_checks),
        "\n".join(row.facts),
        as_csv(row.table),
    )


def _lay_out(first: Form) -> tuple[Form, Any, list[Any]]:
    with gr.Row():
        with gr.Column(scale=2, min_width=280):
            # No handler takes the picture, so the server never opens or fetches what a visitor puts here.
            picture = gr.Image(
                first.picture,
                label="Picture",
                sources=["upload", "clipboard"],
                interactive=True,
                buttons=[],
                height=220,
                format="png",
                elem_id="one-question",
            )
            further_pictures = gr.HTML(padding=False, elem_id="further-pictures")
            question = gr.Textbox(first.question, label="Question, with any options", max_lines=8)
            response = gr.Textbox(first.response, label="Model response, in any format", lines=3, max_lines=10)
            button = gr.Button("Score", variant="primary", elem_id="score")
            steps = gr.Textbox(
                first.steps,
                label="Reference steps",
                info="One on each line. Facts are checked against these, and not against the picture.",
                lines=3,
                max_lines=13,
            )
            answer = gr.Textbox(first.answer, label="Gold answer", max_lines=1)
            checks = gr.Textbox(
                first.required_checks,
                label="Required checks (optional)",
                info="One on each line, as Name: statement.",
                lines=2,
                max_lines=8,
            )
            with gr.Accordion("What else is true of the picture (optional)", open=False):
                facts = gr.Textbox(first.facts, label="Facts", info="One on each line.", lines=2, max_lines=8)
                table = gr.Textbox(first.table, label="Table", info="The chart's data, as CSV.", lines=2, max_lines=8)
        with gr.Column(scale=3, min_width=280):
            result = gr.HTML(first.result, elem_id="one-result", padding=False)
            with gr.Accordion("Settings of Match F1 and Ordered F1", open=False):
                sliders = [
                    gr.Slider(0, 1, PAPER_THRESHOLD, step=0.01, label="τ: steps match above this similarity"),
                    gr.Slider(0, 1, PAPER_ALPHA, step=0.05, label="α: the weight of order"),
                ]
    boxes = question, response, steps, answer, checks, facts, table
    return Form(*boxes, picture, further_pictures, gr.State(), gr.State(first.sample), result), button, sliders


def _reference(texts: Texts) -> Question:
    if not any(text.strip() for text in (texts.steps, texts.required_checks, texts.facts, texts.table)):
        raise InputError("Write at least one reference step, each on its own line, or give facts or a table.")
    if sum(map(len, texts._replace(response=""))) > _LONGEST_REFERENCE:
        raise InputError(
            f"The question, gold answer and reference together may have {_LONGEST_REFERENCE:,} characters."
        )
    row = {"reference_steps": texts.steps, "answer": texts.answer, "question": texts.question}
    row |= {"required_checks": texts.required_checks, "facts": texts.facts, "table": texts.table}
    # As a Row, its table cannot name a file on the server.
    return to_question(Row("", row), 1)
