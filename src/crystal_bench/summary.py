"""The shape of `Report.summary`: plain JSON values, so it prints, stores and passes through `evaluate` as it is."""

from typing import NotRequired, TypedDict


class Means(TypedDict):
    """The scores of a set of samples. `scoring/metrics.py` defines each metric. One that no sample has is None."""

    samples: int
    """Responses scored, missing ones included."""
    samples_with_reference: int
    """Those whose question has a reference chain. The step metrics cover only these."""
    accuracy: float | None
    exact_accuracy: float | None
    match_f1: float | None
    precision: float | None
    recall: float | None
    lis_ratio: float | None
    ordered_f1: float | None
    count_ceiling: float | None
    verified_f1: NotRequired[float]
    verified_precision: NotRequired[float]
    """These two are present when steps were checked."""
    checks_done: NotRequired[float]
    """The share of all required checks that are done. Present when there are any, and steps were checked."""
    pass_at_k: NotRequired[float]
    majority_accuracy: NotRequired[float]
    """These two are present when each question has several samples."""
    steps: float
    """The mean number of predicted steps, over the responses that were given."""


class Errors(TypedDict):
    """Where checked chains go wrong. Counts are of samples."""

    kinds: dict[str, int]
    """Samples with a step of each kind. One sample may have several."""
    shown: int
    """Samples with a step that was shown to be false."""
    suspected: int
    """Samples whose first error is a guess. Only results that were stored under rules 3 and 4 have any."""
    position: dict[str, int]
    """In which third of its chain the first error comes."""
    mean_position: float | None
    """The mean share of a chain's steps that come before its first shown error."""
    steps_unchecked: float
    """The share of predicted steps that are neither confirmed nor shown to be false."""


class JudgeTotals(TypedDict):
    responses: int
    failed: int
    prompt_tokens: int
    completion_tokens: int
    agreement: float | None
    """The share of steps on which all votes gave one outcome, averaged over responses. None with a single vote."""


class Summary(Means):
    questions: int
    samples_with_tolerance: int
    """Those for which `accuracy` can differ from `exact_accuracy`."""
    samples_per_question: int
    """The k of `pass_at_k`."""
    reference_steps: float | None
    """The mean length of the chains that were scored against."""
    cut_steps: int
    """Steps that were cut at the encoder's length limit."""
    intervals: dict[str, list[float]]
    """Each metric's 95% interval over questions, as [low, high]."""
    by_source: dict[str, Means]
    by_difficulty: dict[str, Means]
    estimated_difficulties: int
    """Samples whose difficulty is the paper's formula's estimate, and not a label from the data."""
    by_column: NotRequired[dict[str, dict[str, Means]]]
    """A breakdown for each column that `by` named."""
    diagnoses: dict[str, int]
    without_steps: int
    """Responses that have no steps. They get no diagnosis."""
    errors: NotRequired[Errors]
    """Present when steps were checked."""
    causes: NotRequired[dict[str, int]]
    """Samples by the cause of their first error. Present when steps were checked."""
    checks: NotRequired[dict[str, dict[str, int]]]
    """For each required check, the samples in which it is done, skipped and wrong."""
    step_judge: NotRequired[JudgeTotals]
    """Present when a step judge was used."""
    statuses: dict[str, int]
    tokens: NotRequired[dict[str, int]]
    """`prompt_tokens` and `completion_tokens` in all, if the responses came with counts."""
    model: NotRequired[str]
    partial: NotRequired[bool]
    """From a run folder: the model that was asked, and whether only some questions were."""
    without_pictures: NotRequired[bool]
    """Present for a run that was asked with the text alone."""
    notes: list[str]
    """What a reader must know before quoting a score."""
    signature: str
    """All that affects a score. Scores compare only when their signatures are equal."""
