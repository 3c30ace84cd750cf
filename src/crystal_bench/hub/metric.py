"""The scorer as an `evaluate` metric."""

import base64
import inspect
import json
import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import datasets
import evaluate
from PIL.Image import Image

from crystal_bench.errors import InputError
from crystal_bench.reporting.report import Report
from crystal_bench.running.judging.step_judge import StepJudge
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.inputs.cells import native
from crystal_bench.scoring.inputs.predictions import prediction_rows
from crystal_bench.scoring.inputs.questions import to_questions
from crystal_bench.scoring.inputs.rows import as_rows, is_picture_column
from crystal_bench.scoring.metrics import METRICS
from crystal_bench.scoring.notes import TOPICS_NOTE

logger = logging.getLogger(__name__)

# `metric/crystal.py` holds the same text. evaluate finds a script's imports line by line, and shows the
# comment when one is not installed.
METRIC_SCRIPT = '''\
"""CRYSTAL's step-level reasoning metric, for `evaluate.load`."""

import crystal_bench  # From: /path/to/a/clone/of/crystal-bench
import crystal_bench.hub.metric


class Crystal(crystal_bench.hub.metric.Crystal):
    pass
'''


_SCORER_OPTIONS = tuple(name for name in inspect.signature(Scorer).parameters if name not in ("checker", "step_judge"))
_COMPUTE_OPTIONS = (*_SCORER_OPTIONS, "by", "use_aggregator", "numbers_only")
# Pictures travel through evaluate only for a judge, so it must be known before the first row is added.
_JUDGE_OPTIONS = ("step_judge", "judge_url", "judge_key_env")
# evaluate wants as many predictions as references, so this fills up the shorter side.
_FILLER = ""
_MODULE_OPTIONS = tuple(inspect.signature(evaluate.EvaluationModule.__init__).parameters)
_INPUTS = f"""
Args:
    predictions: raw responses, lists of steps, or mappings with `response`, or with `reasoning_steps` and `answer`.
    references: lists of steps, or dataset rows with `reference_steps` and, for accuracy, `answer`.
    {", ".join(_SCORER_OPTIONS)}: as for `crystal_bench.Scorer`, given to `load` or to `compute`.
    by: columns of the references to break the scores down by, given to `compute`.
    numbers_only: return flat numbers, as a Trainer's `compute_metrics` must.
    use_aggregator: False returns a list for each score, with one value for each sample.
    step_judge, judge_url, judge_key_env: a model that checks the steps with the rows' pictures, its API, and the
        variable that holds its key, given to `load`.
Returns:
    The scorer's summary: accuracy, match_f1, precision, recall, ordered_f1, intervals, statuses, signature and more.
"""


class Crystal(evaluate.Metric):  # type: ignore[misc]
    """Grades a model's reasoning steps against a reference chain, and its final answer against the gold."""

    def __init__(self, **options: Any) -> None:
        self._options = {name: options.pop(name) for name in _COMPUTE_OPTIONS if name in options}
        self._step_judge = _step_judge(*(options.pop(name, None) for name in _JUDGE_OPTIONS))
        if unknown := sorted(set(options) - set(_MODULE_OPTIONS)):
            raise InputError(f"Unknown metric options {unknown}. It takes {[*_COMPUTE_OPTIONS, *_JUDGE_OPTIONS]}.")
        Scorer(**{name: value for name, value in self._options.items() if name in _SCORER_OPTIONS})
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
        pictures = _pictures(references) if self._step_judge else [[]] * len(wanted)
        size = max(len(given), len(wanted))
        sides = list(map(_dump, given)), list(map(_dump, wanted, pictures))
        given, wanted = ([*side, *[_FILLER] * (size - len(side))] for side in sides)
        super().add_batch(predictions=given, references=wanted, **unknown)

    def _compute(self, predictions: list[str], references: list[str], **options: Any) -> Mapping[str, Any]:
        given, wanted = ([json.loads(item) for item in side if item != _FILLER] for side in (predictions, references))
        if unknown := sorted(options.keys() - set(_COMPUTE_OPTIONS)):
            raise InputError(f"Unknown metric options {unknown}. A step judge is given to `evaluate.load`.")
        options = self._options | options
        by, aggregates = options.pop("by", ()), options.pop("use_aggregator", True)
        numbers_only = options.pop("numbers_only", False)
        if sum(map(bool, (by, numbers_only, not aggregates))) > 1:
            raise InputError("Give only one of by, numbers_only=True and use_aggregator=False.")
        report = Scorer(**options, step_judge=self._step_judge).score(given, wanted, by=by)
        if aggregates and not numbers_only:
            return report.summary
        for note in (note for note in report.summary["notes"] if note != TOPICS_NOTE):
            logger.warning(note)
        return report.metrics if numbers_only else _lists(report)


def _lists(report: Report) -> dict[str, list[Any]]:
    scores = {
        key: list(map(one.of_sample, report.samples))
        for key, one in METRICS.items()
        if one.of_sample and key in report.summary
    }
    rates = {key: [None if value is None else float(value) for value in values] for key, values in scores.items()}
    return {"id": [sample.id for sample in report.samples], **rates}


def _step_judge(model: str | StepJudge | None, url: str | None, key_variable: str | None) -> StepJudge | None:
    if isinstance(model, str):
        return StepJudge(model, url, key_variable=key_variable)
    if url or key_variable:
        raise InputError("judge_url and judge_key_env need a model's name as step_judge.")
    return model


def _pictures(references: Any) -> list[list[str]]:
    questions, _ = to_questions(references)
    return [[base64.b64encode(file).decode() for file in one.pictures()] for one in questions]


def register_metric() -> None:
    """Make `evaluate.load("crystal")` work in any folder, by filling the cache that evaluate falls back on."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "crystal.py").write_text(METRIC_SCRIPT)
        entry = Path(folder) / "evaluate-metric--crystal.py"
        entry.write_text("from .crystal import Crystal\n")
        evaluate.load(str(entry))


def _dump(item: Any, pictures: Sequence[str] = ()) -> str:
    if isinstance(item, Mapping):
        item = {str(name): cell for name, cell in item.items() if not is_picture_column(name)}
        item |= {"images": pictures} if pictures else {}
    return json.dumps(item, default=_as_json)


def _as_json(value: Any) -> Any:
    """A row's table may be a DataFrame. Pictures mean nothing as text."""
    if hasattr(value, "itertuples"):
        return value.to_dict("records")
    if hasattr(value, "tolist"):
        return native(value)
    return None if isinstance(value, bytes | Image) else str(value)
