"""What `draft.json` records: the settings, and the questions with their pictures. Little may change after a reply."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from crystal_bench.datasets.schema import free_name
from crystal_bench.datasets.user_questions import read_questions
from crystal_bench.errors import InputError, some_of
from crystal_bench.files import Journal, write_whole
from crystal_bench.images import file_suffix, question_pages
from crystal_bench.records import Question
from crystal_bench.running.drafting import prompts
from crystal_bench.running.drafting.config import DraftConfig
from crystal_bench.running.drafting.workspace import DRAFTS, WORKSPACE_FORMAT, Workspace
from crystal_bench.running.models.backend import is_final
from crystal_bench.running.models.keys import check_same_settings
from crystal_bench.running.run_folder import REPLIES
from crystal_bench.scoring.inputs.columns import REFERENCES
from crystal_bench.scoring.inputs.questions import reference_row
from crystal_bench.scoring.inputs.rows import picture_cells

VALIDATOR = "validator"

_QUESTIONS = replace(
    REFERENCES,
    names={field: names for field, names in REFERENCES.names.items() if field not in ("reference_steps", "review")},
    required=("question",),
    flag="the config's columns, as",
)


def generator_role(position: int) -> str:
    return f"generator {position + 1}"


def draft_header(config: DraftConfig, questions: list[dict[str, Any]]) -> dict[str, Any]:
    settings = {
        "generators": [model.identity() for model in config.generators],
        "validator": config.validator.identity(),
        "merge": config.merge.model_dump(),
    }
    wording = {"generator": prompts.GENERATOR, "validator": prompts.VALIDATOR}
    return {"format": WORKSPACE_FORMAT, "settings": settings, "prompts": wording, "questions": questions}


def check_continues(folder: Path, header: dict[str, Any]) -> None:
    """Refuse a header under which the folder's replies would not have been given."""
    replies = [(record["id"], record["role"]) for record in Journal(folder / REPLIES) if is_final(record)]
    if not replies:
        return
    workspace, roles = Workspace(folder), {role for _, role in replies}
    has_merged = VALIDATOR in roles or (folder / DRAFTS).exists()
    stored, wanted = (_binding(one["settings"], roles, has_merged) for one in (workspace.header, header))
    check_same_settings(folder, stored, wanted)
    _check_asked_questions(workspace, header["questions"], {key for key, _ in replies})


def _binding(settings: dict[str, Any], roles: set[str], has_merged: bool) -> dict[str, Any]:
    """Return the settings that stored work rests on. A role that has no reply yet may change."""
    models = {generator_role(position): model for position, model in enumerate(settings["generators"])}
    merging = {"the number of generators": len(models), "merge": settings["merge"]} if has_merged else {}
    return {
        role: model for role, model in (models | {VALIDATOR: settings["validator"]}).items() if role in roles
    } | merging


def _check_asked_questions(workspace: Workspace, questions: list[dict[str, Any]], asked: set[str]) -> None:
    """Questions may be added, but one that has replies must stay as it was asked."""
    now = {question["id"]: question for question in questions}
    if changed := [
        old["id"]
        for old in workspace.header["questions"]
        if old["id"] in asked and not _is_as_asked(old, now.get(old["id"], {}))
    ]:
        raise InputError(
            f"The questions {some_of(changed)} were changed or removed after {workspace.folder} drafted them. "
            "Restore them, and add any new version under a new id."
        )


def _is_as_asked(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Other columns never reach a model. Format 1 kept no context and only a first page, so those may be added."""
    same_text = all(old[name] == new.get(name) for name in ("question", "context", "choices", "answer") if name in old)
    return same_text and picture_cells(old) in (picture_cells(new), picture_cells(new)[:1])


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
    if not (folder / name).exists() or (folder / name).stat().st_size != len(picture):
        write_whole(folder / name, picture)
    return name
