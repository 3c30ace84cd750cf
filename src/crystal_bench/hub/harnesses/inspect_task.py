"""The benchmark as an Inspect task: `inspect eval crystal_bench/crystal`."""

import math
from typing import Any

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, GenerateConfig
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import generate, solver

from crystal_bench.datasets.location import Location
from crystal_bench.datasets.references import load_references
from crystal_bench.images import DEFAULT_SENT_EDGE, data_url, question_pages
from crystal_bench.prompt import build_prompt
from crystal_bench.records import Prediction, Question
from crystal_bench.running.models.backend import PAPER_MAX_TOKENS, PAPER_TEMPERATURE
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.inputs.replies import message_text
from crystal_bench.scoring.metrics import METRICS
from crystal_bench.scoring.notes import sample_note
from crystal_bench.scoring.summary import Means


@task  # type: ignore[untyped-decorator]
def crystal(references: str | None = None, split: str | None = None, verify: bool = False) -> Any:
    """`references` is a file, a dataset folder or a Hub id. The default is the benchmark."""
    location = Location(references, split)
    rows = load_references(location)
    verify = verify or any(row.required_checks for row in rows)
    crystal_scorer = Scorer(verify=verify)
    samples = [
        Sample(build_prompt(row.text, row.choices), target=list(row.gold), id=row.id, metadata={"position": position})
        for position, row in enumerate(rows)
    ]
    return Task(
        dataset=samples,
        solver=[solver(_with_pictures)(rows), generate()],
        scorer=scorer(metrics={"*": [mean(), stderr()]}, name="crystal")(
            lambda: _score(rows, crystal_scorer, verify)
        )(),
        config=GenerateConfig(temperature=PAPER_TEMPERATURE, max_tokens=PAPER_MAX_TOKENS),
        metadata={"signature": crystal_scorer.signature, "notes": sample_note(rows)},
    )


def _with_pictures(rows: list[Question]) -> Any:
    """Pictures join a sample when its turn comes, so the dataset is never in memory at once."""

    async def solve(state: Any, generate: Any) -> Any:
        if pages := question_pages(rows[state.metadata["position"]], DEFAULT_SENT_EDGE):
            pictures = [ContentImage(image=data_url(page)) for page in pages]
            state.messages[-1] = ChatMessageUser(content=[*pictures, ContentText(text=state.input_text)])
        return state

    return solve


def _score(rows: list[Question], crystal_scorer: Scorer, checked: bool) -> Any:
    """Inspect wants the same keys from every sample, and leaves NaN out of a mean."""
    rates = [key for key, metric in METRICS.items() if key in Means.__required_keys__ or (checked and metric.of_sample)]

    async def score(state: Any, target: Any) -> Any:
        content = state.output.message.content
        thinking = (
            ""
            if isinstance(content, str)
            else "\n".join(part.reasoning for part in content if part.type == "reasoning")
        )
        prediction = Prediction(
            text=message_text({"content": state.output.completion, "thinking": thinking}),
            finish="length" if state.output.stop_reason == "max_tokens" else "stop",
        )
        report = await anyio.to_thread.run_sync(crystal_scorer.score, [prediction], [rows[state.metadata["position"]]])
        sample = report.samples[0]
        values = {rate: math.nan if (value := report.summary.get(rate)) is None else value for rate in rates}
        return Score(
            value=values, answer=sample.answer, explanation=sample.diagnosis, metadata={"status": sample.status}
        )

    return score
