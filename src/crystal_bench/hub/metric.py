"""The scorer as an `evaluate` metric."""

import inspect
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import datasets
import evaluate
from PIL.Image import Image

from crystal_bench.errors import InputError
from crystal_bench.hub.metric_script import METRIC_SCRIPT
from crystal_bench.inputs.cells import native
from crystal_bench.inputs.predictions import prediction_rows
from crystal_bench.inputs.rows import as_rows, is_picture_column
from crystal_bench.scoring import Scorer
from crystal_bench.summary import Summary

# A checker may need the pictures, which do not travel through evaluate.
_SCORER_OPTIONS = tuple(name for name in inspect.signature(Scorer).parameters if name not in ("checker", "step_judge"))
# evaluate wants as many predictions as references, so this fills up the shorter side.
_FILLER = ""
_MODULE_OPTIONS = tuple(inspect.signature(evaluate.EvaluationModule.__init__).parameters)
_INPUTS = f"""
Args:
    predictions: raw responses, lists of steps, or mappings with `response`, or with `reasoning_steps` and `answer`.
    references: lists of steps, or dataset rows with `reference_steps` and, for accuracy, `answer`.
    {", ".join(_SCORER_OPTIONS)}: as for `crystal_bench.Scorer`, given to `load` or to `compute`.
    by: columns of the references to break the scores down by, given to `compute`.
Returns:
    The scorer's summary: accuracy, match_f1, precision, recall, ordered_f1, intervals, statuses, signature and more.
"""


class Crystal(evaluate.Metric):  # type: ignore[misc]
    """Grades a model's reasoning steps against a reference chain, and its final answer against the gold."""

    def __init__(self, **options: Any) -> None:
        self._options = {name: options.pop(name) for name in _SCORER_OPTIONS if name in options}
        if unknown := sorted(set(options) - set(_MODULE_OPTIONS)):
            raise InputError(f"Unknown metric options {unknown}. The scorer's are {list(_SCORER_OPTIONS)}.")
        Scorer(**self._options)
        super().__init__(**options)

    def _info(self) -> Any:
        # Items travel as JSON text: given several feature types, evaluate silently casts a dict to its keys.
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description=Crystal.__doc__,
            citation='Barrios and Jin, "Beyond Final Answers", arXiv 2603.13099',
            inputs_description=_INPUTS,
            features=datasets.Features(predictions=text, references=text),
        )

    def add(self, *, prediction: Any = None, reference: Any = None, **plural: Any) -> None:
        """Add one prediction and its reference."""
        # `evaluate.combine` passes the plural names.
        self.add_batch(
            predictions=[plural.pop("predictions", prediction)],
            references=[plural.pop("references", reference)],
            **plural,
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **unknown: Any) -> None:
        """Add several predictions and their references."""
        given, wanted = prediction_rows(predictions), as_rows(references, "references")
        have_ids = all(isinstance(row, Mapping) and row.get("id") is not None for row in given)
        if len(given) != len(wanted) and not have_ids:
            raise InputError(f"There are {len(given):,} predictions for {len(wanted):,} references.")
        size = max(len(given), len(wanted))
        given, wanted = ([*map(_dump, side), *[_FILLER] * (size - len(side))] for side in (given, wanted))
        super().add_batch(predictions=given, references=wanted, **unknown)

    def _compute(self, predictions: list[str], references: list[str], by: Any = (), **options: Any) -> Summary:
        given, wanted = ([json.loads(item) for item in side if item != _FILLER] for side in (predictions, references))
        if unknown := sorted(options.keys() - set(_SCORER_OPTIONS)):
            raise InputError(f"Unknown metric options {unknown}. For a step judge, use crystal_bench.Scorer.")
        return Scorer(**{**self._options, **options}).score(given, wanted, by=by).summary


def register_metric() -> None:
    """Make `evaluate.load("crystal")` work in any folder, by filling the cache that evaluate falls back on."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "crystal.py").write_text(METRIC_SCRIPT)
        entry = Path(folder) / "evaluate-metric--crystal.py"
        entry.write_text("from .crystal import Crystal\n")
        evaluate.load(str(entry))


def _dump(item: Any) -> str:
    if isinstance(item, Mapping):
        item = {str(name): cell for name, cell in item.items() if not is_picture_column(name)}
    return json.dumps(item, default=lambda value: native(value) if hasattr(value, "tolist") else _as_text(value))


def _as_text(value: Any) -> str | None:
    """Pictures and other objects mean nothing as text."""
    return None if isinstance(value, bytes | Image) else str(value)
