"""`crystal run`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from crystal_bench.cli.options import AllMetrics, By, Json, ReferenceOptions, ScoringOptions, with_option_groups
from crystal_bench.cli.output import exit_if_a_judge_failed, show_summary, tell
from crystal_bench.datasets.config_file import merge_settings
from crystal_bench.datasets.file_formats import naming_the_file
from crystal_bench.datasets.references import load_references
from crystal_bench.errors import InputError
from crystal_bench.images import DEFAULT_SENT_EDGE
from crystal_bench.prompt import PROMPT
from crystal_bench.reporting.results_folder import write_results
from crystal_bench.running.models.backend import PAPER_MAX_TOKENS, PAPER_TEMPERATURE, Backend, Sampling
from crystal_bench.running.models.endpoint import DEFAULT_RETRIES, DEFAULT_TIMEOUT, Endpoint
from crystal_bench.running.models.local import BATCHES_UNDER_WAY, DEFAULT_BATCH_SIZE, LocalModel
from crystal_bench.running.run_folder import Plan, read_shard
from crystal_bench.running.runner import run_model
from crystal_bench.running.runs import open_run
from crystal_bench.scoring.summary import breakdown_columns

_endpoint = partial(typer.Option, rich_help_panel="Endpoint")


@dataclass(frozen=True)
class EndpointOptions:
    base_url: Annotated[
        str | None, _endpoint(help="The OpenAI-compatible API that serves the model.", metavar="URL")
    ] = None
    api_key_env: Annotated[
        str | None,
        _endpoint(help="The key's variable. For OpenAI's own API, the default is OPENAI_API_KEY.", metavar="NAME"),
    ] = None
    concurrency: Annotated[int, _endpoint(help="Requests under way at once.", min=1, max=1_000)] = 8
    retries: Annotated[int, _endpoint(help="Further tries of a failed request.", min=0)] = DEFAULT_RETRIES
    timeout: Annotated[float, _endpoint(help="Seconds to wait for a reply.", min=0.01)] = DEFAULT_TIMEOUT

    def backend(
        self, model: str, sampling: Sampling, seed: int, device: str | None, batch_size: int | None
    ) -> tuple[Backend, str | None, int]:
        """Also return a local model's revision, and how many batches may be under way."""
        if self.base_url and batch_size:
            raise InputError("--batch-size is for a local model. With --base-url, use --concurrency.")
        if self.base_url:
            served = Endpoint(model, self.base_url, sampling, self.api_key_env, self.retries, self.timeout)
            return served, None, self.concurrency
        if self != EndpointOptions():
            raise InputError("--api-key-env, --concurrency, --retries and --timeout need --base-url.")
        local = LocalModel(model, sampling, seed, device, batch_size or DEFAULT_BATCH_SIZE)
        return local, local.id.revision, BATCHES_UNDER_WAY


@with_option_groups
def run(
    model: Annotated[
        str,
        typer.Option(metavar="NAME", help="The endpoint's model, or else a Hub id or folder to run here."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run folder.")],
    source: ReferenceOptions,
    endpoint: EndpointOptions,
    scoring: ScoringOptions,
    prompt: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own prompt, with {question} in it.")] = None,
    temperature: Annotated[float, typer.Option(min=0, help="0 picks the likeliest token.")] = PAPER_TEMPERATURE,
    max_tokens: Annotated[int, typer.Option(min=1, help="The longest reply.")] = PAPER_MAX_TOKENS,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A model's own option, as in reasoning_effort=low.")
    ] = None,
    no_images: Annotated[bool, typer.Option("--no-images", help="Ask with the questions' text alone.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Ask only this many questions, stratified by source.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds --limit, and a local model's sampling.")] = 0,
    shard: Annotated[
        str | None, typer.Option(metavar="i/n", help="Ask one of n parts, into a folder inside --out.")
    ] = None,
    samples: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="Ask each question K times. A run can be given more later.")
    ] = None,
    max_image_edge: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="PIXELS", help=f"Shrink larger pictures. The default is {DEFAULT_SENT_EDGE}; 0 is no bound."
        ),
    ] = None,
    batch_size: Annotated[
        int | None,
        typer.Option(min=1, help=f"Questions that a local model takes at once. The default is {DEFAULT_BATCH_SIZE}."),
    ] = None,
    by: By = None,
    all_metrics: AllMetrics = False,
    as_json: Json = False,
) -> None:
    """Ask a model, then score it. The same command resumes, and retries only failures."""
    scorer, location = scoring.scorer(), source.location()
    if by:
        breakdown_columns(by, load_references(location))
    if (samples or 1) > 1 and temperature <= PAPER_TEMPERATURE:
        tell(f"Warning: at a temperature of {temperature}, a question's samples will be alike. See --temperature.")
    sampling = Sampling(temperature, max_tokens, merge_settings(option or ()))
    batch_size = batch_size or (None if endpoint.base_url else DEFAULT_BATCH_SIZE)
    backend, revision, concurrency = endpoint.backend(model, sampling, seed, scoring.device, batch_size)
    plan = Plan(
        model,
        revision,
        sampling,
        _read_prompt(prompt),
        not no_images,
        limit,
        seed,
        read_shard(shard) if shard else None,
        samples,
        max_image_edge,
        batch_size,
        endpoint.base_url,
    )
    folder, unanswered = run_model(plan, backend, location, out, concurrency)
    report = open_run([folder], location).score(scorer, by or ())
    write_results(report, folder)
    show_summary(report.summary, as_json, all_metrics)
    if unanswered:
        unit = "question" if report.summary["samples_per_question"] == 1 else "sample"
        tell(f"Error: {unanswered:,} {unit}(s) failed and score 0. Run the same command again to retry them.")
        raise typer.Exit(1)
    exit_if_a_judge_failed(report.summary)


def _read_prompt(path: Path | None) -> str:
    if path is None:
        return PROMPT
    with naming_the_file(path):
        return path.read_text("utf-8-sig")
