"""`crystal train`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.output import say
from crystal_bench.errors import require_extra


def train(
    recipe: Annotated[Path, typer.Argument(help="A YAML recipe, such as trainer/recipes/cpu-smoke.yaml.")],
    output_dir: Annotated[Path | None, typer.Option(metavar="DIR", help="Where checkpoints go.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in trainer.seed=1.")
    ] = None,
    allow_test_split: Annotated[
        bool, typer.Option("--allow-test-split", help="Allow training on the test split.")
    ] = False,
) -> None:
    """Train with GRPO from a recipe. The same command resumes a stopped run."""
    require_extra("train")
    from crystal_bench.datasets.config_file import read_settings
    from crystal_bench.training.recipe import Recipe

    checked = read_settings(recipe, Recipe, settings or ())
    from crystal_bench.training.launch import close_process_group, train

    # The trainer prints its progress to standard output.
    with redirect_stdout(sys.stderr):
        output = train(checked, output_dir, allow_test_split)
    close_process_group()
    say(f"The model and trainer_state.json are in {output}.")
