"""The merge alone, from a JSON Lines file to another."""

import json
import logging
from pathlib import Path
from typing import Any

from crystal_bench.authoring.merge import MOST_POOLED_STEPS, Merger
from crystal_bench.errors import InputError, some_of
from crystal_bench.files import write_whole
from crystal_bench.inputs.columns import Columns
from crystal_bench.inputs.questions import reference_steps
from crystal_bench.io.tables import json_lines, naming_the_file

logger = logging.getLogger(__name__)

_ROWS_AT_ONCE = 200
_CANDIDATES = Columns({"candidates": ("candidates",)}, required=("candidates",), flag="")


def merge_file(source: Path, out: Path, merger: Merger) -> int:
    """Every field of every row is kept as it is. Return the number of rows."""
    with naming_the_file(source):
        rows = dict(json_lines(source, keep_spelling=False))
        if not rows:
            raise InputError("it has no rows.")
        pools = [_candidates(place, row) for place, row in rows.items()]
    chains = [
        chain
        for start in range(0, len(pools), _ROWS_AT_ONCE)
        for chain in merger.merge(pools[start : start + _ROWS_AT_ONCE])
    ]
    if empty := [place for place, chain in zip(rows, chains, strict=True) if not chain]:
        logger.warning(
            "%s: too few candidates agree on any step at %s, so their reference_steps are empty.",
            source.name,
            some_of(empty),
        )
    merged = (
        row | {"reference_steps": [step.text for step in chain], "support": [step.support for step in chain]}
        for row, chain in zip(rows.values(), chains, strict=True)
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    write_whole(out, "".join(json.dumps(row) + "\n" for row in merged))
    return len(rows)


def _candidates(place: str, row: Any) -> list[tuple[str, ...]]:
    name = _CANDIDATES.find(row).get("candidates") if isinstance(row, dict) else None
    chains = row[name] if name else None
    is_step_list = isinstance(chains, list) and all(
        isinstance(steps, list) and all(isinstance(step, str | None) for step in steps) for steps in chains
    )
    if not chains or not is_step_list:
        raise InputError(f'{place}: it needs "candidates", a list of step lists such as [["a", "b"], ["a"]].')
    if sum(map(len, chains)) > MOST_POOLED_STEPS:
        raise InputError(
            f"{place}: its candidates have more than {MOST_POOLED_STEPS} steps together, which is the limit."
        )
    return list(map(reference_steps, chains))
