"""`crystal gate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.options import Json, RunOptions, ScoringOptions, with_option_groups
from crystal_bench.cli.output import say
from crystal_bench.errors import InputError
from crystal_bench.files import write_whole
from crystal_bench.reporting.gate import as_markdown, check_gate


@with_option_groups
def gate(
    run: Annotated[Path, typer.Argument(help="A predictions file, a run folder or stored results.")],
    source: RunOptions,
    scoring: ScoringOptions,
    baseline: Annotated[Path | None, typer.Option(metavar="RUN", help="The run that this one would replace.")] = None,
    floor: Annotated[
        list[str] | None, typer.Option("--min", metavar="METRIC=RATE", help="A floor, as in exact_accuracy=0.9.")
    ] = None,
    max_drop: Annotated[
        list[str] | None, typer.Option(metavar="METRIC=RATE", help="How far a metric may fall below the baseline's.")
    ] = None,
    max_missing: Annotated[
        float,
        typer.Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="Allow this share of samples to lack a gated metric, or to be failed calls of the baseline.",
        ),
    ] = 0,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the Markdown here.")] = None,
    as_json: Json = False,
) -> None:
    """Exit with 1 if a run is below a floor, has dropped too far from a baseline, or lacks evidence."""
    floors, drops = _limits(floor or []), _limits(max_drop or [])
    if not floors and not drops:
        raise InputError("Give a limit: --min METRIC=RATE, or --max-drop METRIC=RATE with --baseline.")
    if drops and not baseline:
        raise InputError("--max-drop needs --baseline.")
    paths = {"the run": run} | ({"the baseline": baseline} if baseline else {})
    reports = scoring.reports({name: source.open(path) for name, path in paths.items()})[0]
    result = check_gate(reports["the run"], reports.get("the baseline"), floors, drops, max_missing)
    text = as_markdown(result)
    if markdown:
        write_whole(markdown, text)
    say(json.dumps(result, indent=2) if as_json else text.rstrip())
    if not result["passed"]:
        raise typer.Exit(1)


def _limits(settings: list[str]) -> dict[str, float]:
    limits = {}
    for setting in settings:
        key, _, written = setting.partition("=")
        try:
            rate = float(written)
        except ValueError:
            rate = -1
        if not 0 <= rate <= 1 or key in limits:
            raise InputError(f"{setting!r}: name each metric once, with a rate from 0 to 1, as in exact_accuracy=0.9.")
        limits[key] = rate
    return limits
