"""The benchmark as an Inspect task: `inspect eval crystal_bench/crystal`."""

from typing import Any

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, GenerateConfig
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import generate, solver

from crystal_bench.data.images import data_url
from crystal_bench.data.pictures import Pictures, open_pictures
from crystal_bench.data.references import Location, load_references
from crystal_bench.parsing import message_text
from crystal_bench.prompt import build_prompt
from crystal_bench.records import Reference
from crystal_bench.running.backend import PAPER_MAX_TOKENS, PAPER_TEMPERATURE
from crystal_bench.scoring import Scorer
from crystal_bench.scoring.summary import RATES, sample_note


@task  # type: ignore[untyped-decorator]
def crystal(references: str | None = None, split: str | None = None, verify: bool = False) -> Any:
    """`references` is a file, a dataset folder or a Hub id. The default is the benchmark."""
    location = Location(references, split)
    rows, crystal_scorer = load_references(location), Scorer(verify=verify)
    samples = [
        Sample(
            build_prompt(row.question, row.choices), target=list(row.gold), id=row.id, metadata={"position": position}
        )
        for position, row in enumerate(rows)
    ]
    return Task(
        dataset=samples,
        solver=[solver(_with_picture)(open_pictures(location)), generate()],
        scorer=scorer(metrics={"*": [mean(), stderr()]}, name="crystal")(lambda: _score(rows, crystal_scorer))(),
        config=GenerateConfig(temperature=PAPER_TEMPERATURE, max_tokens=PAPER_MAX_TOKENS),
        metadata={"signature": crystal_scorer.signature, "notes": sample_note(rows)},
    )


def _with_picture(pictures: Pictures) -> Any:
    """Pictures join a sample when its turn comes, so the dataset is never in memory at once."""

    async def solve(state: Any, generate: Any) -> Any:
        if stored := pictures(state.metadata["position"]):
            state.messages[-1] = ChatMessageUser(
                content=[ContentImage(image=data_url(stored)), ContentText(text=state.input_text)]
            )
        return state

    return solve


def _score(rows: list[Reference], crystal_scorer: Scorer) -> Any:
    rates = [rate for rate in RATES if "accuracy" not in rate or all(row.gold for row in rows)]

    async def score(state: Any, target: Any) -> Any:
        content = state.output.message.content
        thinking = (
            ""
            if isinstance(content, str)
            else "\n".join(part.reasoning for part in content if part.type == "reasoning")
        )
        prediction = {
            "response": message_text({"content": state.output.completion, "thinking": thinking}),
            "finish_reason": "length" if state.output.stop_reason == "max_tokens" else "stop",
        }
        report = await anyio.to_thread.run_sync(crystal_scorer.score, [prediction], [rows[state.metadata["position"]]])
        sample = report.samples[0]
        values = {rate: report.summary[rate] for rate in rates if rate in report.summary}
        return Score(
            value=values, answer=sample.answer, explanation=sample.diagnosis, metadata={"status": sample.status}
        )

    return score
