"""Check a team's own questions, and build them into a dataset folder."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from crystal_bench.datasets.card import read_manifest
from crystal_bench.datasets.file_formats import read_table
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.mapping import ColumnMapping
from crystal_bench.datasets.pictures import row_pictures
from crystal_bench.datasets.references import doubtful_date, each_reference, load_references, warn_of_absent_steps
from crystal_bench.datasets.schema import REVIEW_STATES, Layout, Statistics, free_name
from crystal_bench.datasets.writer import Origin, building, write_dataset
from crystal_bench.errors import InputError, first_few, some_of
from crystal_bench.images import pages, question_pages, read_pictures
from crystal_bench.prompt import MAX_OPTIONS
from crystal_bench.records import Prediction, Question
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.checking.sentences import cut_into_sentences
from crystal_bench.scoring.grading.gold import is_a_spreadsheet_error, read_gold
from crystal_bench.scoring.inputs.columns import Columns, Row
from crystal_bench.scoring.inputs.data_table import with_table_file_read
from crystal_bench.scoring.inputs.questions import reference_row


@dataclass(frozen=True, slots=True)
class CheckedQuestions:
    """A questions file, checked. `questions` are its good rows, and `problems` are in the file's order."""

    path: Path
    questions: list[Question] = field(default_factory=list)
    page_counts: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add(self, place: str, question: Question) -> None:
        faults = list(_faults(question))
        try:
            count = len(pages(question.pictures()))
        except InputError as error:
            faults.insert(0, str(error))
        self.problems.extend(f"{place}: {fault}" for fault in faults)
        if not faults:
            self.questions.append(question)
            self.page_counts.append(count)

    def statistics(self) -> Statistics:
        statistics, layout = Statistics(), Layout.of(self.questions, several_pictures=True)
        for question, count in zip(self.questions, self.page_counts, strict=True):
            statistics.add(layout.row(question, [b""] * count))
        return statistics

    def refuse_problems(self, undone: str) -> None:
        if self.problems:
            raise InputError(
                "\n".join([f"{self.path}: nothing was {undone}. Mend these and try again:", *first_few(self.problems)])
            )


def read_questions(
    path: Path, columns: Columns, images: Path | None = None, mapping: ColumnMapping | None = None
) -> CheckedQuestions:
    """Image names are relative to `images`, or else to the file's folder."""
    columns = mapping.applied_to(columns) if mapping else columns
    rows = read_table(path, replace(columns, reads_bytes=True))
    rows = [with_table_file_read(mapping.convert(row) if mapping else row, path.parent) for row in rows]
    if "reference_steps" in columns.names:
        warn_of_absent_steps(path.name, rows, columns)
    if images and not any(map(row_pictures, rows)):
        raise InputError(
            f"{path}: no row names an image. Add an 'image' column, or name it with {columns.flag} image=COLUMN."
        )
    return check_questions(path, rows, images or path.parent)


def check_questions(path: Path, rows: list[Row], images: Path) -> CheckedQuestions:
    checked = CheckedQuestions(path)
    for row, read in zip(rows, each_reference(rows), strict=True):
        if isinstance(read, str):
            checked.problems.append(f"{row.place}: {read}")
        else:
            checked.add(
                row.place, replace(read, pictures=partial(read_pictures, row_pictures(row), images, path.parent))
            )
    return checked


def check_built(folder: Path, split: str) -> CheckedQuestions:
    """Check a split of a dataset folder as its questions file was checked."""
    checked = CheckedQuestions(folder)
    for question in load_references(Location(str(folder), split)):
        checked.add(f"{split} row {question.id}", question)
    return checked


def build_split(
    data: CheckedQuestions, folder: Path, split: str = "test", origin: Origin | None = None
) -> dict[str, Statistics]:
    """Replace one split of the folder, and keep its others."""
    if not re.fullmatch(r"\w+", split, re.ASCII) or split == "all":
        raise InputError(f"{split!r} cannot name a split. Use letters and digits, such as 'test' or 'train'.")
    data.refuse_problems("built")
    with building(folder):
        return _replace_split(data, folder, split, origin)


def _replace_split(data: CheckedQuestions, folder: Path, split: str, origin: Origin | None) -> dict[str, Statistics]:
    manifest = read_manifest(folder)
    others = [name for name in manifest.rows if name != split] if manifest and manifest.kind == "own" else []
    kept = {name: load_references(Location(str(folder), name)) for name in others}
    several_pictures = max(data.page_counts) > 1 or any(
        len(question.pictures()) > 1 for questions in kept.values() for question in questions
    )
    # Kept rows come back with their columns' stored names, so the new rows take those names too.
    new = [replace(one, groups={free_name(name): cell for name, cell in one.groups.items()}) for one in data.questions]
    splits = kept | {split: new}
    layout = Layout.of([question for questions in splits.values() for question in questions], several_pictures)
    rows = {name: (layout.row(one, question_pages(one)) for one in questions) for name, questions in splits.items()}
    if origin is None:
        with data.path.open("rb") as file:
            revision = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        origin = Origin("own", f"{data.path.name} ({split})" if kept else data.path.name, revision)
    return write_dataset(rows, folder, origin, layout)


def slips_in_steps(question: Question) -> Iterator[str]:
    """A published set may keep its slips, so these stop no build."""
    for chain in question.chains:
        for sentence in cut_into_sentences(chain):
            if sentence.claim.fault:
                yield f"step {sentence.step + 1} is false: {sentence.claim.fault}."
        ending = to_attempt((question, Prediction(text=chain[-1])))
        if ending.parsed.found_by in ("announcement", "label", "box") and ending.correct is False:
            yield f"its steps end in {ending.parsed.answer!r}, and its answer is {question.gold[0]!r}."


def _faults(question: Question) -> Iterator[str]:
    if question.groups.get("review") not in (None, *REVIEW_STATES):
        yield f"its review is {question.groups['review']!r}. Use {some_of(REVIEW_STATES)}, or leave it empty."
    if re.search("[\ud800-\udfff]", json.dumps([reference_row(question), question.groups], ensure_ascii=False)):
        yield "it holds half of a character (a lone surrogate, such as \\ud83d). Remove it."
    if not question.question:
        yield "it has no question."
    if len(question.choices) > MAX_OPTIONS:
        yield f"it has {len(question.choices)} choices, and letters can label {MAX_OPTIONS}."
    if len(question.gold) != 1:
        yield "it has several answers, and a dataset holds one." if question.gold else "it has no answer."
    elif question.choices and read_gold(question.gold, question.choices, "", None)[0].kind not in ("choice", "choices"):
        yield f"its answer {question.gold[0]!r} is none of its choices, by letter or by text."
    elif is_a_spreadsheet_error(question.gold[0]):
        yield f"its answer is the error value {question.gold[0]}."
    elif doubt := doubtful_date(question):
        yield doubt
