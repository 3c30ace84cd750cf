"""`crystal demo` and `crystal score`."""

from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.options import AllMetrics, By, Json, RunOptions, ScoringOptions, with_option_groups
from crystal_bench.cli.output import exit_if_a_judge_failed, say, show, show_footer, show_summary, tell
from crystal_bench.datasets.sample import SAMPLE_SIZE, STYLES, sample_question, sample_rows, scripted_response
from crystal_bench.reporting import wording
from crystal_bench.reporting.results_folder import check_results_folder, write_results
from crystal_bench.reporting.terminal import alignment_view, as_text, table


@with_option_groups
def demo(scoring: ScoringOptions) -> None:
    """Score four scripted styles of response on the built-in sample, and show one alignment."""
    scorer, references = scoring.scorer(), list(sample_rows(images=bool(scoring.step_judge)))
    questions = [sample_question(position) for position in range(SAMPLE_SIZE)]
    reports = {
        style: scorer.score([scripted_response(question, style) for question in questions], references)
        for style in STYLES
    }
    summary = reports["thorough"].summary
    shown = wording.headline_metrics(summary)
    rows = [(style, *(wording.mean(report.summary, metric) for metric in shown)) for style, report in reports.items()]
    show(
        as_text(
            f"{SAMPLE_SIZE} questions. Every scripted response has the right answer; only the steps differ.", "bold"
        )
    )
    show(table(("Scripted response", *(metric.label for metric in shown)), rows))
    show(as_text("One cherry-picking response:"))
    show(alignment_view(reports["cherry-picking"].samples[0]))
    say()
    show_footer(summary["signature"], summary["notes"])


@with_option_groups
def score(
    predictions: Annotated[
        list[Path], typer.Argument(help="A predictions file or run folder. Several are one run's shards.")
    ],
    source: RunOptions,
    scoring: ScoringOptions,
    as_json: Json = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write samples.jsonl and summary.json here.")] = None,
    by: By = None,
    all_metrics: AllMetrics = False,
) -> None:
    """Score a model's responses against reference chains."""
    scorer = scoring.scorer()
    run = source.open(*predictions)
    if out:
        check_results_folder(out)
        out.mkdir(parents=True, exist_ok=True)
    report = run.score(scorer, by or ())
    if out:
        write_results(report, out)
        tell(f"Wrote {out / 'samples.jsonl'} and {out / 'summary.json'}.")
    show_summary(report.summary, as_json, all_metrics)
    exit_if_a_judge_failed(report.summary)
