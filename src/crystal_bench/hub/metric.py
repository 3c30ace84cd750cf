"""The scorer as an `evaluate` metric."""

import inspect
import json
import tempfile
from pathlib import Path
from typing import Any

import datasets
import evaluate

from crystal_bench.errors import InputError
from crystal_bench.hub.metric_script import METRIC_SCRIPT
from crystal_bench.scoring import Scorer
from crystal_bench.scoring.inputs import PREDICTION_COLUMNS, REFERENCE_COLUMNS, as_rows, has_id, keyed_rows, native

_SCORER_OPTIONS = tuple(inspect.signature(Scorer).parameters)
_MODULE_OPTIONS = tuple(inspect.signature(evaluate.EvaluationModule.__init__).parameters)
_INPUTS = f"""
Args:
    predictions: raw responses, lists of steps, or mappings with `response`, or with `reasoning_steps` and `answer`.
    references: lists of steps, or dataset rows with `reference_steps` and, for accuracy, `answer`.
    {", ".join(_SCORER_OPTIONS)}: as for `crystal_bench.Scorer`, given to `load` or to `compute`.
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
        given = as_rows(keyed_rows(predictions), "predictions", PREDICTION_COLUMNS)
        wanted = as_rows(references, "references", REFERENCE_COLUMNS)
        if len(given) < len(wanted) and all(map(has_id, given)):
            given += [None] * (len(wanted) - len(given))
        if len(given) != len(wanted):
            raise InputError(f"There are {len(given):,} predictions for {len(wanted):,} references.")
        super().add_batch(predictions=list(map(_dump, given)), references=list(map(_dump, wanted)), **unknown)

    def _compute(self, predictions: list[str], references: list[str], **options: Any) -> dict[str, Any]:
        scorer = Scorer(**{**self._options, **options})
        return scorer.score(map(json.loads, predictions), map(json.loads, references)).summary


def register_metric() -> None:
    """Make `evaluate.load("crystal")` work in any folder, by filling the cache that evaluate falls back on."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "crystal.py").write_text(METRIC_SCRIPT)
        entry = Path(folder) / "evaluate-metric--crystal.py"
        entry.write_text("from .crystal import Crystal\n")
        evaluate.load(str(entry))


def _dump(item: Any) -> str:
    return json.dumps(item, default=lambda value: native(value) if hasattr(value, "tolist") else str(value))
