"""Score on a GPU that is lent by the call, as on ZeroGPU, and on the CPU when it is not to be had."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from crystal_bench.records import Attempt, SampleScore
from crystal_bench.scorer import Scorer, chunks, step_count
from crystal_bench.scoring.inputs.join import Pair

logger = logging.getLogger(__name__)

# Takes one part's attempts, and whether to check facts.
ScoreOnGpu = Callable[[list[Attempt], bool], list[SampleScore]]

ON_THE_CPU = "scored on the CPU, which is slower."
# ZeroGPU takes these 1.5 times, against the 120 s a day of a visitor who is not logged in. It also counts calls.
_SECONDS_TO_START, _SECONDS_OF_WORK = 10, 20
# With and without checking. These are cautious guesses, since no GPU was timed.
_STEPS_A_SECOND = {True: 100, False: 4_000}


def seconds_needed(attempts: list[Attempt], verify: bool) -> int:
    """A visitor's quota must cover the time that is asked for, so one example asks for little."""
    return _SECONDS_TO_START + min(_SECONDS_OF_WORK, sum(map(step_count, attempts)) // _STEPS_A_SECOND[verify])


class LentGpuScorer(Scorer):
    def __init__(self, on_gpu: ScoreOnGpu, verify: bool) -> None:
        # Outside a GPU call, ZeroGPU only pretends to have CUDA.
        super().__init__(verify=verify, device="cpu")
        self._on_gpu, self._verify = on_gpu, verify

    def _scored_chunks(self, pairs: Sequence[Pair], is_watched: bool, notes: list[str]) -> Iterator[list[SampleScore]]:
        # Arguments are pickled, and scoring needs no picture.
        pairs = [(replace(question, pictures=list), prediction) for question, prediction in pairs]
        done = 0
        for part in chunks(pairs, _SECONDS_OF_WORK * _STEPS_A_SECOND[self._verify]):
            try:
                samples = self._on_gpu(part, self._verify)
            except Exception as error:
                logger.exception("A call to the GPU gave no result.")
                rest = f"{len(pairs) - done:,} of {len(pairs):,} samples were" if pairs[1:] else "this was"
                notes.insert(0, f"{_what_happened(error)}, so {rest} {ON_THE_CPU}")
                break
            yield samples
            done += len(part)
        yield from super()._scored_chunks(pairs[done:], is_watched, notes)


def _what_happened(error: Exception) -> str:
    """`spaces` raises one type for both, and tells them apart only by the title."""
    title = getattr(error, "title", "")
    is_a_refusal = title.startswith("ZeroGPU") and title != "ZeroGPU worker error"
    return f"The GPU was refused ({title})" if is_a_refusal else "Scoring failed on the GPU"
