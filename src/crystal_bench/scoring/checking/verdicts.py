"""Give each sentence its verdict. Arithmetic decides its equations, and the reader its words."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from crystal_bench.records import MAX_SENTENCES_READ, StepCheck
from crystal_bench.scoring.checking.calculations import calculations_of
from crystal_bench.scoring.checking.case import Case
from crystal_bench.scoring.checking.claims import Claim, read_claim
from crystal_bench.scoring.checking.readings import BY_TABLE, value_read
from crystal_bench.scoring.checking.reference import TASK_WORDS
from crystal_bench.scoring.checking.sentences import Sentence
from crystal_bench.scoring.checking.values import Value, among
from crystal_bench.scoring.encoding.reader import Inference, SentencePair
from crystal_bench.scoring.matching import PAPER_THRESHOLD
from crystal_bench.scoring.text.assertions import is_a_plan

Read = Callable[[Iterable[SentencePair]], Mapping[SentencePair, Inference]]

BY_READER = "reader"
# These were chosen for the default reader, on real chains about photographs and on model-written ones.
ENTAILED = 0.7
CONTRADICTED = 0.93
# The reader doubts many a true sentence with a number in it. Unless one step shows the conflict, it must be this sure.
_CONTRADICTED_NUMBER = 0.99
_CONTRADICTED_BY_A_STEP = 0.8
_ALIKE = 0.45
# Of a long derivation, little is worth the reader's time but what is this near to a reference step.
_NEAR_IN_A_DERIVATION = 0.6

# A mean divides by a count, and a percentage by 100.
_COUNTS = frozenset({*range(1, 13), 100, 1_000})
_SCALES = re.compile(r"[*/×÷·]|frac|times|div")

_NO_OPINION, _A_COPY = Inference(0, 0), Inference(1, 0)
_FINDS_A_CONFLICT = "the reader finds that it conflicts with"
_LONGEST_QUOTE = 200
# A few words before the first comma, a closing ", right?", a remark in brackets, or a mark such as ✓.
_FRAME = re.compile(
    r"^(?:[A-Za-z'-]++ ){1,3}[A-Za-z'-]++, |, (?:[A-Za-z'-]++ ?){1,3}\?$"
    r"| ?\([^()\d]{2,40}\)| ?(?:\\[a-z]++|[^\0-\u2500]++)$"
)
_ARGUES = re.compile(r"\b(?:so|thus|therefore|because|since|if|should|must|means?|implies|always|usually)\b", re.I)


@dataclass
class _Inquiry:
    """What the reader has made of one sentence so far."""

    case: Case
    sentence: Sentence
    claim: Claim
    """The sentence, or on a second reading its core."""
    answer: Inference | None = _NO_OPINION
    """None for a sentence that lies past the reader's limits."""

    @property
    def agrees(self) -> bool:
        return self.answer is not None and self.answer.entailment > ENTAILED

    @property
    def objects(self) -> bool:
        return self.answer is not None and self.answer.contradiction > CONTRADICTED

    @property
    def pair(self) -> SentencePair:
        reference = self.case.reference
        return self.case.premise(reference.facts, self.sentence.claim), self.claim.for_the_reader(reference.values)


def give_verdicts(cases: Sequence[Case], read: Read | None) -> None:
    """Without a reader, only arithmetic and word-for-word copies decide."""
    inquiries = [inquiry for case in cases for inquiry in _first_look(case)]
    if read:
        to_read = [one for one in inquiries if one.answer is _NO_OPINION]
        _read(to_read, read)
        # The reader loses its way over "To the right, ..." or "... (unverified)", so it then gets the core alone.
        unsettled = [one for one in to_read if one.answer and not (one.agrees or one.objects)]
        framed = [one for one in unsettled if _FRAME.search(one.claim.plain)]
        for inquiry in framed:
            inquiry.claim = read_claim(_FRAME.sub("", inquiry.claim.plain))
        _read(framed, read)
        _find_the_conflicting_steps([one for one in to_read if _is_suspect(one)], read)
    for inquiry in inquiries:
        check, claim = _verdict(inquiry), inquiry.sentence.claim
        is_an_echo = not (claim.computes or inquiry.case.reference.question_and_answer.lacks_a_part_of(claim))
        inquiry.sentence.check = replace(check, kind="echo") if is_an_echo and not check.kind else check


def _first_look(case: Case) -> list[_Inquiry]:
    """Decide what needs no reader, and return the other sentences."""
    inquiries: list[_Inquiry] = []
    copies = {fact.plain for fact in case.reference.facts}
    texts: set[str] = set()
    for sentence in case.sentences:
        claim = sentence.claim
        if claim.fault:
            sentence.check = StepCheck("rejected", claim.fault, kind="false calculation")
            continue
        if sentence.check.by == BY_TABLE:
            continue
        texts.add(claim.plain)
        answer = _A_COPY if claim.plain in copies else None if len(texts) > MAX_SENTENCES_READ else _NO_OPINION
        inquiries.append(_Inquiry(case, sentence, claim, answer))
    return inquiries


def _read(inquiries: Sequence[_Inquiry], read: Read) -> None:
    pairs = [(one, one.pair) for one in inquiries if _is_worth_reading(one)]
    answers = read(pair for _, pair in pairs)
    for inquiry, pair in pairs:
        inquiry.answer = answers.get(pair)


def _is_worth_reading(inquiry: _Inquiry) -> bool:
    case = inquiry.case
    if inquiry.claim.has_formula or not _has_content(inquiry.claim) or not case.reference.facts:
        return False
    return not case.reference.is_a_derivation or case.nearness(inquiry.sentence.claim) > _NEAR_IN_A_DERIVATION


def _has_content(claim: Claim) -> bool:
    return bool(claim.words - TASK_WORDS or (claim.values and not claim.computes))


def _is_suspect(inquiry: _Inquiry) -> bool:
    """The reader also objects to what is merely unrelated, and to the numbers of another route."""
    case, claim = inquiry.case, inquiry.sentence.claim
    if not inquiry.objects or claim.computes or claim.is_hypothetical:
        return False
    unknown = _unknown_values(case, claim)
    is_worked_out = bool(unknown) and all(among(value, case.results) for value in unknown)
    return not is_worked_out and case.nearness(claim) > PAPER_THRESHOLD


def _find_the_conflicting_steps(inquiries: Sequence[_Inquiry], read: Read) -> None:
    """The nearest step is quoted only if it and the sentence contradict each other, whichever is read first."""
    asked = []
    for inquiry in inquiries:
        case, claim = inquiry.case, inquiry.sentence.claim
        steps = [step.claim for step in case.reference.steps]
        alike = [position for position, step in enumerate(steps) if _likeness(case, claim, step) > _ALIKE]
        if alike and not any(_repeats_the_numbers(claim, steps[position]) for position in alike):
            nearest = max((_likeness(case, claim, steps[position]), position) for position in alike)[1]
            if case.reference.steps[nearest].is_a_reading or not case.reference.is_a_derivation:
                asked.append((inquiry.sentence, nearest, (steps[nearest].for_the_reader(), inquiry.pair[1])))
    answers = read(way for _, _, pair in asked for way in (pair, pair[::-1]))
    for sentence, position, pair in asked:
        if all(answers.get(way, _NO_OPINION).contradiction > _CONTRADICTED_BY_A_STEP for way in (pair, pair[::-1])):
            sentence.contradicts = position


def _repeats_the_numbers(claim: Claim, step: Claim) -> bool:
    """Such a sentence is about this step, though the reader finds it to contradict a look-alike one."""
    return (
        len(step.values) > 1 and all(among(value, claim.values) for value in step.values) and claim.words != step.words
    )


def _likeness(case: Case, claim: Claim, step: Claim) -> float:
    """The encoder hardly tells the bar for Opera from the bar for Circus, so shared words count too."""
    return case.cosine(claim, step) + len((claim.words & step.words) - TASK_WORDS) / max(1, len(claim.words))


def _is_false(inquiry: _Inquiry) -> bool:
    if inquiry.sentence.contradicts is not None:
        return True
    needs_a_step = inquiry.case.reference.is_a_derivation or inquiry.sentence.is_a_cell
    if inquiry.answer is None or needs_a_step or not _is_suspect(inquiry):
        return False
    return inquiry.answer.contradiction > _CONTRADICTED_NUMBER or not re.search(r"\d", inquiry.claim.plain)


def _unknown_values(case: Case, claim: Claim) -> list[Value]:
    """The reader is poor at numbers, apart from a half, one and two."""
    years = claim.words.difference(*(fact.words for fact in case.reference.facts), case.reference.question.words)
    amounts = [one for one in claim.stated_values if one.amount not in (0.5, 1, 2)]
    amounts += [Value(int(year), year) for year in sorted(years) if year.isdecimal()]
    return [one for one in amounts if not among(one, case.reference.values)]


def _verdict(inquiry: _Inquiry) -> StepCheck:
    claim = inquiry.sentence.claim
    if inquiry.answer is None:
        reason = f"it is too long for the reader, or comes after the {MAX_SENTENCES_READ} sentences that are read"
        return StepCheck("ignored", reason, kind="unread")
    if _is_false(inquiry):
        return _conflict(inquiry)
    if any(equation.truth == "true" for equation in claim.equations):
        return _calculation(inquiry)
    if any(claim.plain == fact.plain for fact in inquiry.case.reference.facts):
        return StepCheck(
            "verified", "the reference says the same", by="rules" if inquiry.case.reference.steps else BY_READER
        )
    if inquiry.agrees and (unknown := _unknown_values(inquiry.case, claim)):
        return StepCheck("ignored", f"the reference does not have {unknown[0].text}")
    if inquiry.agrees:
        return StepCheck("verified", f"the reader finds {_what_was_read(inquiry)} in the reference", by=BY_READER)
    if claim.has_formula:
        return StepCheck("ignored", "its formula could not be tested")
    if is_a_plan(claim.plain) or claim.plain.endswith((":", "?")) or not _has_content(claim):
        return StepCheck("ignored", "it asserts nothing that could be checked", kind="filler")
    if inquiry.objects:
        return StepCheck("ignored", "the reader doubts it, but that is not enough to call it false", kind="stray")
    if not inquiry.case.reference.facts:
        has_a_table = inquiry.case.table_amounts is not None
        return StepCheck(
            "ignored", "the table does not settle it" if has_a_table else "there is nothing to check it by"
        )
    return StepCheck("ignored", "nothing in the reference was found to settle it")


def _what_was_read(inquiry: _Inquiry) -> str:
    return "it" if inquiry.claim is inquiry.sentence.claim else f'"{inquiry.claim.plain}"'


def _conflict(inquiry: _Inquiry) -> StepCheck:
    if (position := inquiry.sentence.contradicts) is None:
        return StepCheck(
            "rejected", f"{_FINDS_A_CONFLICT} the reference as a whole", kind="contradiction", by=BY_READER
        )
    step = inquiry.case.reference.steps[position]
    quote = step.claim.text if len(step.claim.text) <= _LONGEST_QUOTE else f"{step.claim.text[:_LONGEST_QUOTE]}…"
    # Only a fact that had to be seen shows a misreading. Any other conflict may have any cause.
    was_seen = step.is_an_observation and not any(_ARGUES.search(one.plain) for one in (step.claim, inquiry.claim))
    reason = f'{_FINDS_A_CONFLICT} reference step {position + 1}, "{quote}"'
    return StepCheck("rejected", reason, kind="misread fact" if was_seen else "contradiction", by=BY_READER)


def _calculation(inquiry: _Inquiry) -> StepCheck:
    """True arithmetic is confirmed where the reference has the same calculation, or at least each of its numbers."""
    sentence, reference = inquiry.sentence, inquiry.case.reference
    theirs = [calculation for step in reference.steps for calculation in step.calculations]
    known = [*reference.values, *(Value(calculation.result) for calculation in theirs)]
    true = [equation for equation in sentence.claim.equations if equation.truth == "true"]
    if not reference.steps:
        return _calculation_without_a_reference(inquiry.case, sentence)
    for equation in true:
        is_on_the_route = any(
            one.is_last and one.follows(other) for one, other in product(calculations_of(equation), theirs)
        )
        numbers = [number for side in equation.sides if side for number in side.numbers]
        if not is_on_the_route and not all(among(number, known) for number in numbers):
            if any(
                one.is_right and one.read != one.value for other in inquiry.case.sentences for one in other.readings
            ):
                # The reference has the exact values, and the response may work on from its rough readings.
                return _calculation_without_a_reference(inquiry.case, sentence)
            return StepCheck("ignored", "its arithmetic is true, but the reference does not go that way", kind="stray")
    if inquiry.objects:
        return StepCheck("ignored", "its arithmetic is true, but the reader doubts the words beside it", kind="stray")
    ours = [calculation for equation in true for calculation in calculations_of(equation)]
    sentence.calculates = frozenset(
        position
        for position, step in enumerate(reference.steps)
        if any(other.is_last and one.follows(other) for one, other in product(ours, step.calculations))
    )
    return StepCheck("verified", "its arithmetic is true, and its numbers are the reference's")


def _calculation_without_a_reference(case: Case, sentence: Sentence) -> StepCheck:
    """Where there is a table or facts, each operand must come from them, the question, or an earlier result."""
    if case.table_amounts is None and not case.reference.facts:
        return StepCheck("verified", "its arithmetic is true")
    known: list[Value] = list(case.reference.values)
    misread: list[Value] = []
    for other in case.sentences:
        for reading in other.readings:
            (known if reading.is_right else misread).extend(value_read(reading))
        if other is sentence:
            break
        known += other.claim.stated_values * (other.is_confirmed and other.claim.computes)
    counts = _COUNTS if _SCALES.search(sentence.claim.plain) else ()
    for equation in sentence.claim.equations:
        first = next((side for side in equation.sides if side and side.computes), None)
        for number in first.numbers if first else ():
            if among(number, known):
                continue
            # A misread value is often another row's.
            if any(abs(number.amount) == abs(one.amount) for one in misread):
                return StepCheck("ignored", f"its arithmetic is true, but {number.text} was misread")
            if not (number.amount in counts or number.amount in (case.table_amounts or ())):
                return StepCheck("ignored", f"its arithmetic is true, but nothing confirms {number.text}")
        known += [number for side in equation.sides if side for number in side.numbers]
    return StepCheck("verified", "its arithmetic is true, and so are the numbers that it starts from")
