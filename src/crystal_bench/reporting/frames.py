"""Results as flat tables, for pandas and `datasets`."""

import json
from collections.abc import Mapping
from typing import Any

from crystal_bench.records import SampleScore
from crystal_bench.reporting import wording
from crystal_bench.reporting.conclusions import shown_tests
from crystal_bench.reporting.results_folder import sample_row
from crystal_bench.scoring.summary import Scores

_NESTED = ("checks", "required_checks", "facts", "table", "chains", "columns", "alignment")


def flat_rows(report: Scores) -> list[dict[str, Any]]:
    """Every row has every column, since Arrow takes the columns from the first."""
    rows = list(map(_flat_row, report.samples))
    blank = dict.fromkeys(name for row in rows for name in row)
    marks = {"without_pictures": True} if report.summary.get("without_pictures") else {}
    return [blank | row | marks for row in rows]


def to_pandas(report: Scores) -> Any:
    import pandas

    table = pandas.DataFrame(flat_rows(report))
    table.attrs["signature"] = report.summary["signature"]
    return table.astype(dict.fromkeys(("first_error", "first_error_step"), "Int64"))


def to_dataset(report: Scores) -> Any:
    import datasets

    about = datasets.DatasetInfo(description=f"CRYSTAL scores for each sample. {report.summary['signature']}")
    return datasets.Dataset.from_list(flat_rows(report), info=about)


def tests_table(comparison: Mapping[str, Any]) -> Any:
    """One row for each metric and each two runs. The run that ranks higher is `a`."""
    import pandas

    runs = {run["name"]: run for run in comparison["runs"]}
    table = pandas.DataFrame(
        {
            "metric": test["metric"],
            **{side: wording.marked(test[side], runs[test[side]]) for side in ("a", "b")},
            **{f"mean_{side}": runs[test[side]][test["metric"]] for side in ("a", "b")},
            "difference": test["difference"],
            **dict(zip(("low", "high"), test["interval"], strict=True)),
            **{name: test[name] for name in ("p_value", "p_holm")},
        }
        for test in shown_tests(comparison)
    )
    if (guessed := comparison["runs"][0].get("chance")) and len(table):
        table["chance"] = [guessed if "accuracy" in metric else None for metric in table["metric"]]
    table.attrs.update(signature=comparison["signature"], notes={name: run["notes"] for name, run in runs.items()})
    return table


def _flat_row(sample: SampleScore) -> dict[str, Any]:
    row = sample_row(sample)
    nested = {name: json.dumps(row.pop(name), ensure_ascii=False) for name in _NESTED}
    row |= {"format": row.pop("format"), "reason": wording.diagnosis_sentence(sample)}
    row |= {"steps": list(sample.alignment.predicted), "reference_steps": list(sample.alignment.reference)}
    row |= {f"check_{name}": outcome for name, outcome in sample.checks.items()}
    own = {f"columns.{name}" if name in row | nested else name: cell for name, cell in sample.reference.groups.items()}
    return row | own | nested
