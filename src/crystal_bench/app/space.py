"""Put the tabs together. The same app runs on a Space and on loopback."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gradio as gr

from crystal_bench.app.browse import add_browse
from crystal_bench.app.catalogue import open_catalogue
from crystal_bench.app.score_file import add_score_file
from crystal_bench.app.score_one import add_score_one
from crystal_bench.data.location import Location
from crystal_bench.records import Matrix
from crystal_bench.scoring import Scorer

_INTRODUCTION = """\
# CRYSTAL: did the model reason, or guess?
CRYSTAL matches a model's steps to a reference chain, one to one, so a right answer with missing, invented or shuffled
steps shows. The examples are scripted responses to questions that this app draws itself.
"""
_SECONDS_BETWEEN_CLEANINGS = _SECONDS_FILES_ARE_KEPT = 3_600


@dataclass(frozen=True)
class RemoteEncoder:
    """An encoder that runs elsewhere, as a ZeroGPU function does. Only texts and arrays cross over."""

    name: str
    encode_noting_cuts: Callable[[Sequence[str]], tuple[Matrix, list[bool]]]

    def encode(self, texts: list[str], /) -> Matrix:
        return self.encode_noting_cuts(texts)[0]


def build_app(dataset: str | None = None, batch_encoder: RemoteEncoder | None = None) -> Any:
    """Single examples stay on the CPU, where they cost a visitor none of their GPU time."""

    def batch_scorer(verify: bool) -> Scorer:
        return Scorer(batch_encoder, verify=verify) if batch_encoder else Scorer(verify=verify)

    catalogue = open_catalogue(Location(dataset))
    cleaning = (_SECONDS_BETWEEN_CLEANINGS, _SECONDS_FILES_ARE_KEPT)
    with gr.Blocks(title="CRYSTAL", analytics_enabled=False, delete_cache=cleaning) as app:
        gr.Markdown(_INTRODUCTION)
        with gr.Tab("Score one"):
            add_score_one(Scorer(verify=True, device="cpu"))
        with gr.Tab("Score a file"):
            add_score_file(catalogue, batch_scorer)
        with gr.Tab("Browse"):
            add_browse(catalogue)
    return app
