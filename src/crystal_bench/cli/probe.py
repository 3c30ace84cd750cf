"""`crystal probe`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.options import Json, ReferenceOptions, with_option_groups
from crystal_bench.cli.output import say, show, tell
from crystal_bench.cli.run import EndpointOptions
from crystal_bench.datasets.config_file import merge_settings
from crystal_bench.errors import InputError
from crystal_bench.reporting.probes import TESTS, headline, probe_grids, probe_sentences, summarise_probes
from crystal_bench.reporting.terminal import as_text, table
from crystal_bench.running.models.backend import Sampling
from crystal_bench.running.models.keys import check_same_settings, secrets_in
from crystal_bench.running.probing.trials import probe_run
from crystal_bench.running.runner import open_as_asked


@with_option_groups
def probe(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A folder from `crystal run`.")],
    source: ReferenceOptions,
    endpoint: EndpointOptions,
    test: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"Repeat it for each test. All are: {', '.join(TESTS)}.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Probe only this many of the run's questions.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="The run's options again, if one is a secret.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or mps, for a local model.")] = None,
    as_json: Json = False,
) -> None:
    """Ask a run's model again with one thing changed. The same command resumes."""
    if unknown := [name for name in test or () if name not in TESTS]:
        raise InputError(f"There is no test {unknown[0]!r}. The tests are {', '.join(TESTS)}.")
    run, header, questions = open_as_asked(folder, source.location())
    settings = header["settings"]
    if any(secrets_in(settings["options"])) and not option:
        raise InputError(f"{folder} does not store the secret among its options. Give them all again with --option.")
    options = merge_settings(option) if option else settings["options"]
    check_same_settings(folder, {"options": settings["options"]}, {"options": options})
    sampling = Sampling(settings["temperature"], settings["max_tokens"], options)
    # The key's variable is never taken from a folder, which could send any secret to any address.
    endpoint = replace(endpoint, base_url=endpoint.base_url or header.get("base_url"))
    if not settings["revision"] and not endpoint.base_url:
        raise InputError(f"{folder} does not record where {settings['model']} is served. Name that with --base-url.")
    backend, revision, concurrency = endpoint.backend(
        settings["model"], sampling, settings["seed"], device, None if endpoint.base_url else header.get("batch_size")
    )
    if revision and revision != settings["revision"]:
        raise InputError(f"{settings['model']} has changed since {folder} was asked. Run it again into another folder.")

    def announce(calls: int) -> None:
        tell(f"Making {calls:,} call(s) to {settings['model']}{f' at {endpoint.base_url}' * bool(endpoint.base_url)}.")

    tests = [name for name in TESTS if name in (test or TESTS)]
    trials = probe_run(folder, run, header, questions, backend, tests, limit, concurrency, announce)
    summary = {"model": settings["model"], **summarise_probes(trials)}
    if as_json:
        say(json.dumps(summary, indent=2))
    else:
        show(as_text(headline(summary), "bold"))
        for grid in probe_grids(summary):
            show(table(grid.header, grid.rows))
        for name, sentence in (*probe_sentences(summary).items(), *(("Note", note) for note in summary["notes"])):
            show(as_text(f"{name}: {sentence}"))
    if failed := sum(trial.may_be_retried for trial in trials):
        tell(f"Error: {failed:,} call(s) have no reply. Run the same command again to retry them.")
        raise typer.Exit(1)
