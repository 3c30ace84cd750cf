"""The "Score one" tab, and the /score route."""

import time
from functools import partial
from typing import Any

import gradio as gr

from crystal_bench.data.results import sample_row
from crystal_bench.data.sample import SAMPLE_SIZE, STYLES, sample_question, scripted_response
from crystal_bench.errors import InputError
from crystal_bench.images import data_url, image_bytes
from crystal_bench.prompt import with_options
from crystal_bench.records import SampleScore
from crystal_bench.reporting.html import message_view, question_view, sample_view
from crystal_bench.scoring import Scorer
from crystal_bench.scoring.cpr import sample_reward
from crystal_bench.scoring.matching import PAPER_THRESHOLD
from crystal_bench.scoring.measures import PAPER_ALPHA, rescore

_FIRST_EXAMPLE = 3
_FIRST_STYLE = "shuffled"
_LONGEST_REFERENCE = 50_000
_CONCURRENT_SCORES = 4


def add_score_one(scorer: Scorer) -> None:
    def scored(response: str, reference_steps: str, answer: str, question: str) -> SampleScore:
        if not (reference_steps or "").strip():
            raise InputError("Write at least one reference step, each on its own line.")
        if sum(len(text or "") for text in (reference_steps, answer, question)) > _LONGEST_REFERENCE:
            raise InputError(
                f"The question, gold answer and reference together may have {_LONGEST_REFERENCE:,} characters."
            )
        row = {"reference_steps": reference_steps, "answer": answer, "question": question}
        return scorer.score([response or ""], [row]).samples[0]

    def show(sample: SampleScore | None, threshold: float, alpha: float) -> Any:
        return sample_view(rescore(sample, threshold, alpha)) if sample else gr.skip()

    def submit(
        response: str, steps: str, answer: str, question: str, threshold: float, alpha: float
    ) -> tuple[Any, str]:
        try:
            sample = scored(response, steps, answer, question)
        except InputError as error:
            return None, message_view(str(error))
        return sample, show(sample, threshold, alpha)

    def load(style: str, advance: int, position: int, threshold: float, alpha: float) -> tuple[Any, ...]:
        position = (position + advance) % SAMPLE_SIZE
        example = sample_question(position)
        steps = "\n".join(step for step, _ in example.steps)
        texts = (scripted_response(example, style), steps, example.answer, with_options(example.text, example.choices))
        picture = question_view("", [data_url(image_bytes(example.draw()) or b"")], {})
        return position, picture, *texts, *submit(*texts, threshold, alpha)

    def score(response: str, reference_steps: str, answer: str = "") -> dict[str, Any]:
        """Score a raw response against reference steps, one on each line, and an optional gold answer."""
        try:
            sample = scored(response, reference_steps, answer, "")
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from None
        return sample_row(sample) | {"cpr": sample_reward(sample), "signature": scorer.signature}

    # The example may be cached. Text that cannot be makes the models load now, and not on a visitor's first click.
    scored(f"The door is shut at {time.time()}.", "The door is closed.", "", "")
    first = load(_FIRST_STYLE, 0, _FIRST_EXAMPLE, PAPER_THRESHOLD, PAPER_ALPHA)
    position, sample = gr.State(first[0]), gr.State(first[6])
    with gr.Row():
        with gr.Column(scale=2, min_width=280):
            picture = gr.HTML(first[1], padding=False)
            question = gr.Textbox(first[5], label="Question, with any options", max_lines=8)
            response = gr.Textbox(first[2], label="Model response, in any format", lines=3, max_lines=10)
            steps = gr.Textbox(first[3], label="Reference steps, one on each line", lines=3, max_lines=13)
            answer = gr.Textbox(first[4], label="Gold answer", max_lines=1)
            button = gr.Button("Score", variant="primary")
        with gr.Column(scale=3, min_width=280):
            with gr.Row():
                loaders = [(gr.Button(style.capitalize(), size="sm", min_width=110), style, 0) for style in STYLES]
                loaders.append((gr.Button("Next question", size="sm", min_width=110), STYLES[0], 1))
            result = gr.HTML(first[7], elem_id="one-result", padding=False)
            with gr.Row():
                sliders = [
                    gr.Slider(0, 1, PAPER_THRESHOLD, step=0.01, label="τ: match above this cosine", min_width=240),
                    gr.Slider(0, 1, PAPER_ALPHA, step=0.05, label="α: weight of order", min_width=240),
                ]
    texts = [response, steps, answer, question]
    shared: dict[str, Any] = {"concurrency_id": "one", "concurrency_limit": _CONCURRENT_SCORES}
    page = shared | {"api_visibility": "private", "show_progress": "minimal"}
    gr.on([button.click, answer.submit], submit, [*texts, *sliders], [sample, result], **page)
    gr.on([slider.change for slider in sliders], show, [sample, *sliders], result, trigger_mode="always_last", **page)
    for loader, style, advance in loaders:
        loader.click(
            partial(load, style, advance), [position, *sliders], [position, picture, *texts, sample, result], **page
        )
    gr.api(score, api_name="score", **shared)
