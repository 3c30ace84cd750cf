"""What a user gets back: the scores, with their tables and their views in a notebook."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from crystal_bench.records import SampleScore
from crystal_bench.reporting import wording
from crystal_bench.reporting.html import report_html, sample_html
from crystal_bench.reporting.results_folder import read_results, sample_row
from crystal_bench.scoring.summary import Scores

_NESTED = ("checks", "required_checks", "facts", "table", "chains", "columns", "alignment")
_SAMPLE_FIELDS = [field.name for field in fields(SampleScore)]


class ReportSample(SampleScore):
    """A sample that shows itself in a notebook."""

    __slots__ = ()

    def __repr__(self) -> str:
        names = ("exact_correct", "match_f1", "verified_f1", "cause")
        return f"SampleScore(id={self.id!r}, answer={self.answer[:40]!r}{_listed(self.__getattribute__, names)})"

    def _repr_html_(self) -> str:
        return sample_html(self)


@dataclass(frozen=True, repr=False)
class Report(Scores):
    """Every sample's scores, and their summary as plain JSON values."""

    def __post_init__(self) -> None:
        # In place, so that a large run is never in memory twice.
        for position, sample in enumerate(self.samples):
            self.samples[position] = ReportSample(*(getattr(sample, name) for name in _SAMPLE_FIELDS))

    @property
    def metrics(self) -> dict[str, float]:
        """The summary's numbers alone, as a Trainer's `compute_metrics` returns them."""
        numbers = {name: value for name, value in self.summary.items() if isinstance(value, int | float)}
        return {name: value for name, value in numbers.items() if not isinstance(value, bool)}

    def to_pandas(self) -> Any:
        """One flat row for each sample, with the columns of `samples.jsonl` and a `reason` in words."""
        import pandas

        table = pandas.DataFrame(self._flat_rows())
        table.attrs["signature"] = self.summary["signature"]
        return table.astype(dict.fromkeys(("first_error", "first_error_step"), "Int64"))

    def to_dataset(self) -> Any:
        """The same rows as a `datasets.Dataset`, which `push_to_hub` can publish."""
        import datasets

        about = datasets.DatasetInfo(description=f"CRYSTAL scores for each sample. {self.summary['signature']}")
        return datasets.Dataset.from_list(self._flat_rows(), info=about)

    def _flat_rows(self) -> list[dict[str, Any]]:
        """Every row has every column, since Arrow takes the columns from the first."""
        rows = list(map(_flat_row, self.samples))
        blank = dict.fromkeys(name for row in rows for name in row)
        marks = {"without_pictures": True} if self.summary.get("without_pictures") else {}
        return [blank | row | marks for row in rows]

    def __repr__(self) -> str:
        names = ("exact_accuracy", "match_f1", "ordered_f1", "verified_f1", "checks_done")
        return f"Report({len(self.samples):,} samples{_listed(self.metrics.get, names)})"

    def _repr_html_(self) -> str:
        return report_html(self)


def load_results(folder: str | os.PathLike[str]) -> Report:
    """Open what `crystal score --out` or `crystal run` stored. Nothing is scored again, and no model loads."""
    stored = read_results(Path(folder))
    return Report(stored.samples, stored.summary)


def _listed(value_of: Callable[[str], Any], names: tuple[str, ...]) -> str:
    known = {name: value for name in names if (value := value_of(name)) is not None}
    return "".join(f", {name}={round(one, 3) if isinstance(one, float) else one!r}" for name, one in known.items())


def _flat_row(sample: SampleScore) -> dict[str, Any]:
    row = sample_row(sample)
    nested = {name: json.dumps(row.pop(name), ensure_ascii=False) for name in _NESTED}
    row |= {"format": row.pop("format"), "reason": wording.diagnosis_sentence(sample)}
    row |= {"steps": list(sample.alignment.predicted), "reference_steps": list(sample.alignment.reference)}
    row |= {f"check_{name}": outcome for name, outcome in sample.checks.items()}
    own = {f"columns.{name}" if name in row | nested else name: cell for name, cell in sample.reference.groups.items()}
    return row | own | nested
