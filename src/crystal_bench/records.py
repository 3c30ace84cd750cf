"""The frozen types that pass between the layers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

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
ErrorKind = Literal[
    "misread fact",
    "wrong knowledge",
    "false calculation",
    "unsupported number",
    "contradiction",
    "invalid deduction",
    "missing step",
]
# Filler asserts nothing, an echo adds nothing to the question and its answer, and what is withdrawn was corrected.
# A true calculation that the reference lacks strays, as does what the reader doubts. What is unread is past its limits.
RemarkKind = Literal["filler", "repeat", "echo", "withdrawn", "stray", "unread"]
Cause = Literal["perception", "knowledge", "calculation", "logic", "skipped check"]
CheckOutcome = Literal["done", "skipped", "wrong"]
Finish = Literal["stop", "length", "refused", "failed", "missing"]
Chain = tuple[str, ...]
Table = tuple[tuple[str, ...], ...]


MAX_RESPONSE_CHARACTERS = 1_000_000
MAX_STEPS = 2_000
MAX_SENTENCES_READ = 200
MAX_CHAINS = 16
MAX_REQUIRED_CHECKS = 64

# Imported rows and built-in ones carry these at the start of `source`, so a result can say what it was measured on.
IMPORTED_SOURCE_PREFIX = "imported-"
SAMPLE_SOURCE_PREFIX = "crystal-sample-"
# The first is for a copy of the benchmark that names no sources.
CRYSTAL_SOURCES = ("crystal", "mathvision", "scienceqa", "realwordqa", "realworldqa", "mmvp", "plotqa")


@dataclass(frozen=True, slots=True)
class Parsed:
    """What a response holds. `well_formed` is true only for the one JSON object that the prompt asks for."""

    steps: list[str] = field(hash=False)
    answer: str
    status: Status
    well_formed: bool = False
    found_by: str | None = field(default=None, compare=False)
    """The rule that found the answer in the text."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether an answer is right, and the rule that decided. Gold that cannot be right gives None, by "bad_gold"."""

    correct: bool | None
    rule: str


class RequiredCheck(NamedTuple):
    """Something that a response must establish, whatever else it says."""

    name: str
    statement: str


@dataclass(frozen=True, slots=True)
class Question:
    """One question, with all that a response to it is scored against."""

    id: str
    steps: Chain = ()
    """The first reference chain. It is empty if the question has none."""
    gold: tuple[str, ...] = ()
    """The answer's aliases. It is empty if there is no gold answer."""
    question: str = ""
    choices: tuple[str, ...] = ()
    source: str | None = None
    difficulty: str | None = None
    difficulty_is_estimate: bool = False
    other_chains: tuple[Chain, ...] = ()
    answer_type: str | None = None
    """What the row says that its answer is, such as "identifier"."""
    context: str = ""
    """A passage or hint that is shown before the question."""
    groups: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The row's other columns, as text."""
    pictures: Callable[[], list[bytes]] = field(default=list, compare=False, repr=False)
    """Reads the picture files. Only who needs them calls it. Stored results have none."""
    required_checks: tuple[RequiredCheck, ...] = ()
    steps_as_written: Chain = field(default=(), compare=False, repr=False)
    """The first chain before a paragraph was cut into sentences. A stored run's fingerprint rests on it."""
    tolerance: float | None = None
    """The relative error that a number may have."""
    facts: Chain = ()
    table: Table = field(default=(), hash=False, repr=False)
    """Sentences that are true of the picture, and the data behind it. No response has to state either."""

    @property
    def has_the_papers_tolerance(self) -> bool:
        """The paper's rule is part of the benchmark's definition, so its own rows keep it."""
        return self.tolerance is None and (self.source or "").lower() in CRYSTAL_SOURCES

    @property
    def chains(self) -> tuple[Chain, ...]:
        return (self.steps, *self.other_chains) if self.steps else ()

    @property
    def text(self) -> str:
        """All that the model is given in words, apart from the options."""
        return f"{self.context}\n\n{self.question}" if self.context else self.question


@dataclass(frozen=True, slots=True)
class Usage:
    """What a response cost, as far as that is known. `latency` is in seconds."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    latency: float | None = None


@dataclass(frozen=True, slots=True)
class Prediction:
    """One response. Without an id, it belongs to the question at its position."""

    id: str | None = None
    sample: int | None = None
    """Which of the question's responses this is."""
    text: str | None = None
    """The full response, thinking included."""
    parsed: Parsed | None = None
    """Steps and an answer that came already apart. They are scored in place of the text."""
    finish: Finish = "stop"
    usage: Usage = Usage()
    place: str = field(default="", compare=False)
    """Where a person finds it in its file, such as "line 7"."""
    others: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The row's other columns, as text."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """A response that has been joined to its question, parsed and graded. Without a gold answer, it has no verdicts."""

    question: Question
    prediction: Prediction
    parsed: Parsed
    status: Status
    correct: bool | None = None
    """This verdict allows the row's tolerance."""
    exact_correct: bool | None = None
    rule: str | None = None


@dataclass(frozen=True, slots=True)
class Match:
    """A predicted step paired with a reference step, both by position."""

    predicted: int
    reference: int
    similarity: float
    in_order: bool


@dataclass(frozen=True, slots=True)
class StepCheck:
    """A checker's finding on one step.

    A predicted step is `verified` if confirmed, `rejected` if shown to be false, and `ignored` if not checked.
    A reference step is `verified` if the response establishes it, `rejected` if it is owed and not established, and
    `ignored` if it is not owed.
    """

    outcome: Literal["verified", "rejected", "ignored"]
    reason: str = ""
    kind: ErrorKind | RemarkKind | None = None
    """What is wrong with a rejected step, or what sets another one apart."""
    by: str = "rules"
    """Who made the finding."""
    stated_in: int | None = None
    """The predicted step that establishes a reference step, if the checker names it."""
    sentences: tuple["StepCheck", ...] = ()
    """The findings on a step's sentences, if it has several. Each has its sentence as `text`."""
    text: str = ""

    @property
    def asserts(self) -> bool:
        return self.kind not in ("filler", "repeat", "withdrawn")


@dataclass(frozen=True, slots=True)
class CheckResult:
    """How a response fared with one required check, and the predicted step and words that show it."""

    name: str
    outcome: CheckOutcome
    step: int | None = None
    evidence: str = ""


@dataclass(frozen=True, slots=True)
class Reading:
    """A number that a predicted step gives for a cell of the question's table."""

    cell: str
    value: str
    read: str
    is_right: bool
    step: int = 0


@dataclass(frozen=True, slots=True)
class Judging:
    """How the step judge fared with one response."""

    failed: bool
    pictures: int
    prompt_tokens: int = 0
    completion_tokens: int = 0
    agreement: float | None = None
    """The share of steps on which all votes gave one outcome. None with a single vote."""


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
    """To add a checker, write a class with this shape and pass it as `Scorer(checker=...)`."""

    @property
    def name(self) -> str:
        """All that affects its findings, for the signature."""

    def check(self, attempts: Sequence[Attempt]) -> list[list[Findings]]:
        """Return each attempt's findings against one or more of its chains. The pipeline keeps the best."""


@dataclass(frozen=True, slots=True)
class Alignment:
    """Two chains and their matches, in reference order. `similarity` has one row for each predicted step."""

    predicted: tuple[str, ...]
    reference: tuple[str, ...]
    matches: tuple[Match, ...]
    similarity: Matrix = field(compare=False, repr=False)
    predicted_checks: tuple[StepCheck, ...] = ()
    reference_checks: tuple[StepCheck, ...] = ()
    cut_steps: int = 0
    reaches_result: bool = False
    """Whether the checked steps arrive at the gold answer."""
    judging: Judging | None = None
    required: tuple[CheckResult, ...] = ()
    readings: tuple[Reading, ...] = ()
    use_of_readings: float | None = field(default=None, compare=False)
    """With a table, how far the answer rests on right readings. It is for rewards, and is not stored."""

    @property
    def is_checked(self) -> bool:
        if self.reference or (self.judging and self.judging.failed):
            return bool(self.reference_checks)
        return bool(self.predicted_checks)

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
    """One response's scores. Verdicts are None without a gold answer, and step scores without a reference chain."""

    reference: Question
    status: Status
    answer: str
    correct: bool | None
    exact_correct: bool | None
    rule: str | None
    match_f1: float | None
    precision: float | None
    recall: float | None
    lis_ratio: float | None
    ordered_f1: float | None
    count_ceiling: float | None
    verified_f1: float | None
    diagnosis: Diagnosis | None
    cut_steps: int
    alignment: Alignment
    chain: int | None = 0
    """The position of the chain that it was scored against. 0 is `reference_steps`."""
    sample: int = 0
    response: str | None = None
    """The full text, if the prediction came as text."""
    usage: Usage = Usage()
    found_by: str | None = None
    """The rule that found the answer in the text."""
    first_error: int | None = None
    """The position of the first predicted step that was shown to be false."""
    first_error_is_suspected: bool = False
    """True only in results stored under rules 3 and 4, where `first_error` could be a guess."""
    checks: dict[str, CheckOutcome] = field(default_factory=dict, hash=False)
    """Each required check's outcome. `alignment.required` has the sentences that show them."""
    cause: Cause | None = None
    """The cause of its first error, where the evidence shows one."""
    verified_precision: float | None = None

    @property
    def id(self) -> str:
        return self.reference.id
