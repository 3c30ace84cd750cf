"""The dataset that the app shows, and scores uploads against."""

from dataclasses import dataclass, replace
from functools import partial

from crystal_bench.datasets.location import Location
from crystal_bench.datasets.references import load_references
from crystal_bench.datasets.sample import sample_question, sample_rows
from crystal_bench.errors import InputError
from crystal_bench.images import data_url, question_pages, read_pictures
from crystal_bench.inputs.questions import to_question
from crystal_bench.prompt import with_options
from crystal_bench.records import Question
from crystal_bench.reporting.html import list_view, message_view, question_view

_LONGEST_EDGE = 900


@dataclass(frozen=True)
class Catalogue:
    title: str
    references: list[Question]

    def view(self, position: int, with_steps: bool) -> str:
        row = self.references[position]
        difficulty = "Estimated difficulty" if row.difficulty_is_estimate else "Difficulty"
        facts = {"Id": row.id, "Source": row.source, difficulty: row.difficulty, "Answer": " or ".join(row.gold)}
        try:
            urls, warning = [data_url(page, _LONGEST_EDGE) for page in question_pages(row)], ""
        except InputError:
            urls, warning = [], message_view("This row's pictures cannot be read.")
        shown = {name: value for name, value in facts.items() if value}
        view = warning + question_view(
            with_options(row.text, row.choices), urls, shown, row.steps if with_steps else ()
        )
        others = row.other_chains if with_steps else ()
        return view + "".join(list_view("Another valid chain", chain) for chain in others)


def open_catalogue(location: Location) -> Catalogue:
    """Without a name this is the built-in sample: a page must never show gated rows by default."""
    if location.name:
        return Catalogue("the loaded dataset", load_references(location))
    questions = [
        replace(to_question(row, position), pictures=partial(_draw, position))
        for position, row in enumerate(sample_rows())
    ]
    return Catalogue("the built-in sample", questions)


def _draw(position: int) -> list[bytes]:
    return read_pictures([sample_question(position).draw()])
