"""The "Score a file" tab."""

import html
from pathlib import Path
from typing import Any

import gradio as gr

from crystal_bench.app.catalogue import Catalogue
from crystal_bench.app.remote import RemoteEncoder
from crystal_bench.app.uploads import MOST_MEGABYTES, MOST_ROWS, score_uploads
from crystal_bench.errors import InputError
from crystal_bench.io.tables import FILE_TYPES
from crystal_bench.reporting.html import message_view

_FRAME = (
    """<iframe title="The results" sandbox="allow-scripts allow-downloads" class="explorer" srcdoc="{}"></iframe>"""
)
_SECONDS_KEPT = 3_600


def add_score_file(catalogue: Catalogue, remote: RemoteEncoder | None) -> None:
    gr.Markdown(
        f"Predictions need `id` and `response` columns. References need `id`, `reference_steps` and `answer`; without "
        f"them, {catalogue.title} is used. "
        f"Files: {', '.join(FILE_TYPES)}, up to {MOST_MEGABYTES} MB and {MOST_ROWS:,} rows."
    )
    with gr.Row():
        predictions = _upload("Predictions", "multiple", "predictions")
        references = _upload("References (optional)", "single", "references")
    verify = gr.Checkbox(True, label="Check facts, for Verified F1", container=False)
    button = gr.Button("Score the files", variant="primary")
    summary = gr.HTML(elem_id="file-summary", padding=False, min_height=70)
    # Only so that the downloads' folder lives as long as the visit.
    results = gr.State(time_to_live=_SECONDS_KEPT)
    downloads = gr.File(
        label="Download the results", file_count="multiple", interactive=False, elem_id="downloads", visible=False
    )

    def submit(files: list[str] | None, own: str | None, verified: bool, progress: Any = gr.Progress()) -> Any:  # noqa: B008
        def report_progress(name: str, done: int, total: int) -> None:
            progress((done, total), desc=f"Scoring {name}", unit="samples")

        paths = [Path(file) for file in files or ()]
        try:
            scored = score_uploads(
                paths, Path(own) if own else None, catalogue.references, verified, remote, report_progress
            )
        except InputError as error:
            return message_view(str(error)), None, gr.File(visible=False)
        return _FRAME.format(html.escape(scored.page)), scored, gr.File(scored.downloads(), visible=True)

    outputs = [summary, results, downloads]
    button.click(submit, [predictions, references, verify], outputs, show_progress_on=summary, api_visibility="private")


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
