"""A declarative file that says how another dataset's columns become ours. `presets/` holds some."""

import json
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Literal

from pydantic import Field

from crystal_bench.datasets.config_file import Settings, read_settings
from crystal_bench.errors import InputError, located, some_of
from crystal_bench.records import IMPORTED_SOURCE_PREFIX
from crystal_bench.scoring.inputs.cells import list_cell, native, whole_number
from crystal_bench.scoring.inputs.columns import Columns, Row, option_letter
from crystal_bench.scoring.inputs.rows import is_picture_column
from crystal_bench.scoring.parsing.candidates import read_prose

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}


class ColumnMapping(Settings):
    name: str | None = None
    hub: str | None = None
    licence: str = "not stated"
    split: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    """Our field, and the dataset's column that holds it."""
    answer_index_from: Literal[0, 1] | None = None
    steps: Literal["list", "paragraph", "chains"] = "list"
    chain_parts: tuple[str, ...] = ()
    """Where a chain is an object, its lists of steps, in order."""
    keep: list[str] | None = None
    """The further columns to keep. The default is all."""

    def applied_to(self, columns: Columns) -> Columns:
        own = {field: column for field, column in self.columns.items() if field not in columns.named_by_user}
        mapped = columns.renamed(f"{field}={column}" for field, column in own.items())
        return replace(mapped, named_by_user=(*columns.named_by_user, *own))

    def convert(self, row: Row) -> Row:
        values = dict(row.values)
        with located(row.place):
            chains = self._chains(native(values.get("reference_steps")))
        values["reference_steps"] = chains[0] if chains else []
        if chains[1:]:
            values["other_references"] = chains[1:]
        if self.answer_index_from is not None:
            index = whole_number(values.get("answer"))
            position = -1 if index is None else index - self.answer_index_from
            if not 0 <= position < len(ascii_uppercase):
                raise InputError(
                    f"{row.place}: its answer {values.get('answer')!r} is no index from {self.answer_index_from}."
                )
            values["answer"] = ascii_uppercase[position]
        # On the Hub, MathVision has a file's name in `image`, and the picture beside it.
        if "decoded_image" in row.others:
            values["image"] = row.others["decoded_image"]
        if self.name:
            values["source"] = IMPORTED_SOURCE_PREFIX + self.name
        return Row(row.place, values, {name: cell for name, cell in row.others.items() if self._keeps(name)})

    def _keeps(self, column: str) -> bool:
        return self.keep is None or column in self.keep or bool(option_letter(column)) or is_picture_column(column)

    def _chains(self, cell: Any) -> list[Any]:
        if self.steps == "list":
            return [cell]
        if self.steps == "paragraph":
            return [_sentences(cell)]
        if isinstance(cell, str) and cell.lstrip().startswith("{"):
            try:
                cell = json.loads(cell)
            except ValueError as error:
                raise InputError("its chains are not valid JSON.") from error
        chains = cell.values() if isinstance(cell, dict) else list_cell(cell) or ()
        return list(filter(None, map(self._chain, chains)))

    def _chain(self, chain: Any) -> list[str]:
        if not isinstance(chain, dict):
            return _sentences(chain)
        if not chain.keys() & set(self.chain_parts):
            raise InputError(f"a chain has the parts {some_of(chain)}. List those that hold steps in chain_parts.")
        return _sentences([step for part in self.chain_parts for step in list_cell(chain.get(part)) or ()])


def read_mapping(name: str) -> ColumnMapping:
    """`name` is a preset's, or a file's."""
    path = PRESETS.get(name.lower(), Path(name))
    if not path.is_file():
        raise InputError(f"{name} is neither a mapping file nor one of {some_of(PRESETS, 20)}.")
    return read_settings(path, ColumnMapping)


def _sentences(cell: Any) -> list[str]:
    """Cut a chain as a response is cut, so that a word-for-word copy of it has the same steps."""
    return read_prose("\n".join(str(line) for line in (cell if isinstance(cell, list) else [cell]) if line))[0]
