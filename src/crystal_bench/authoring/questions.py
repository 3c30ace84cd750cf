"""Read a team's questions, and copy their pictures into the drafting folder."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from crystal_bench.data.columns import REFERENCES, Row
from crystal_bench.data.images import file_suffix, image_bytes, normalised
from crystal_bench.data.own import check_own, read_own
from crystal_bench.data.references import row_reference
from crystal_bench.errors import InputError
from crystal_bench.files import write_whole

_QUESTIONS = replace(
    REFERENCES,
    names={
        field: names
        for field, names in REFERENCES.names.items()
        if field not in ("reference_steps", "review", "difficulty")
    },
    required=("question",),
    flag="the config's columns, as",
)


def import_questions(path: Path, images: Path | None, columns: dict[str, str], folder: Path) -> list[dict[str, Any]]:
    """The checks are those of `crystal dataset build`, so what is drafted can be built."""
    data = read_own(path, _QUESTIONS.renamed(f"{field}={name}" for field, name in columns.items()), images)
    data = replace(
        data, rows=[Row(row.place, row.values | {"reference_steps": ["to be drafted"]}) for row in data.rows]
    )
    if problems := check_own(data)[1]:
        raise InputError("\n".join([f"{path}: nothing was drafted. Mend these and try again:", *problems]))
    questions = []
    for position, row in enumerate(data.rows):
        reference, stored = row_reference(row.values, position), image_bytes(row.values.get("image"), data.images)
        fields = {"id": reference.id, "question": reference.question, "choices": list(reference.choices)}
        picture = _store(normalised(stored), folder) if stored else None
        questions.append(fields | {"answer": reference.gold[0], "source": reference.source, "image": picture})
    return questions


def _store(picture: bytes, folder: Path) -> str:
    name = f"images/{hashlib.sha256(picture).hexdigest()[:20]}.{file_suffix(picture)}"
    (folder / "images").mkdir(exist_ok=True)
    if not (folder / name).exists() or (folder / name).stat().st_size != len(picture):
        write_whole(folder / name, picture)
    return name
