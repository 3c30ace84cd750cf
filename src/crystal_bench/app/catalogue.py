"""The dataset that the app shows, and scores uploads against."""

from dataclasses import dataclass

from crystal_bench.data.images import data_url, image_bytes
from crystal_bench.data.pictures import Pictures, open_pictures
from crystal_bench.data.references import Location, load_references
from crystal_bench.data.sample import sample_question, sample_rows
from crystal_bench.errors import InputError
from crystal_bench.prompt import with_options
from crystal_bench.records import Reference
from crystal_bench.reporting.html import message_view, question_view
from crystal_bench.scoring.inputs import to_reference

_LONGEST_EDGE = 900


@dataclass(frozen=True)
class Catalogue:
    title: str
    references: list[Reference]
    pictures: Pictures

    def view(self, position: int, with_steps: bool) -> str:
        row = self.references[position]
        facts = {"Id": row.id, "Source": row.source, "Difficulty": row.difficulty, "Answer": " or ".join(row.gold)}
        try:
            stored = self.pictures(position)
            image_url, warning = stored and data_url(stored, _LONGEST_EDGE), ""
        except InputError:
            image_url, warning = None, message_view("This row's picture cannot be read.")
        shown = {name: value for name, value in facts.items() if value}
        question = with_options(row.question, row.choices)
        return warning + question_view(question, image_url or None, shown, row.steps if with_steps else ())


def open_catalogue(location: Location) -> Catalogue:
    """Without a name this is the built-in sample: a page must never show gated rows by default."""
    if location.name:
        return Catalogue("the loaded dataset", load_references(location), open_pictures(location))
    references = [to_reference(row, position) for position, row in enumerate(sample_rows())]
    return Catalogue("the built-in sample", references, lambda position: image_bytes(sample_question(position).draw()))
