"""Lay a comparison out as terminal tables, Markdown, LaTeX or CSV."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from rich.console import Group, RenderableType

from crystal_bench.data.card import markdown_text
from crystal_bench.reporting import wording
from crystal_bench.reporting.spreadsheet import to_csv
from crystal_bench.reporting.terminal import as_text, table
from crystal_bench.scoring.metrics import METRICS, Metric

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}

_Comparison = Mapping[str, Any]


class _Grid(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    text_columns: int


def as_terminal(comparison: _Comparison) -> RenderableType:
    tables = (table(grid.header, grid.rows, grid.text_columns) for grid in _grids(comparison))
    return Group(*tables, *map(as_text, _footer(comparison)))


def as_markdown(comparison: _Comparison) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |"

    tables = (
        "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])
        for header, rows, _ in _grids(comparison)
    )
    return "\n\n".join([*tables, *map(markdown_text, _footer(comparison))]) + "\n"


def as_latex(comparison: _Comparison) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(re.sub(r"\s", " ", cell).translate(str.maketrans(_LATEX)) for cell in cells) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}.", *(f"% {' '.join(text.split())}" for text in _footer(comparison))]
    for header, rows, text_columns in _grids(comparison):
        columns = "l" * text_columns + "r" * (len(header) - text_columns)
        lines += ["", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(header), r"\midrule", *map(line, rows)]
        lines += [r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def as_csv(comparison: _Comparison) -> str:
    """One row for each run, at full precision, with its p-values against the top run."""
    top = comparison["runs"][0]["name"]
    rows = []
    for kind in ("run", "baseline"):
        for run in comparison[f"{kind}s"]:
            row = {"name": run["name"], "kind": kind, "samples": run["samples"], "steps": run["steps"]}
            for rate, (low, high) in run["intervals"].items():
                row |= {rate: run[rate], f"{rate}_low": low, f"{rate}_high": high}
            against_top = (test for test in comparison["tests"] if (test["a"], test["b"]) == (top, run["name"]))
            row |= {f"{test['metric']}_{p}_against_top": test[p] for test in against_top for p in ("p_value", "p_holm")}
            rows.append(row | {"signature": comparison["signature"], "notes": " ".join(run["notes"])})
    return to_csv(rows)


def _grids(comparison: _Comparison) -> list[_Grid]:
    runs = comparison["runs"]
    shown = [m for m in wording.shown_metrics(runs[0]) if m.headline or m.of_question or m.key == "count_ceiling"]

    def cell(run: Mapping[str, Any], metric: Metric) -> str:
        bounds = wording.interval(run, metric.key) if metric.tested else ""
        return wording.mean(run, metric) + (f" ({bounds})" if bounds else "")

    named = [(run["name"], run) for run in runs]
    named += [(f"baseline: {run['name']}", run) for run in comparison["baselines"]]
    scores = [[name, *(cell(run, metric) for metric in shown), f"{run['steps']:.1f}"] for name, run in named]
    tests = [
        [
            *(METRICS[test["metric"]].label, test["a"], test["b"]),
            "{:+.3f} ({:+.3f} to {:+.3f})".format(test["difference"], *test["interval"]),
            *(f"{test[p]:.4f}" if test[p] >= 1e-4 else "<0.0001" for p in ("p_value", "p_holm")),
        ]
        for test in comparison["tests"]
    ]
    return [
        _Grid(["Run", *(metric.label for metric in shown), "Steps"], scores, 1),
        _Grid(["Paired test", "A", "B", "A - B", "p", "p (Holm)"], tests, 3),
        *(_breakdown(runs, column) for column in runs[0].get("by_column", {})),
    ]


def _breakdown(runs: list[Mapping[str, Any]], column: str) -> _Grid:
    shown = wording.headline_metrics(runs[0])
    rows = [
        [group, run["name"], f"{means['samples']:,}", *(wording.mean(means, metric) for metric in shown)]
        for group in runs[0]["by_column"][column]
        for run in runs
        if (means := run["by_column"][column].get(group))
    ]
    return _Grid([column, "Run", "Samples", *(metric.label for metric in shown)], rows, 2)


def _footer(comparison: _Comparison) -> list[str]:
    notes = [f"Note on {run['name']}: {note}" for run in comparison["runs"] for note in run["notes"]]
    return [
        f"{comparison['questions']:,} questions, with 95% intervals.",
        f"Signature: {comparison['signature']}",
        *notes,
    ]
