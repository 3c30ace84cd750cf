"""Match a row's column names to ours, whatever their case and spacing."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

from crystal_bench.errors import InputError, some_of
from crystal_bench.scoring.inputs.rows import text_columns


def option_letter(name: object) -> str | None:
    """Return the B of a column named "B", "Option B" or "choice_b"."""
    found = re.fullmatch(r"(?:option|choice)?([a-z])", plain_name(name))
    return found[1].upper() if found else None


def plain_name(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())


@dataclass(frozen=True, slots=True)
class Row:
    """A record under our field names. `place` is where a person finds it, such as "row 7"."""

    place: str
    values: dict[str, Any]
    others: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The cells of the columns that are none of our fields."""


@dataclass(frozen=True, eq=False)
class Columns:
    """`names` gives each field's accepted column names, best first. A file must have one of the `required` fields."""

    names: Mapping[str, tuple[str, ...]]
    required: tuple[str, ...]
    flag: str
    named_by_user: tuple[str, ...] = ()
    bare_list: str | None = None
    """The field that a record is taken for if it is only a list. A bare text is the first required field."""
    reads_bytes: bool = False
    """Whether columns of embedded pictures are read."""

    def to_read(self, schema: Any) -> list[str]:
        """Pick from an Arrow schema. Leaving bytes out is what keeps pictures out of scoring."""
        return list(schema.names) if self.reads_bytes else text_columns(schema)

    def renamed(self, settings: Iterable[str]) -> Self:
        """Apply FIELD=COLUMN settings."""
        names, chosen = dict(self.names), []
        for setting in settings:
            field, _, column = (part.strip() for part in setting.partition("="))
            if field not in names or not column:
                raise InputError(
                    f"{self.flag} {setting!r} must be FIELD=COLUMN, with a field from {some_of(names, 20)}."
                )
            names = {
                key: tuple(n for n in known if plain_name(n) != plain_name(column)) for key, known in names.items()
            }
            names[field] = (column,)
            chosen.append(field)
        if not all(names[field] for field in chosen):
            raise InputError(f"{self.flag} names one column for two fields. Give each field a column of its own.")
        return replace(self, names=names, named_by_user=tuple(chosen))

    def find(self, header: Iterable[object]) -> dict[str, str]:
        """Return the header's name for each field that it has."""
        by_plain: dict[str, list[str]] = {}
        for name in header:
            by_plain.setdefault(plain_name(name), []).append(str(name))
        found = {}
        for field, known in self.names.items():
            same = next((by_plain[plain] for name in known if (plain := plain_name(name)) in by_plain), None)
            if same and len(same) > 1:
                raise InputError(f"the columns {some_of(same)} have the same name. Remove or rename one.")
            if same:
                found[field] = same[0]
        return found

    def row(self, record: Mapping[Any, Any], place: str = "") -> Row:
        found = _found(self, tuple(record))
        cells, used = {str(name): cell for name, cell in record.items()}, set(found.values())
        others = {name.strip(): cell for name, cell in cells.items() if name not in used and name.strip()}
        return Row(place, {field: cells[name] for field, name in found.items()}, others)

    def with_one_name_for_ids(self) -> Self:
        """A DataFrame's `index` is seldom an id. If it is one, the join finds that out."""
        return replace(self, names={**self.names, "id": ("id",), "position": ()})

    def fits(self, header: Iterable[object]) -> bool:
        """A file of calls that all failed has nothing but their ids and errors."""
        found = self.find(names := list(header))
        return not found.keys().isdisjoint(self.required) or ("error" in found and len(found) == len(names))

    def check(self, header: Iterable[object]) -> None:
        """Raise unless the header has a required column, and every column that the user named."""
        header = list(header)
        found = self.find(header)
        missing = [field for field in self.named_by_user if field not in found]
        if missing or not self.fits(header):
            field = (missing or self.required)[0]
            named = [self.names[one][0] for one in self.named_by_user]
            expected = f"The columns {some_of(named, 30)} were expected. " if named[1:] else ""
            raise InputError(
                f"no {self.names[field][0]!r} column among {some_of(header, 30) or 'no columns'}. {expected}"
                f"Rename yours to {self.names[field][0]!r}, or name it with {self.flag} {field}=COLUMN."
            )


@lru_cache(maxsize=64)
def _found(columns: Columns, header: tuple[object, ...]) -> dict[str, str]:
    return columns.find(header)


REFERENCES = Columns(
    {
        "id": ("id", "question_id", "sample_id", "index", "idx"),
        "reference_steps": ("reference_steps", "steps", "reference", "reasoning_steps"),
        "answer": ("answer", "gold", "gold_answer", "ground_truth", "correct_answer"),
        "other_references": ("other_references",),
        "required_checks": ("required_checks",),
        "facts": ("facts",),
        "table": ("table",),
        "question": ("question",),
        "context": ("context", "hint", "passage"),
        "answer_type": ("answer_type",),
        "tolerance": ("tolerance",),
        "choices": ("choices",),
        "options": ("options",),
        "source": ("source",),
        "difficulty": ("difficulty",),
        "image": ("image", "image_path", "image_file", "file_name"),
        "images": ("images", "image_paths", "image_files"),
        "review": ("review",),
    },
    required=("reference_steps", "answer", "required_checks", "facts", "table"),
    flag="--reference-column",
)

PREDICTIONS = Columns(
    {
        "id": ("custom_id", "id", "question_id", "sample_id", "index", "idx"),
        "position": ("doc_id",),
        "response": (
            *("response", "prediction", "resps", "filtered_resps"),
            *("completion", "output", "model_output", "generated_text", "raw_response"),
        ),
        "filtered_response": ("filtered_resps",),
        "thinking": ("thinking", "reasoning_content"),
        # Not "steps": a questions sheet has that beside its gold answer, and would score itself.
        "reasoning_steps": ("reasoning_steps",),
        "answer": ("answer",),
        "predicted_answer": ("predicted_answer",),
        "error": ("error",),
        "finish_reason": ("finish_reason",),
        "sample": ("sample",),
        "usage": ("usage",),
        "prompt_tokens": ("prompt_tokens", "input_tokens"),
        "completion_tokens": ("completion_tokens", "output_tokens"),
        "latency": ("latency",),
    },
    required=("response", "reasoning_steps"),
    flag="--column",
    bare_list="reasoning_steps",
)
