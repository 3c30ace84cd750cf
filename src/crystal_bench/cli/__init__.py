"""The `crystal` command. Each command imports its heavy libraries itself, so `--help` is quick."""

import gc
import io
import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from crystal_bench.cli import audit, compare, dataset, gate, pages, probe, publish, references, run, score, train
from crystal_bench.cli.output import WarningFormatter, say, tell
from crystal_bench.errors import FormulaCheckerError, InputError, MissingExtraError
from crystal_bench.scorer import RULES_VERSION

app = typer.Typer(
    help="Score a model's reasoning steps, not only its answer.",
    no_args_is_help=True,
    add_completion=False,
    # Tracebacks with local variables could print an API key.
    pretty_exceptions_enable=False,
)


@app.callback(invoke_without_command=True)
def _options(is_asked: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if is_asked:
        say(f"crystal-bench {version('crystal-bench')}, rules {RULES_VERSION}")
        raise typer.Exit


app.command()(score.demo)
app.command()(score.score)
app.command()(dataset.setup)
app.command()(run.run)
app.command()(probe.probe)
app.command()(compare.compare)
app.command()(compare.report)
app.command()(gate.gate)
app.command()(publish.publish)
app.command()(compare.sweep)
app.command()(audit.audit)
app.command()(train.train)
app.command()(pages.app)
app.add_typer(dataset.app, name="dataset")
app.add_typer(references.app, name="references")
app.add_typer(pages.space, name="space")


def main() -> None:
    # Imports and scoring make millions of objects that all stay alive, and looking for garbage among them takes a sixth
    # of the time. The library leaves this setting to its host.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks τ or an accent shows an escape, and does not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings = logging.StreamHandler()
    warnings.setFormatter(WarningFormatter())
    logging.getLogger("crystal_bench").handlers = [warnings]
    try:
        app()
    except (FormulaCheckerError, InputError, MissingExtraError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(2)
