"""`crystal app` and `crystal space`."""

from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.output import say
from crystal_bench.errors import require_extra

space = typer.Typer(help="Publish the app as a Hugging Face Space.", no_args_is_help=True)

Port = Annotated[int, typer.Option(min=1, max=65_535, help="The port on 127.0.0.1.")]


def app(
    port: Port = 7860,
    references: Annotated[
        str | None,
        typer.Option(metavar="REF", help="The dataset to browse and score against. The default is the sample."),
    ] = None,
    verifier: Annotated[
        str | None, typer.Option(help="The inference model that reads facts: Hub id or folder.")
    ] = None,
) -> None:
    """Run the Space on this computer."""
    require_extra("app")
    from crystal_bench.app.launching import launch
    from crystal_bench.app.space import build_app

    launch(build_app(references, verifier=verifier), server_name="127.0.0.1", server_port=port)


@space.command()
def bundle(
    folder: Annotated[Path, typer.Argument(help="The folder to write.")],
    template: Annotated[Path, typer.Option(metavar="DIR", help="The project's space folder.")] = Path("space"),
) -> None:
    """Write a self-contained Space folder."""
    from crystal_bench.hub.publish import bundle_space

    bundle_space(template, folder)
    say(f"Wrote {folder}. Publish it with `crystal space push {folder} USER/crystal`.")


@space.command()
def push(
    folder: Annotated[Path, typer.Argument(help="A bundle.")],
    repository: Annotated[str, typer.Argument(help="The Space, as in user/crystal.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone use it.")] = False,
) -> None:
    """Upload a bundle, as a private Space by default, and ask for ZeroGPU hardware."""
    from crystal_bench.hub.publish import push_space

    say(push_space(folder, repository, public))
