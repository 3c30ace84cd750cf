"""The dataset that the app shows, and scores uploads against."""

import os
from dataclasses import dataclass, replace
from functools import partial

from huggingface_hub import HfApi
from PIL.Image import Image

from crystal_bench.datasets.location import Location, explaining_hub_errors, is_hub_id
from crystal_bench.datasets.references import load_references
from crystal_bench.datasets.sample import sample_question, sample_rows
from crystal_bench.errors import InputError
from crystal_bench.images import data_url, open_rgb, question_pages, read_pictures
from crystal_bench.prompt import with_options
from crystal_bench.records import Question
from crystal_bench.reporting.html import list_view, message_view, pictures_view, question_view
from crystal_bench.scoring.inputs.questions import to_question, with_estimated_difficulty


@dataclass(frozen=True)
class Catalogue:
    title: str
    references: list[Question]
    is_the_sample: bool = False

    def view(self, position: int) -> str:
        row = self.references[position]
        difficulty = "Estimated difficulty" if row.difficulty_is_estimate else "Difficulty"
        facts = {"Row": str(position + 1), "Id": row.id, "Source": row.source, difficulty: row.difficulty}
        shown = {name: value for name, value in (facts | {"Answer": " or ".join(row.gold)}).items() if value}
        text = question_view(with_options(row.text, row.choices), (), shown, row.steps)
        others = "".join(list_view("Another valid chain", chain) for chain in row.other_chains)
        return pictures_view(row) + text + others

    def pictures(self, position: int) -> tuple[Image | None, str]:
        """Return a row's first picture, and a view of the others."""
        try:
            pages = question_pages(self.references[position])
        except InputError:
            return None, message_view("This row's pictures cannot be read.")
        further = list(map(data_url, pages[1:]))
        return open_rgb(pages[0]) if pages else None, question_view("", further, {})


def open_catalogue(location: Location) -> Catalogue:
    """Without a name this is the built-in sample: a page must never show gated rows by default."""
    if location.name:
        _refuse_to_expose(location.name)
        return Catalogue("the loaded dataset", load_references(location))
    questions = [
        replace(with_estimated_difficulty(to_question(row, position)), pictures=partial(_draw, position))
        for position, row in enumerate(sample_rows())
    ]
    return Catalogue("the built-in sample", questions, is_the_sample=True)


def _refuse_to_expose(dataset: str) -> None:
    """Every visitor sees the rows, so a closed dataset needs a Space that is known to be private."""
    if not (space := os.environ.get("SPACE_ID")) or not is_hub_id(dataset):
        return
    with explaining_hub_errors(dataset):
        about = HfApi().dataset_info(dataset)
    if about.private or about.gated:
        with explaining_hub_errors(space):
            is_private = HfApi().space_info(space).private
        if not is_private:
            raise InputError(
                f"{dataset} is {'private' if about.private else 'gated'}, and this public Space would show its rows to "
                "every visitor. Make the Space private, or remove its variable CRYSTAL_DATASET."
            )


def _draw(position: int) -> list[bytes]:
    return read_pictures([sample_question(position).draw()])
