"""The passes in their order, and the findings that follow from the sentences' records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from crystal_bench.records import Attempt, CheckResult, Findings, StepCheck
from crystal_bench.scoring.checking.case import Case
from crystal_bench.scoring.checking.chart import read_chart
from crystal_bench.scoring.checking.credit import established, reaches_result, set_aside
from crystal_bench.scoring.checking.readings import look_up, standing_readings, use_of_readings
from crystal_bench.scoring.checking.reference import read_reference
from crystal_bench.scoring.checking.required import required_checks
from crystal_bench.scoring.checking.sentences import Sentence, cut_into_sentences
from crystal_bench.scoring.checking.verdicts import give_verdicts
from crystal_bench.scoring.encoding import Embedder
from crystal_bench.scoring.encoding.reader import Reader

# From this cosine on, a required check and a reference step are one sentence in two wordings.
_SAME_SENTENCE = 0.8
_FROM_WORST = ("rejected", "ignored", "verified")


class FactChecker:
    """The built-in step checker. Without a reader it checks arithmetic. With `store`, vectors go to the disk cache."""

    needs_a_chain = False

    def __init__(self, embedder: Embedder, reader: Reader | None, store: bool = True) -> None:
        self._embedder, self._reader, self._store = embedder, reader, store

    @property
    def name(self) -> str:
        return str(self._reader.model) if self._reader else "arithmetic"

    def check(self, attempts: Sequence[Attempt]) -> list[list[Findings]]:
        chains = [(attempt, chain) for attempt in attempts for chain in range(_cases_of(attempt))]
        cases = self._cases(chains)
        for (attempt, _), case in zip(chains, cases, strict=True):
            if attempt.question.table:
                look_up(case.sentences, attempt.question)
        give_verdicts(cases, self._reader.read if self._reader else None)
        for case in cases:
            set_aside(case)
        required = required_checks(cases, self._reader.read) if self._reader else [()] * len(cases)
        findings = (
            Findings(
                chain,
                _on_steps(case, len(attempt.parsed.steps)),
                _on_reference(case, checks),
                required=checks,
                reaches_result=reaches_result(case),
                readings=standing_readings(case.sentences),
                use_of_readings=use_of_readings(case.sentences, attempt) if attempt.question.table else None,
            )
            for (attempt, chain), case, checks in zip(chains, cases, required, strict=True)
        )
        return [list(islice(findings, _cases_of(attempt))) for attempt in attempts]

    def _cases(self, chains: Sequence[tuple[Attempt, int]]) -> list[Case]:
        cases = [
            Case(
                list(cut_into_sentences(attempt.parsed.steps)),
                read_reference(attempt.question, chain),
                attempt.question.required_checks,
                read_chart(attempt.question.table).amounts if attempt.question.table else None,
            )
            for attempt, chain in chains
        ]
        texts = (claim.plain for case in cases for claim in case.claims)
        vectors = self._embedder.embed(texts, worth_storing=None if self._store else ())
        return [replace(case, vectors=vectors) for case in cases]


def _cases_of(attempt: Attempt) -> int:
    return max(1, len(attempt.question.chains))


def _on_steps(case: Case, length: int) -> tuple[StepCheck, ...]:
    by_step = defaultdict(list)
    for sentence in case.sentences:
        by_step[sentence.step].append(sentence)
    return tuple(_on_a_step(by_step[step]) for step in range(length))


def _on_a_step(sentences: Sequence[Sentence]) -> StepCheck:
    """A step is false if one of its sentences is, and confirmed if all that assert something are."""
    if len(sentences) < 2:
        return sentences[0].check if sentences else StepCheck("ignored", "it asserts nothing", kind="filler")
    records = tuple(replace(sentence.check, text=sentence.claim.text) for sentence in sentences)
    asserting = [record for record in records if record.asserts] or list(records)
    worst = min(asserting, key=lambda record: (_FROM_WORST.index(record.outcome), record.kind == "echo"))
    if worst.outcome == "ignored" and any(record.outcome == "verified" for record in records):
        worst = replace(worst, reason=f"only a part is confirmed; for the rest, {worst.reason}")
    return replace(worst, text="", sentences=records)


def _on_reference(case: Case, required: Sequence[CheckResult]) -> tuple[StepCheck, ...]:
    stated_in = {position: sentence.step for position, sentence in established(case).items()}
    reasons = {position: f"by step {step + 1}" for position, step in stated_in.items()}
    disputed = {one.contradicts: one.step for one in reversed(case.sentences) if one.contradicts is not None}
    reasons |= {position: f"step {step + 1} conflicts with it" for position, step in disputed.items()}
    # Where a required check is a step of the reference, the two share one verdict.
    for result, statement in zip(required, case.statements, strict=False):
        cosines = [case.cosine(statement, step.claim) for step in case.reference.steps]
        if max(cosines) >= _SAME_SENTENCE:
            position = cosines.index(max(cosines))
            reasons[position] = f"the required check {result.name} is {result.outcome}"
            stated_in.pop(position, None)
            if result.outcome == "done" and result.step is not None:
                stated_in[position] = result.step
    owed = set(case.reference.owed)

    def finding(position: int) -> StepCheck:
        if position not in owed:
            return StepCheck("ignored", "it is only procedure, or only the answer")
        if position in stated_in:
            return StepCheck("verified", reasons[position], stated_in=stated_in[position])
        return StepCheck("rejected", reasons.get(position, "no confirmed step states it"), kind="missing step")

    return tuple(map(finding, range(len(case.reference.steps))))
