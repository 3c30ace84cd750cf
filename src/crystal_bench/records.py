"""The frozen types that pass between the layers."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]

Status = Literal[
    "ok",
    "repaired",
    "truncated",
    "refused",
    "no_answer",
    "no_steps",
    "empty",
    "too_long",
    "missing",
    "failed",
    "judge_failed",
]
Diagnosis = Literal["sound", "partial", "lucky guess", "sound but wrong", "failure"]

DIAGNOSES: tuple[Diagnosis, ...] = get_args(Diagnosis)

MAX_RESPONSE_CHARACTERS = 1_000_000
MAX_STEPS = 2_000

# Rows of the built-in sample carry this at the start of `source`, so every result can say what it was measured on.
SAMPLE_SOURCE_PREFIX = "crystal-sample-"


@dataclass(frozen=True, slots=True)
class Parsed:
    """What a response holds. `well_formed` is true only for the one JSON object that the prompt asks for."""

    steps: list[str]
    answer: str
    status: Status
    well_formed: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether an answer is right, and the rule that decided."""

    correct: bool
    rule: str


@dataclass(frozen=True, slots=True)
class Reference:
    """One question. `gold` holds the answer's aliases, and is empty when there is no gold answer."""

    id: str
    steps: tuple[str, ...]
    gold: tuple[str, ...] = ()
    question: str = ""
    choices: tuple[str, ...] = ()
    source: str | None = None
    difficulty: str | None = None


@dataclass(frozen=True, slots=True)
class Match:
    """A predicted step paired with a reference step, both by position."""

    predicted: int
    reference: int
    similarity: float
    in_order: bool


@dataclass(frozen=True, slots=True)
class StepCheck:
    """Verified F1's finding on one step. `reason` says why a rejected or ignored step earned nothing.

    `faults` counts the sentences of a predicted step that count against the chain. `concludes` marks the reference
    step in which a calculation arrives at its result.
    """

    outcome: Literal["verified", "rejected", "ignored"]
    reason: str = ""
    faults: int = 0
    concludes: bool = False


@dataclass(frozen=True, slots=True)
class Alignment:
    """Two chains and their matches, in reference order. `similarity` has one row for each predicted step."""

    predicted: tuple[str, ...]
    reference: tuple[str, ...]
    matches: tuple[Match, ...]
    similarity: Matrix = field(compare=False, repr=False)
    predicted_checks: tuple[StepCheck, ...] = ()
    reference_checks: tuple[StepCheck, ...] = ()

    @property
    def missed(self) -> list[int]:
        """Positions of the reference steps that nothing matched."""
        return sorted(set(range(len(self.reference))) - {match.reference for match in self.matches})

    @property
    def unsupported(self) -> list[int]:
        """Positions of the predicted steps that matched nothing."""
        return sorted(set(range(len(self.predicted))) - {match.predicted for match in self.matches})


@dataclass(frozen=True, slots=True)
class SampleScore:
    """One question's scores. The verdicts and the diagnosis are None without a gold answer."""

    reference: Reference
    status: Status
    answer: str
    correct: bool | None
    exact_correct: bool | None
    rule: str | None
    match_f1: float
    precision: float
    recall: float
    lis_ratio: float
    ordered_f1: float
    count_ceiling: float
    verified_f1: float | None
    diagnosis: Diagnosis | None
    cut_steps: int
    alignment: Alignment

    @property
    def id(self) -> str:
        return self.reference.id


@dataclass(frozen=True, slots=True)
class Report:
    """Every sample's scores, and their summary as plain JSON values."""

    samples: list[SampleScore] = field(repr=False)
    summary: dict[str, Any]
