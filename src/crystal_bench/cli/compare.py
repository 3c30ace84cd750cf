"""`crystal compare`, `crystal report` and `crystal sweep`: the commands that take several runs."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from crystal_bench.cli.options import AllMetrics, By, Json, RunOptions, ScoringOptions, with_option_groups
from crystal_bench.cli.output import say, show, tell
from crystal_bench.errors import InputError
from crystal_bench.files import write_whole
from crystal_bench.reporting import leaderboard, wording
from crystal_bench.reporting.explorer import explorer_page
from crystal_bench.reporting.sweep import ENCODERS, THRESHOLDS, plot_sweep, short_name, sweep_cell, with_rank_agreement
from crystal_bench.reporting.terminal import as_text, table
from crystal_bench.running.comparison import with_baselines
from crystal_bench.running.probing.trials import read_trials
from crystal_bench.running.runs import check_comparable
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.encoding.embedder import identify_encoder
from crystal_bench.scoring.notes import TOPICS_NOTE

RankBy = Annotated[
    str | None,
    typer.Option(metavar="METRIC", help="The default is match_f1, or exact_accuracy without reference steps."),
]
Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Prediction files, run folders or stored results.")]


@with_option_groups
def compare(
    paths: Runs,
    source: RunOptions,
    scoring: ScoringOptions,
    layout: Annotated[Literal["table", "markdown", "latex", "csv", "json"], typer.Option("--format")] = "table",
    by: By = None,
    rank_by: RankBy = None,
    all_metrics: AllMetrics = False,
    all_tests: Annotated[bool, typer.Option("--all-tests", help="Also list every paired test.")] = False,
    as_json: Json = False,
) -> None:
    """Rank runs, with intervals, paired tests and what no reasoning earns."""
    if len(paths) < 2:
        raise InputError("Give at least two runs. For one, use `crystal score`.")
    if all_tests and layout == "csv":
        raise InputError("A CSV file has one row for each run. For every paired test, use --json.")
    if as_json and layout not in ("table", "json"):
        raise InputError("Give either --json or --format.")
    runs = source.open_each(paths)
    reports, scorer = scoring.reports(runs, by or ())
    result = with_baselines(reports, scorer, next(iter(runs.values())).references, rank_by, all_metrics)
    if as_json or layout == "json":
        say(json.dumps(result, indent=2))
    elif layout == "table":
        show(leaderboard.as_terminal(result, all_tests))
    elif layout == "csv":
        say(leaderboard.as_csv(result), end="")
    else:
        say((leaderboard.as_markdown if layout == "markdown" else leaderboard.as_latex)(result, all_tests), end="")


@with_option_groups
def report(
    paths: Runs,
    source: RunOptions,
    scoring: ScoringOptions,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path("report.html"),
    by: By = None,
    rank_by: RankBy = None,
    all_metrics: AllMetrics = False,
    no_images: Annotated[bool, typer.Option("--no-images", help="Leave the pictures out of the page.")] = False,
) -> None:
    """Write scores, breakdowns and every alignment as one HTML file that needs no network."""
    runs = source.open_each(paths)
    reports, scorer = scoring.reports(runs, by or ())
    questions = next(iter(runs.values())).references
    comparison = with_baselines(reports, scorer, questions, rank_by, all_metrics)
    probes = {name: read_trials(path, run) for path, (name, run) in zip(paths, runs.items(), strict=True)}
    page = explorer_page(reports, comparison, () if no_images else questions, probes)
    out = out / "report.html" if out.is_dir() else out
    write_whole(out, page)
    say(f"Wrote {out}.")


@with_option_groups
def sweep(
    paths: Runs,
    source: RunOptions,
    encoder: Annotated[list[str] | None, typer.Option(help="Repeat it for each encoder. The default is four.")] = None,
    threshold: Annotated[
        list[float] | None, typer.Option(min=0, max=1, help="Repeat it for each τ. The default is 0.30 to 0.50.")
    ] = None,
    plot: Annotated[Path, typer.Option(metavar="FILE", help="The picture to write: PNG, SVG or PDF.")] = Path(
        "sweep.png"
    ),
    device: Annotated[str | None, typer.Option(help="cpu, cuda or mps.")] = None,
    as_json: Json = False,
) -> None:
    """Score runs under several encoders and thresholds, to see whether their ranking holds."""
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {plot} must end in .png, .svg or .pdf.")
    plot.parent.mkdir(parents=True, exist_ok=True)
    runs = source.open_each(paths)
    check_comparable(runs, signature=None)
    if not any(question.steps for run in runs.values() for question in run.references):
        raise InputError("No question has reference steps, so there is nothing to sweep.")
    # A sweep is about Match F1, and required checks would start the reader.
    runs = {
        name: replace(run, references=[replace(one, required_checks=()) for one in run.references])
        for name, run in runs.items()
    }
    has_several_chains = any(question.other_chains for run in runs.values() for question in run.references)
    encoders = {str(identify_encoder(name)): name for name in encoder or ENCODERS}
    cells = []
    notes: dict[str, list[str]] = {}
    for name, given_name in encoders.items():
        tell(f"Encoding with {name}.")
        scorer = Scorer(given_name, device=device)
        reports = {run_name: run.score(scorer) for run_name, run in runs.items()}
        for tau in sorted(set(threshold or THRESHOLDS)):
            if has_several_chains:
                # Which chain suits a response best depends on the threshold.
                scorer = Scorer(given_name, tau, device=device)
                reports = {run_name: run.score(scorer) for run_name, run in runs.items()}
            cells.append(sweep_cell(name, reports, tau))
        for run_name, report in reports.items():
            for note in (note for note in report.summary["notes"] if note != TOPICS_NOTE):
                notes.setdefault(f"{run_name}: {note}", []).append(short_name(name))
    result = with_rank_agreement(cells)
    result["notes"] = [
        note if len(names) == len(encoders) else f"{note} (With {', '.join(names)}.)" for note, names in notes.items()
    ]
    plot_sweep(result, plot)
    tell(f"Wrote {plot}.")
    if as_json:
        say(json.dumps(result, indent=2))
        return
    rows = [
        (
            cell["encoder"].rpartition("/")[2],
            cell["threshold"],
            *map(wording.rate, (*cell["match_f1"].values(), cell["rank_agreement"])),
        )
        for cell in result["cells"]
    ]
    show(table(("Match F1 with", "τ", *runs, "Rank agreement"), rows))
    show(as_text("Rank agreement is Kendall's τ-b with {encoder} at {threshold}.".format(**result["base"])))
    for note in result["notes"]:
        show(as_text(f"Note on {note}", "yellow"))
