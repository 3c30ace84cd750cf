"""What a step checker is. To add one, write a class with this shape and pass it as `Scorer(checker=...)`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from crystal_bench.records import Attempt, CheckResult, Judging, Reading, StepCheck


@dataclass(frozen=True, slots=True)
class Findings:
    """A checker's findings on one response, against one of its question's chains."""

    chain: int
    predicted: tuple[StepCheck, ...]
    """One for each predicted step."""
    reference: tuple[StepCheck, ...]
    """One for each step of the chain."""
    judging: Judging | None = None
    required: tuple[CheckResult, ...] = ()
    """One for each of the question's required checks."""
    reaches_result: bool = False
    """Whether the steps arrive at the gold answer, whatever answer the response then gives."""
    readings: tuple[Reading, ...] = ()
    use_of_readings: float | None = None


class StepChecker(Protocol):
    @property
    def name(self) -> str:
        """All that affects its findings, for the signature."""

    def check(self, attempts: Sequence[Attempt]) -> list[list[Findings]]:
        """Return each attempt's findings against one or more of its chains. The pipeline keeps the best."""
