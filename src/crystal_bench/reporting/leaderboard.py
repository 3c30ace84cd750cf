"""Lay a comparison out as terminal tables, Markdown, LaTeX, CSV or a DataFrame."""

import re
from collections.abc import Callable, Mapping
from itertools import chain, product
from typing import Any, NamedTuple

from rich.console import Group, RenderableType

from crystal_bench.reporting import conclusions, wording
from crystal_bench.reporting.conclusions import shown_tests
from crystal_bench.reporting.terminal import as_text, table
from crystal_bench.scoring.metrics import METRICS, Metric
from crystal_bench.scoring.summary import Scores
from crystal_bench.scoring.text.printable import markdown_code, markdown_table, markdown_text, to_csv

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}

MARKS = "Bold is the best value. A dagger marks a clear difference from the top run (Holm's p below 0.05)."

_Comparison = Mapping[str, Any]


class Grid(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    text_columns: int
    best: frozenset[tuple[int, int]] = frozenset()
    differing: frozenset[tuple[int, int]] = frozenset()
    """The cells, by row and column, that hold a column's best value, and those that clearly differ from the top run."""


def as_terminal(comparison: _Comparison, all_tests: bool) -> RenderableType:
    first, *others = (table(grid.header, grid.rows, grid.text_columns) for grid in _grids(comparison, all_tests))
    footer = [*_notes(comparison), f"Signature: {comparison['signature']}"]
    return Group(first, *map(as_text, _findings(comparison, all_tests)), *others, *map(as_text, footer))


def as_markdown(comparison: _Comparison, all_tests: bool) -> str:
    first, *others = (markdown_table(grid.header, grid.rows) for grid in _grids(comparison, all_tests))
    findings, notes = map(markdown_text, _findings(comparison, all_tests)), map(markdown_text, _notes(comparison))
    return (
        "\n\n".join([first, *findings, *others, *notes, f"Signature: {markdown_code(comparison['signature'])}"]) + "\n"
    )


def as_latex(comparison: _Comparison, all_tests: bool) -> str:
    def line(grid: Grid, row: int, cells: list[str]) -> str:
        texts = (re.sub(r"\s", " ", cell).translate(str.maketrans(_LATEX)) for cell in cells)
        return (
            " & ".join(
                (rf"\textbf{{{text}}}" if (row, column) in grid.best else text)
                + (r"$^\dagger$" if (row, column) in grid.differing else "")
                for column, text in enumerate(texts)
            )
            + r" \\"
        )

    comments = [MARKS, *_findings(comparison, all_tests), *_notes(comparison), f"Signature: {comparison['signature']}"]
    lines = [
        r"% Needs \usepackage{booktabs}.",
        *(f"% {' '.join(text.split())}" for text in comments),
    ]
    for grid in _grids(comparison, all_tests):
        columns = "l" * grid.text_columns + "r" * (len(grid.header) - grid.text_columns)
        lines += ["", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(grid, -1, grid.header), r"\midrule"]
        lines += [*(line(grid, *row) for row in enumerate(grid.rows)), r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def as_csv(comparison: _Comparison) -> str:
    """One row for each run, at full precision, with its p-values against the top run."""
    top = comparison["runs"][0]["name"]
    rows = []
    for kind in ("run", "baseline"):
        for run in comparison[f"{kind}s"]:
            row = {"name": run["name"], "kind": kind, "samples": run["samples"], "steps": run["steps"]}
            row |= {"without_pictures": True} if run.get("without_pictures") else {}
            row |= {"chance": run["chance"]} if "chance" in run else {}
            for rate, (low, high) in run["intervals"].items():
                row |= {rate: run[rate], f"{rate}_low": low, f"{rate}_high": high}
            for name, counts in run.get("checks", {}).items():
                row |= {f"check_{name}_{outcome}": count for outcome, count in counts.items()}
            row |= {f"cause_{name}": count for name, count in run.get("causes", {}).items()}
            against_top = (test for test in comparison["tests"] if (test["a"], test["b"]) == (top, run["name"]))
            row |= {f"{test['metric']}_{p}_against_top": test[p] for test in against_top for p in ("p_value", "p_holm")}
            rows.append(row | {"signature": comparison["signature"], "notes": " ".join(run["notes"])})
    return to_csv(rows)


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


def ranking(comparison: _Comparison) -> Grid:
    runs = comparison["runs"]
    shown = ranking_metrics(comparison)

    def cell(run: Mapping[str, Any], metric: Metric) -> str:
        bounds = wording.interval(run, metric.key) if metric.tested else ""
        return wording.mean(run, metric) + (f" ({bounds})" if bounds else "")

    def cells_where(holds: Callable[[_Comparison, Mapping[str, Any], str], bool]) -> frozenset[tuple[int, int]]:
        places = product(enumerate(runs), enumerate(shown, start=1))
        return frozenset((row, column) for (row, run), (column, metric) in places if holds(comparison, run, metric.key))

    named = list(zip(_names(comparison).values(), runs, strict=True))
    named += [(f"baseline: {run['name']}", run) for run in comparison["baselines"]]
    rows = [[name, *(cell(run, metric) for metric in shown), f"{run['steps']:.1f}"] for name, run in named]
    if guessed := runs[0].get("chance"):
        rows.append(["chance", *(wording.rate(guessed if "accuracy" in one.key else None) for one in shown), "–"])
    return Grid(
        ["Run", *(wording.label(runs[0], metric) for metric in shown), "Steps"],
        rows,
        1,
        cells_where(conclusions.is_best),
        cells_where(conclusions.differs_from_the_top),
    )


def ranking_metrics(comparison: _Comparison) -> list[Metric]:
    also = [
        "count_ceiling",
        comparison["ranked_by"],
        *["verified_precision"] * ("verified_f1" not in comparison["runs"][0]),
    ]
    return [m for m in wording.shown_metrics(comparison["runs"][0]) if m.headline or m.of_question or m.key in also]


def paired_tests(comparison: _Comparison) -> Grid:
    names = _names(comparison)
    rows = [
        [
            *(METRICS[test["metric"]].label, names[test["a"]], names[test["b"]]),
            "{:+.3f} ({:+.3f} to {:+.3f})".format(test["difference"], *test["interval"]),
            *(f"{test[p]:.4f}" if test[p] >= 1e-4 else "<0.0001" for p in ("p_value", "p_holm")),
        ]
        for test in conclusions.shown_tests(comparison)
    ]
    return Grid(["Paired test", "A", "B", "A - B", "p", "p (Holm)"], rows, 3)


def breakdown(comparison: _Comparison, title: str) -> Grid:
    runs = comparison["runs"]
    shown, has_chance = wording.headline_metrics(runs[0]), "chance" in runs[0]
    rows = [
        [
            group,
            wording.marked(run["name"], run),
            f"{means['samples']:,}",
            *(wording.mean(means, metric) for metric in shown),
            *[wording.rate(means.get("chance"))] * has_chance,
        ]
        for group in wording.breakdowns(runs[0])[title]
        for run in runs
        if (means := wording.breakdowns(run).get(title, {}).get(group))
    ]
    return Grid([title, "Run", "Samples", *(metric.label for metric in shown), *["Chance"] * has_chance], rows, 2)


def required_checks(comparison: _Comparison) -> Grid:
    by_run = {wording.marked(run["name"], run): run.get("checks", {}) for run in comparison["runs"]}
    rows = [
        [name, *(wording.check_counts(own[name]) if name in own else "–" for own in by_run.values())]
        for name in dict.fromkeys(chain(*by_run.values()))
    ]
    return Grid(["Required check", *by_run], rows, 1 + len(by_run))


def causes(comparison: _Comparison) -> Grid:
    by_run = {wording.marked(run["name"], run): wording.causes(run) for run in comparison["runs"]}
    names = dict.fromkeys(chain(*by_run.values()))
    rows = [[name, *(f"{own.get(name, 0):,}" for own in by_run.values())] for name in names]
    return Grid(["Cause of the first error", *by_run], rows, 1)


def misread_values(reports: Mapping[str, Scores]) -> Grid:
    rows = [
        [name, sample.id, one.cell, one.value, one.read]
        for name, report in reports.items()
        for sample in report.samples
        for one in sample.alignment.readings
        if not one.is_right
    ]
    return Grid(["Run", "Question", "Cell", "The table has", "Read as"], rows, 5)


def _names(comparison: _Comparison) -> dict[str, str]:
    return {run["name"]: wording.marked(run["name"], run) for run in comparison["runs"]}


def _grids(comparison: _Comparison, all_tests: bool) -> list[Grid]:
    titles = wording.breakdowns(comparison["runs"][0])
    tests = [paired_tests(comparison)] if all_tests else []
    grids = [ranking(comparison), *tests, required_checks(comparison), causes(comparison)]
    return [grid for grid in (*grids, *(breakdown(comparison, title) for title in titles)) if grid.rows]


def _findings(comparison: _Comparison, all_tests: bool) -> list[str]:
    hint = "" if all_tests else " --all-tests lists every paired test."
    return [
        conclusions.leader(comparison),
        *conclusions.differences(comparison),
        *(f"Warning: {warning}" for warning in conclusions.warnings(comparison)),
        f"{comparison['questions']:,} questions, with 95% intervals. A difference is clear if Holm's p is below "
        f"{conclusions.SIGNIFICANCE}.{hint}",
    ]


def _notes(comparison: _Comparison) -> list[str]:
    return [f"Note: {note}" for note in conclusions.notes(comparison)]
