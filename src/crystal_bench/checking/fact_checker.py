"""The stages in their order, for one response and then for a batch."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from crystal_bench.checking.asides import ONLY_ANSWERS, asides
from crystal_bench.checking.asking import Asking, Vectors, together
from crystal_bench.checking.claims import Claim, read_claim
from crystal_bench.checking.coverage import by_numbers, is_a_guess, reference_checks, with_the_ending
from crystal_bench.checking.interface import Findings
from crystal_bench.checking.reading import is_readable, read_facts, read_paraphrases, read_sentences
from crystal_bench.checking.reference import Reference, read_reference
from crystal_bench.checking.required import read_required
from crystal_bench.checking.rules import WEIGHS_AN_OPTION
from crystal_bench.checking.sentences import sentences
from crystal_bench.checking.steps import agreeing, filler, sentence_checks, step_checks
from crystal_bench.checking.suspicion import suspect
from crystal_bench.checking.tracing import trace
from crystal_bench.encoding import Embedder
from crystal_bench.encoding.reader import DEFAULT_READER, Reader
from crystal_bench.records import Attempt


@dataclass(frozen=True)
class _Case:
    """One response against one of its question's chains. Positions are those of the response's sentences."""

    attempt: Attempt
    chain: int
    reference: Reference
    claims: tuple[Claim, ...]
    steps: tuple[int, ...]
    """The step that each sentence is part of."""
    asides: Mapping[int, str]

    @property
    def to_embed(self) -> list[Claim]:
        """The sentences that the reader may be asked about, and what they are held against."""
        statements = {fact.claim.statement for fact in self.reference.facts}
        required = [read_claim(statement) for _, statement in self.attempt.question.required_checks]
        own = [one for one in self.live.values() if required or is_readable(one) or one.statement in statements]
        return [*own, *self.reference.claims, *required] if own else []

    @property
    def about_options(self) -> set[int]:
        """Where both chains go through the options, "it is not" said of one seems to deny what is said of another."""
        if sum(bool(WEIGHS_AN_OPTION.search(step)) for step in self.attempt.question.chains[self.chain]) < 2:
            return set()
        weighing = [bool(WEIGHS_AN_OPTION.search(step)) for step in self.attempt.parsed.steps]
        return {position for position, step in enumerate(self.steps) if weighing[step]}

    @property
    def live(self) -> dict[int, Claim]:
        return {position: claim for position, claim in enumerate(self.claims) if position not in self.asides}


def _prepare(attempt: Attempt, number: int) -> _Case:
    """The stages that need no model."""
    question, found = attempt.question, list(sentences(attempt.parsed.steps))
    claims = tuple(read_claim(text) for _, text in found)
    reference = read_reference(question.chains[number], question.text, question.choices, question.gold)
    return _Case(attempt, number, reference, claims, tuple(step for step, _ in found), asides(claims, reference))


def _check(case: _Case, vectors: Vectors) -> Asking[Findings]:
    reference, live = case.reference, case.live
    ends_wrong = bool(case.attempt.parsed.answer) and case.attempt.graded.exact_correct is False

    readings = yield from read_sentences(live, case.about_options, reference, vectors)
    agrees, false = agreeing(live, readings, reference), {at for at, reading in readings.items() if reading.against}

    standing = {at: claim for at, claim in enumerate(case.claims) if case.asides.get(at, ONLY_ANSWERS) == ONLY_ANSWERS}
    traced = trace(standing, agrees, false, reference)

    checks = sentence_checks(live, readings, agrees, traced, reference)
    by_sentence = [checks.get(position) or filler(case.asides[position]) for position in range(len(case.claims))]
    predicted = step_checks(by_sentence, case.steps, len(case.attempt.parsed.steps))

    true = {at: claim for at, claim in standing.items() if at not in false and not claim.fault}
    credits = by_numbers(true, agrees, traced, reference)
    kinds = ("observation", "argument", "conclusion") if ends_wrong else ("observation", "argument")
    unmet = [fact for fact in reference.facts if fact.kind in kinds and fact not in credits]
    borne_out = {at: claim for at, claim in true.items() if at in agrees}
    credits |= yield from read_facts(unmet, borne_out, reference, vectors)
    earning = {credit.position for credit in credits.values()}
    idle = {at: claim for at, claim in borne_out.items() if at not in earning and not claim.computes}
    credits |= yield from read_paraphrases([fact for fact in unmet if fact not in credits], idle, reference, vectors)
    credits = with_the_ending(credits, true, reference)

    guesses = traced.dead_ends + sum(is_a_guess(live[at], reference) for at in live.keys() - agrees)
    owed = reference_checks(credits, guesses, case.steps, traced, reference, ends_wrong)
    departure = suspect(predicted, case.steps, live, traced, credits, reference)

    wanted = case.attempt.question.required_checks
    required = yield from read_required(wanted, live, case.steps, checks, reference, vectors)
    return Findings(case.chain, predicted, owed, departure, required=required)


class FactChecker:
    """The built-in step checker. With `store`, what its models computed goes to the disk cache.

    A judge overrules the reader, so `for_a_judge` leaves the reader out unless one is named.
    """

    def __init__(
        self,
        embedder: Embedder,
        verifier: str | os.PathLike[str] | None,
        device: str | None,
        store: bool = True,
        for_a_judge: bool = False,
    ) -> None:
        self._embedder, self._store = embedder, store
        self._reader = None if for_a_judge and not verifier else Reader(verifier or DEFAULT_READER, device, store)

    @property
    def name(self) -> str:
        return str(self._reader.model) if self._reader else "arithmetic"

    def load_models(self) -> None:
        """Load them now, and not when the first text misses the cache."""
        self._embedder.load()
        if self._reader:
            self._reader.load()

    def check(self, attempts: Sequence[Attempt]) -> list[list[Findings]]:
        cases = [_prepare(attempt, number) for attempt in attempts for number in range(len(attempt.question.chains))]
        texts = (claim.plain for case in cases for claim in case.to_embed)
        vectors = self._embedder.embed(texts, worth_storing=None if self._store else ())
        findings = iter(together([_check(case, vectors) for case in cases], self._reader))
        return [list(islice(findings, len(attempt.question.chains))) for attempt in attempts]
