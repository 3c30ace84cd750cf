"""Options that several commands share, declared once as the fields of a dataclass."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass, replace
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from crystal_bench.datasets.config_file import merge_settings
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.prediction_files import run_names
from crystal_bench.errors import InputError
from crystal_bench.reporting.report import Report
from crystal_bench.running.judging.answer_judge import ModelJudge
from crystal_bench.running.judging.step_judge import DEFAULT_CONCURRENCY, StepJudge
from crystal_bench.running.runs import Run, open_run, score_together
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.encoding import PAPER_ENCODER
from crystal_bench.scoring.inputs.columns import PREDICTIONS, REFERENCES
from crystal_bench.scoring.matching import PAPER_THRESHOLD
from crystal_bench.scoring.sample_score import PAPER_ALPHA

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
AllMetrics = Annotated[bool, typer.Option("--all-metrics", help="Also show the LIS ratio and the count ceiling.")]
By = Annotated[
    list[str] | None,
    typer.Option("--by", metavar="COLUMN", help="Break the scores down by a column of the references."),
]


_scoring = partial(typer.Option, rich_help_panel="Scoring")
_judges = partial(typer.Option, rich_help_panel="Judges")
_references = partial(typer.Option, rich_help_panel="References")


@dataclass(frozen=True)
class ReferenceOptions:
    references: Annotated[
        str | None,
        _references(metavar="REF", help="A file, folder or Hub id. The default is a run's own, or else the benchmark."),
    ] = None
    split: Annotated[str | None, _references(help="A dataset's split. The default is test.")] = None
    reference_column: Annotated[
        list[str] | None, _references(metavar="FIELD=COLUMN", help="Name a references column, as in answer=label.")
    ] = None
    images: Annotated[
        Path | None, _references(metavar="DIR", help="The folder with a file's pictures. The default is its own.")
    ] = None

    def location(self) -> Location:
        return Location(self.references, self.split, REFERENCES.renamed(self.reference_column or ()), self.images)


@dataclass(frozen=True)
class RunOptions(ReferenceOptions):
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=COLUMN", help="Name a predictions column, as in response=model_answer."),
    ] = None

    def open(self, *parts: Path) -> Run:
        return open_run(parts, self.location(), PREDICTIONS.renamed(self.column or ()))

    def open_each(self, paths: Sequence[Path]) -> dict[str, Run]:
        return dict(zip(run_names(paths), map(self.open, paths), strict=True))


@dataclass(frozen=True)
class ScoringOptions:
    encoder: Annotated[str, _scoring(help="A sentence-transformers model: Hub id or folder.")] = PAPER_ENCODER
    threshold: Annotated[float, _scoring(help="τ: steps match only above this cosine.")] = PAPER_THRESHOLD
    alpha: Annotated[float, _scoring(help="α: the weight of order in Ordered F1.")] = PAPER_ALPHA
    order: Annotated[str, _scoring(help="The order measure: lis or kendall.")] = "lis"
    verify: Annotated[bool, _scoring("--verify", help="Also compute Verified F1, which notices wrong facts.")] = False
    verifier: Annotated[
        str | None, _scoring(help="The inference model that reads facts: Hub id or folder. It implies --verify.")
    ] = None
    int8: Annotated[bool, _scoring("--int8", help="Encode with 8-bit weights: faster, and slightly different.")] = False
    device: Annotated[str | None, _scoring(help="cpu, cuda or mps. The default is the best at hand.")] = None
    judge: Annotated[str | None, _judges(help="A model that decides free-text answers which the rules reject.")] = None
    step_judge: Annotated[
        str | None, _judges(help="A model that checks steps against the pictures. Without --judge-url it runs here.")
    ] = None
    judge_url: Annotated[str | None, _judges(help="The judges' OpenAI-compatible API.")] = None
    judge_key_env: Annotated[
        str | None, _judges(help="The variable that holds their key. For OpenAI's API, the default is OPENAI_API_KEY.")
    ] = None
    votes: Annotated[int, _judges(help="Take the majority of this many judgements of each response's steps.")] = 1
    judge_option: Annotated[list[str] | None, _judges(help="A step judge's request field, as in max_tokens=8000.")] = (
        None
    )
    judge_concurrency: Annotated[int, _judges(help="The step judge's requests under way at once.")] = (
        DEFAULT_CONCURRENCY
    )
    judge_replies: Annotated[
        Path | None,
        _judges(help="The file that keeps the step judge's raw replies. The default is in the cache folder."),
    ] = None

    def scorer(self) -> Scorer:
        if (self.judge or self.judge_key_env) and not self.judge_url:
            raise InputError("--judge and --judge-key-env need --judge-url.")
        if self.judge_url and not (self.judge or self.step_judge):
            raise InputError("--judge-url needs --judge or --step-judge.")
        judge = ModelJudge(self.judge, self.judge_url, self.judge_key_env) if self.judge and self.judge_url else None
        settings = (self.encoder, self.threshold, self.alpha, self.order, self.verify, self.int8, self.device)
        return Scorer(*settings, judge=judge, step_judge=self._step_judge(), verifier=self.verifier)

    def reports(self, runs: dict[str, Run], by: Sequence[str] = ()) -> tuple[dict[str, Report], Scorer]:
        def make_scorer(adds_checking: bool) -> Scorer:
            return replace(self, verify=self.verify or adds_checking).scorer()

        return score_together(runs, make_scorer, has_options=replace(self, device=None) != ScoringOptions(), by=by)

    def _step_judge(self) -> StepJudge | None:
        if self.step_judge:
            return StepJudge(
                self.step_judge,
                self.judge_url,
                key_variable=self.judge_key_env,
                votes=self.votes,
                options=merge_settings(self.judge_option or ()),
                concurrency=self.judge_concurrency,
                replies=self.judge_replies,
                device=self.device,
            )
        if self.votes != 1 or self.judge_option or self.judge_concurrency != DEFAULT_CONCURRENCY or self.judge_replies:
            raise InputError("--votes, --judge-option, --judge-concurrency and --judge-replies need --step-judge.")
        return None


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a dataclass parameter's fields as options, and hand the command the filled dataclass."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def wrapper(**values: Any) -> None:
        filled = {name: group(**{field: values.pop(field) for field in fields[name]}) for name, group in groups.items()}
        command(**values, **filled)

    flat = [part for name, parameter in parameters.items() for part in fields.get(name, {name: parameter}).values()]
    signature = inspect.Signature([part.replace(kind=inspect.Parameter.KEYWORD_ONLY) for part in flat])
    wrapper.__dict__["__signature__"] = signature
    wrapper.__annotations__ = {part.name: part.annotation for part in flat}
    return wrapper
