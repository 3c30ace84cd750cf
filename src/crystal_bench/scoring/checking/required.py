"""Ask the reader whether a response makes each check that the reference requires."""

import re
from collections.abc import Sequence
from itertools import islice

from crystal_bench.records import CheckResult
from crystal_bench.scoring.checking.case import Case
from crystal_bench.scoring.checking.claims import Claim, as_a_sentence
from crystal_bench.scoring.checking.sentences import Sentence
from crystal_bench.scoring.checking.verdicts import CONTRADICTED, Read
from crystal_bench.scoring.encoding.reader import Inference

_DONE = 0.5
_AS_NEAR = 0.2
_PRONOUN = re.compile(r"(?:it|its|they|their|this|that|these|both)\b", re.IGNORECASE)


def required_checks(cases: Sequence[Case], read: Read) -> list[tuple[CheckResult, ...]]:
    """The standing sentences are read together, so that "it" has something to refer to."""
    asked = [
        (case, check.name, claim) for case in cases for check, claim in zip(case.required, case.statements, strict=True)
    ]
    pairs = [(case.premise(_evidence(case, claim), claim), as_a_sentence(claim.plain)) for case, _, claim in asked]
    answers = read(pair for pair in pairs if pair[0])
    results = (_result(*check, answers.get(pair)) for check, pair in zip(asked, pairs, strict=True))
    return [tuple(islice(results, len(case.required))) for case in cases]


def _standing(case: Case) -> list[Sentence]:
    return [sentence for sentence in case.sentences if sentence.check.kind not in ("withdrawn", "unread")]


def _evidence(case: Case, statement: Claim) -> list[Claim]:
    """The reader takes "the vendor matches" for a match of anything, so what is about another check is left out."""

    def is_about_another(claim: Claim) -> bool:
        return max(case.cosine(claim, other) for other in case.statements) > case.cosine(claim, statement) + _AS_NEAR

    standing = _standing(case)
    own = {position for position, sentence in enumerate(standing) if not is_about_another(sentence.claim)}
    referents = {position - 1 for position in own if _PRONOUN.match(standing[position].claim.plain)}
    rows = {standing[position].step for position in own if standing[position].is_a_cell}
    return [one.claim for position, one in enumerate(standing) if position in own | referents or one.step in rows]


def _result(case: Case, name: str, statement: Claim, answer: Inference | None) -> CheckResult:
    if answer is None:
        return CheckResult(name, "skipped")
    nearest = max(_standing(case), key=lambda sentence: case.cosine(sentence.claim, statement))
    is_in_a_false_step = any(one.is_false and one.step == nearest.step for one in case.sentences)
    if answer.entailment > _DONE:
        return CheckResult(name, "wrong" if is_in_a_false_step else "done", nearest.step, nearest.claim.text)
    may_be_wrong = is_in_a_false_step or not (nearest.is_confirmed or nearest.claim.is_hypothetical)
    if answer.contradiction > CONTRADICTED and may_be_wrong:
        return CheckResult(name, "wrong", nearest.step, nearest.claim.text)
    return CheckResult(name, "skipped")
