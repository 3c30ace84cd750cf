"""`crystal publish`."""

from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.options import RunOptions, ScoringOptions, with_option_groups
from crystal_bench.cli.output import say, tell
from crystal_bench.datasets.location import HUB_ID
from crystal_bench.errors import InputError


@with_option_groups
def publish(
    run: Annotated[Path, typer.Argument(help="A run folder, stored results or a predictions file.")],
    to: Annotated[str, typer.Option(metavar="MODEL_REPO", help="The model's repository, as in user/name.")],
    source: RunOptions,
    scoring: ScoringOptions,
    dataset: Annotated[
        str | None, typer.Option(metavar="ID[@REVISION]", help="The Hub dataset that local references are a copy of.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the results, and propose nothing.")] = False,
) -> None:
    """Propose a run's scores as a model's evaluation results on the Hub, in a pull request."""
    from crystal_bench.hub import eval_results

    if not HUB_ID.fullmatch(to):
        raise InputError(f"{to!r} is not a model's repository, such as user/name.")
    opened = source.open(run)
    report = scoring.reports({"the run": opened})[0]["the run"]
    eval_results.check_publishable(report)
    on_the_hub = eval_results.dataset_of(opened, dataset)
    try:
        tasks = eval_results.registered_tasks(on_the_hub)
    except InputError as error:
        if not dry_run:
            raise
        tell(f"Warning: {error} This dry run takes it for no registered benchmark.")
        tasks = set()
    for path, content in eval_results.proposals(report, on_the_hub, tasks, to).items():
        if dry_run:
            say(f"---\n# This would be proposed to {to}, in {path}.\n{eval_results.as_yaml(content)}", end="")
        else:
            say(eval_results.propose(to, path, content))
