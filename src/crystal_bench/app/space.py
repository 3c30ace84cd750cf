"""Put the tabs together. The same app runs on a Space and on loopback."""

from typing import Any

import gradio as gr

from crystal_bench.app.browse import add_browse
from crystal_bench.app.catalogue import open_catalogue
from crystal_bench.app.remote import RemoteEncoder
from crystal_bench.app.score_file import add_score_file
from crystal_bench.app.score_one import add_score_one
from crystal_bench.datasets.location import Location
from crystal_bench.scoring import Scorer

_INTRODUCTION = """\
# CRYSTAL: did the model reason, or guess?
CRYSTAL checks a model's steps against a reference chain, so a right answer with a false, missing or invented step
shows. The examples are scripted responses to questions that this app draws itself.
"""
_SECONDS_BETWEEN_CLEANINGS = _SECONDS_FILES_ARE_KEPT = 3_600


def build_app(dataset: str | None = None, batch_encoder: RemoteEncoder | None = None) -> Any:
    """Single examples stay on the CPU, where they cost a visitor none of their GPU time."""

    catalogue = open_catalogue(Location(dataset))
    cleaning = (_SECONDS_BETWEEN_CLEANINGS, _SECONDS_FILES_ARE_KEPT)
    with gr.Blocks(title="CRYSTAL", analytics_enabled=False, delete_cache=cleaning) as app:
        gr.Markdown(_INTRODUCTION)
        with gr.Tabs() as tabs:
            with gr.Tab("Score one", id="one"):
                form = add_score_one(Scorer(verify=True, device="cpu"), catalogue)
            with gr.Tab("Score a file"):
                add_score_file(catalogue, batch_encoder)
            with gr.Tab("Browse"):
                add_browse(catalogue, form, tabs)
    return app
