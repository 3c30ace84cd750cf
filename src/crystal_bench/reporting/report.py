"""What a user gets back: the scores, with their tables and their views in a notebook. The views load on first use."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from crystal_bench.records import SampleScore
from crystal_bench.scoring.summary import Scores

_SAMPLE_FIELDS = [field.name for field in fields(SampleScore)]


class ReportSample(SampleScore):
    """A sample that shows itself in a notebook."""

    __slots__ = ()

    def __repr__(self) -> str:
        names = ("exact_correct", "match_f1", "verified_f1", "cause")
        return f"SampleScore(id={self.id!r}, answer={self.answer[:40]!r}{_listed(self.__getattribute__, names)})"

    def _repr_html_(self) -> str:
        from crystal_bench.reporting.html import sample_html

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
        from crystal_bench.reporting.frames import to_pandas

        return to_pandas(self)

    def to_dataset(self) -> Any:
        """The same rows as a `datasets.Dataset`, which `push_to_hub` can publish."""
        from crystal_bench.reporting.frames import to_dataset

        return to_dataset(self)

    def __repr__(self) -> str:
        names = ("exact_accuracy", "match_f1", "ordered_f1", "verified_f1", "checks_done")
        return f"Report({len(self.samples):,} samples{_listed(self.metrics.get, names)})"

    def _repr_html_(self) -> str:
        from crystal_bench.reporting.html import report_html

        return report_html(self)


def _listed(value_of: Callable[[str], Any], names: tuple[str, ...]) -> str:
    known = {name: value for name in names if (value := value_of(name)) is not None}
    return "".join(f", {name}={round(one, 3) if isinstance(one, float) else one!r}" for name, one in known.items())
