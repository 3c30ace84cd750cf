"""`crystal references`: draft, merge and review reference chains."""

from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.output import say, tell
from crystal_bench.cli.pages import Port
from crystal_bench.datasets.config_file import read_settings
from crystal_bench.errors import InputError, require_extra
from crystal_bench.files import locked
from crystal_bench.reporting import wording
from crystal_bench.running.drafting.config import DraftConfig
from crystal_bench.running.drafting.draft import draft_references
from crystal_bench.running.drafting.merge import (
    DEFAULT_METHOD,
    DEFAULT_SUPPORT,
    DEFAULT_THRESHOLD,
    Merger,
    Method,
    merge_file,
)
from crystal_bench.running.drafting.workspace import EXPORT, Workspace

app = typer.Typer(help="Make reference chains for your own questions.", no_args_is_help=True)


@app.command()
def draft(config: Annotated[Path, typer.Argument(help="A YAML file with the questions and the models.")]) -> None:
    """Have models write, merge and validate chains. The same command resumes, and redrafts rejected rows."""
    require_extra("run")
    folder, states, held_up = draft_references(read_settings(config, DraftConfig), config.parent)
    say(f"Questions: {wording.counts({str(state): count for state, count in states.items()})}.")
    say(f"{folder / EXPORT} holds the accepted ones. Review them with `crystal references review {folder}`.")
    if held_up:
        tell(f"Error: calls failed for {held_up:,} question(s). Run the same command again to retry them.")
        raise typer.Exit(1)


@app.command()
def merge(
    file: Annotated[Path, typer.Argument(help="JSON Lines whose rows have `candidates`, a list of step lists.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The rows again, with `reference_steps` and `support`.")],
    method: Annotated[
        Method, typer.Option(help="`components` is the paper's, and ignores contradictions.")
    ] = DEFAULT_METHOD,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="The cosine above which steps join.")
    ] = DEFAULT_THRESHOLD,
    min_support: Annotated[int, typer.Option(min=1, help="Generators that must state a step.")] = DEFAULT_SUPPORT,
) -> None:
    """Merge candidate chains into reference chains."""
    say(f"Wrote {merge_file(file, out, Merger(method, threshold, min_support)):,} rows to {out}.")


@app.command()
def review(folder: Annotated[Path, typer.Argument(help="The folder that `draft` wrote.")], port: Port = 7860) -> None:
    """Open a local page to approve, edit or reject each chain."""
    require_extra("app")
    workspace = Workspace(folder)
    if not any(entry.drafts for entry in workspace.entries().values()):
        raise InputError(f"{folder} has no drafts yet. Run `crystal references draft` first.")
    from crystal_bench.app.launching import launch
    from crystal_bench.app.review import build_review

    with locked(folder, ".review.lock"):
        workspace.export()
        launch(build_review(workspace), server_name="127.0.0.1", server_port=port)
