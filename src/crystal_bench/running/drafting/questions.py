"""Read a team's questions, and copy their pictures into the drafting folder."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from crystal_bench.datasets.schema import free_name
from crystal_bench.datasets.user_questions import read_questions
from crystal_bench.files import write_whole
from crystal_bench.images import file_suffix, question_pages
from crystal_bench.records import Question
from crystal_bench.scoring.inputs.columns import REFERENCES
from crystal_bench.scoring.inputs.questions import reference_row

_QUESTIONS = replace(
    REFERENCES,
    names={field: names for field, names in REFERENCES.names.items() if field not in ("reference_steps", "review")},
    required=("question",),
    flag="the config's columns, as",
)


def import_questions(path: Path, images: Path | None, columns: dict[str, str], folder: Path) -> list[dict[str, Any]]:
    """The checks are those of `crystal dataset build`, so what is drafted can be built."""
    data = read_questions(path, _QUESTIONS.renamed(f"{field}={name}" for field, name in columns.items()), images)
    data.refuse_problems("drafted")
    return [_row(question, [_store(page, folder) for page in question_pages(question)]) for question in data.questions]


def _row(question: Question, pictures: list[str]) -> dict[str, Any]:
    """The file's `other_references` stay valid. Its `reference_steps` are kept as a further column."""
    difficulty = None if question.difficulty_is_estimate else question.difficulty
    row = reference_row(replace(question, steps=(), other_chains=question.chains, difficulty=difficulty))
    return {
        **{name: cell for name, cell in row.items() if cell or name in ("choices", "source")},
        **({"images": pictures} if len(pictures) > 1 else {"image": pictures[0] if pictures else None}),
        **{free_name(name): value for name, value in question.groups.items()},
    }


def _store(picture: bytes, folder: Path) -> str:
    name = f"images/{hashlib.sha256(picture).hexdigest()[:20]}.{file_suffix(picture)}"
    (folder / "images").mkdir(exist_ok=True)
    if not (folder / name).exists() or (folder / name).stat().st_size != len(picture):
        write_whole(folder / name, picture)
    return name
