"""The "Score a file" tab."""

import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gradio as gr

from crystal_bench.app.catalogue import Catalogue
from crystal_bench.app.launching import bringing_into_view
from crystal_bench.app.uploads import MOST_CHECKED, MOST_MEGABYTES, MOST_ROWS, score_uploads
from crystal_bench.datasets.file_formats import FILE_TYPES
from crystal_bench.errors import InputError
from crystal_bench.reporting.html import message_view, note_view
from crystal_bench.scorer import Scorer

_FRAME = (
    """<iframe title="The results" sandbox="allow-scripts allow-downloads" class="explorer" srcdoc="{}"></iframe>"""
)
_SECONDS_KEPT = 3_600
_WHICH_REFERENCES = (
    "No references were uploaded. If these are responses to your own questions, upload those under References. "
    "If they answer the built-in sample, use the button below."
)


def add_score_file(catalogue: Catalogue, scorers: Mapping[bool, Scorer]) -> None:
    gr.Markdown(
        "Upload a model's responses, with the columns `id` and `response`. Upload your references too, with `id`, "
        f"`reference_steps` and `answer`, and optionally `required_checks`, `facts` and `table`. "
        f"Responses to {catalogue.title} need none. "
        f"A file may be {', '.join(FILE_TYPES)}, with up to {MOST_MEGABYTES} MB and {MOST_ROWS:,} rows."
    )
    with gr.Row():
        predictions = _upload("Predictions", "multiple", "predictions")
        references = _upload("References (optional)", "single", "references")
    verify = gr.Checkbox(True, label=f"Check facts, for Verified F1 (up to {MOST_CHECKED} responses)", container=False)
    button = gr.Button("Score the files", variant="primary")
    summary = gr.HTML(elem_id="file-summary", padding=False, min_height=70)
    with_the_sample = gr.Button("Score against the built-in sample", visible=False)
    # Only so that the downloads' folder lives as long as the visit.
    results = gr.State(time_to_live=_SECONDS_KEPT)
    downloads = gr.File(
        label="Download the results", file_count="multiple", interactive=False, elem_id="downloads", visible=False
    )

    def score(files: list[str] | None, own: str | None, verified: bool, progress: Any = gr.Progress()) -> Any:  # noqa: B008
        def report_progress(name: str, done: int, total: int) -> None:
            progress((done, total), desc=f"Scoring {name}", unit="samples")

        paths, hidden = [Path(file) for file in files or ()], gr.update(visible=False)
        try:
            scored = score_uploads(paths, Path(own) if own else None, catalogue, scorers, verified, report_progress)
        except InputError as error:
            return message_view(str(error)), None, gr.File(visible=False), hidden
        shown = "".join(map(note_view, scored.notes)) + _FRAME.format(html.escape(scored.page))
        return shown, scored, gr.File(scored.downloads(), visible=True), hidden

    def ask_or_score(files: list[str] | None, own: str | None, verified: bool, progress: Any = gr.Progress()) -> Any:  # noqa: B008
        if files and not own and catalogue.is_the_sample:
            return note_view(_WHICH_REFERENCES), None, gr.File(visible=False), gr.update(visible=True)
        return score(files, own, verified, progress)

    inputs, outputs = [predictions, references, verify], [summary, results, downloads, with_the_sample]
    for pressed, handler in ((button, ask_or_score), (with_the_sample, score)):
        scoring = pressed.click(
            handler, inputs, outputs, show_progress_on=summary, concurrency_id="files", api_visibility="private"
        )
        scoring.then(None, js=bringing_into_view("file-summary"))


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
