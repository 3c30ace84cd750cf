"""The "Score a file" tab."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from crystal_bench.app.catalogue import Catalogue
from crystal_bench.app.uploads import MOST_MEGABYTES, MOST_ROWS, Scored, score_uploads
from crystal_bench.data.tables import FILE_TYPES
from crystal_bench.errors import InputError
from crystal_bench.prompt import with_options
from crystal_bench.records import DIAGNOSES
from crystal_bench.reporting import wording
from crystal_bench.reporting.html import message_view, question_view, runs_view, sample_view
from crystal_bench.scoring import Scorer

_ALL = "all"
_COLUMNS = ["Row", "Id", "Diagnosis", "Match F1", "Precision", "Recall", "Answer", "Status"]
_SECONDS_KEPT = 3_600


def add_score_file(catalogue: Catalogue, make_scorer: Callable[[bool], Scorer]) -> None:
    gr.Markdown(
        f"Predictions need `id` and `response` columns. References need `id`, `reference_steps` and `answer`; without "
        f"them, {catalogue.title} is used. "
        f"Files: {', '.join(FILE_TYPES)}, up to {MOST_MEGABYTES} MB and {MOST_ROWS:,} rows."
    )
    with gr.Row():
        predictions = _upload("Predictions", "multiple", "predictions")
        references = _upload("References (optional)", "single", "references")
    verify = gr.Checkbox(label="Also compute Verified F1 (slower)", container=False)
    button = gr.Button("Score the files", variant="primary")
    summary = gr.HTML(elem_id="file-summary", padding=False, min_height=70)
    results = gr.State(time_to_live=_SECONDS_KEPT)
    with gr.Column(visible=False) as details:
        downloads = gr.File(label="Download the results", file_count="multiple", interactive=False, elem_id="downloads")
        with gr.Row():
            run = gr.Dropdown(label="Run", interactive=True, allow_custom_value=True)
            diagnosis = gr.Radio([_ALL, *DIAGNOSES], value=_ALL, label="Diagnosis", scale=3)
        samples = gr.Dataframe(
            headers=_COLUMNS,
            label="Select a sample to see its alignment",
            interactive=False,
            max_height=320,
            elem_id="samples",
            buttons=[],
        )
        opened = gr.HTML(elem_id="file-sample", padding=False)

    def submit(files: list[str] | None, own: str | None, verified: bool, progress: Any = gr.Progress()) -> Any:  # noqa: B008
        def report_progress(name: str, done: int, total: int) -> None:
            progress((done, total), desc="Scoring", unit="samples")

        paths = [Path(file) for file in files or ()]
        try:
            scored = score_uploads(
                paths, Path(own) if own else None, catalogue.references, make_scorer(verified), report_progress
            )
        except InputError as error:
            return {summary: message_view(str(error)), results: None, details: gr.Column(visible=False)}
        names = list(scored.reports)
        return {
            summary: runs_view(scored.reports),
            results: scored,
            details: gr.Column(visible=True),
            downloads: scored.downloads(),
            run: gr.Dropdown(names, value=names[0]),
            diagnosis: _ALL,
            samples: _rows(scored, names[0], _ALL),
            opened: "",
        }

    def open_sample(scored: Scored | None, name: str, event: gr.SelectData) -> str:
        if scored is None or name not in scored.reports:
            return message_view("These results have expired. Score the files again.")
        position = int(event.row_value[0]) - 1
        sample = scored.reports[name].samples[position]
        question = question_view(with_options(sample.reference.text, sample.reference.choices), (), {"Id": sample.id})
        return (
            question
            if scored.own_references
            else catalogue.view(position // scored.reports[name].summary["samples_per_question"], with_steps=False)
        ) + sample_view(sample)

    outputs = [summary, results, details, downloads, run, diagnosis, samples, opened]
    button.click(submit, [predictions, references, verify], outputs, show_progress_on=summary, api_visibility="private")
    gr.on([run.input, diagnosis.input], _rows, [results, run, diagnosis], samples, api_visibility="private")
    samples.select(open_sample, [results, run], opened, api_visibility="private")


def _rows(scored: Scored | None, name: str, diagnosis: str) -> list[list[Any]]:
    samples = scored.reports[name].samples if scored and name in scored.reports else []
    return [
        [row, s.id, s.diagnosis or "", *map(wording.rate, (s.match_f1, s.precision, s.recall)), s.answer[:40], s.status]
        for row, s in enumerate(samples, start=1)
        if diagnosis in (_ALL, s.diagnosis)
    ]


def _upload(label: str, file_count: str, element: str) -> Any:
    """Gradio fetches a URL that is sent in place of an upload, before any handler sees it."""
    upload = gr.File(label=label, file_count=file_count, height=150, elem_id=element)
    to_cache = upload.async_move_resource_to_block_cache

    async def uploads_only(path: Any) -> Any:
        if not Path(path).is_absolute():
            raise gr.Error("Upload the file itself: links are not fetched.", print_exception=False)
        return await to_cache(path)

    upload.async_move_resource_to_block_cache = uploads_only
    return upload
