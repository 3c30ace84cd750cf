"""`crystal publish`."""

from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.options import PredictionColumns, ReferenceOptions, ScoringOptions, with_option_groups
from crystal_bench.cli.output import say, tell
from crystal_bench.errors import InputError
from crystal_bench.running.runs import open_run
from crystal_bench.scoring.inputs.columns import PREDICTIONS


@with_option_groups
def publish(
    run: Annotated[Path, typer.Argument(help="A run folder, stored results or a predictions file.")],
    to: Annotated[str, typer.Option(metavar="MODEL_REPO", help="The model's repository, as in user/name.")],
    source: ReferenceOptions,
    scoring: ScoringOptions,
    dataset: Annotated[
        str | None, typer.Option(metavar="ID[@REVISION]", help="The Hub dataset that local references are a copy of.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the results, and propose nothing.")] = False,
    column: PredictionColumns = None,
) -> None:
    """Propose a run's scores as a model's evaluation results on the Hub, in a pull request."""
    from crystal_bench.hub import eval_results

    eval_results.check_repository_name(to)
    opened = open_run([run], source.location(), PREDICTIONS.renamed(column or ()))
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
