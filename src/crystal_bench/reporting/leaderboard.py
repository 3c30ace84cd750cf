"""Lay a comparison out as terminal tables, Markdown, LaTeX or CSV."""

import re
from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType

from crystal_bench.data.card import markdown_text
from crystal_bench.reporting import wording
from crystal_bench.reporting.spreadsheet import to_csv
from crystal_bench.reporting.terminal import as_text, table

_WITH_INTERVALS = ("accuracy", "match_f1", "verified_f1")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}

_Comparison = Mapping[str, Any]
_Grid = list[list[str]]


def as_terminal(comparison: _Comparison) -> RenderableType:
    (scores, *score_rows), (tests, *test_rows) = _grids(comparison)
    return Group(table(scores, score_rows), table(tests, test_rows, text_columns=3), *map(as_text, _footer(comparison)))


def as_markdown(comparison: _Comparison) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |"

    tables = (
        "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)]) for header, *rows in _grids(comparison)
    )
    return "\n\n".join([*tables, *map(markdown_text, _footer(comparison))]) + "\n"


def as_latex(comparison: _Comparison) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(re.sub(r"\s", " ", cell).translate(str.maketrans(_LATEX)) for cell in cells) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}.", *(f"% {' '.join(text.split())}" for text in _footer(comparison))]
    for (header, *rows), text_columns in zip(_grids(comparison), (1, 3), strict=True):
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


def _grids(comparison: _Comparison) -> tuple[_Grid, _Grid]:
    rates = [rate for rate in (*wording.BREAKDOWN_RATES, "count_ceiling") if rate in comparison["runs"][0]]

    def cell(run: Mapping[str, Any], rate: str) -> str:
        bounds = wording.interval(run, rate) if rate in _WITH_INTERVALS else ""
        return wording.rate(run[rate]) + (f" ({bounds})" if bounds else "")

    named = [(run["name"], run) for run in comparison["runs"]]
    named += [(f"baseline: {run['name']}", run) for run in comparison["baselines"]]
    scores = [[name, *(cell(run, rate) for rate in rates), f"{run['steps']:.1f}"] for name, run in named]
    tests = [
        [
            *(wording.LABELS[test["metric"]], test["a"], test["b"]),
            "{:+.3f} ({:+.3f} to {:+.3f})".format(test["difference"], *test["interval"]),
            *(f"{test[p]:.4f}" if test[p] >= 1e-4 else "<0.0001" for p in ("p_value", "p_holm")),
        ]
        for test in comparison["tests"]
    ]
    header = ["Run", *(wording.LABELS[rate] for rate in rates), "Steps"]
    return [header, *scores], [["Paired test", "A", "B", "A - B", "p", "p (Holm)"], *tests]


def _footer(comparison: _Comparison) -> list[str]:
    notes = [f"Note on {run['name']}: {note}" for run in comparison["runs"] for note in run["notes"]]
    return [f"{comparison['samples']:,} samples, with 95% intervals.", f"Signature: {comparison['signature']}", *notes]
