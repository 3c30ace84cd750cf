"""A question as the checker sees it: what it gives, and what would only echo it or its answer."""

import re
from dataclasses import dataclass
from functools import lru_cache

from crystal_bench.checking.claims import Claim, read_claim
from crystal_bench.checking.givens import given_values
from crystal_bench.checking.sentences import sentences
from crystal_bench.checking.values import Value, ValueIndex, among, index_of
from crystal_bench.grading.gold import read_gold
from crystal_bench.grading.options import option_texts, options_in_question
from crystal_bench.prompt import without_picture_marks

_ANSWER_WORDS = frozenset({"answer", "option", "choice", "correct", "select", "final", "number"})
_SHARE_OF_AN_ECHO = 0.8
_MOST_WORDS_BESIDE_A_RESULT = 3
_LISTED_OPTIONS = re.compile(r"\n\s*\(?A[.):] ")


@dataclass(frozen=True)
class Task:
    text: str
    claims: tuple[Claim, ...]
    given: tuple[tuple[Value, float], ...]
    """Each number in each of its forms, with the size of the number itself."""
    numbers: ValueIndex[Value]
    words: frozenset[str]
    formulas: frozenset[float]
    answer: Claim | None
    """The gold answer, or the text of the option that it names."""
    result: Value | None
    """That answer as a number, if it is one."""

    def is_result(self, value: Value) -> bool:
        return self.result is not None and self.result.same(value)

    def is_restated_by(self, claim: Claim) -> bool:
        """True for a question, and for a sentence with the words and numbers of one of the question's statements."""
        if claim.computes and not (claim.formulas and claim.formulas <= self.formulas):
            return False
        return claim.text.rstrip().endswith("?") or any(
            _mostly_within(claim.words, part.words)
            and claim.negates == part.negates
            and all(among(value, part.values) for value in claim.values)
            and (claim.words == part.words or bool(claim.values) or not part.text.endswith("?"))
            for part in self.claims
        )

    def is_answered_by(self, claim: Claim) -> bool:
        """True for a sentence that only puts the gold answer in the question's words."""
        if self.answer is None or claim.computes:
            return False
        gold, words = self.answer.values, frozenset(word for word in claim.words if len(word) > 1)
        return (
            (any(among(one, gold) for one in claim.values) if gold else self.answer.words <= claim.words)
            and all(value in self.numbers or among(value, gold) for value in claim.values)
            and (not words or _mostly_within(words, self.words | _ANSWER_WORDS | self.answer.words))
        )


@lru_cache(maxsize=256)
def read_task(text: str, choices: tuple[str, ...], gold: tuple[str, ...]) -> Task:
    read = read_gold(gold, choices, text, None)[0] if gold else None
    options = option_texts(choices or options_in_question(text))
    # Options that stand in the question are guesses, and give nothing.
    stem = without_picture_marks(_LISTED_OPTIONS.split(text)[0] if options else text)
    claims = tuple(read_claim(sentence) for _, sentence in sentences([stem]))
    given = tuple(found for claim in claims for found in given_values(claim.text))
    is_an_option = read and read.kind == "choice" and options
    answer = read_claim((options[min(read.wanted)] if is_an_option else read.text)[:600]) if read else None
    return Task(
        text=text,
        claims=claims,
        given=given,
        numbers=index_of(value for value, _ in given),
        words=frozenset(word for claim in claims for word in claim.words),
        formulas=frozenset(formula for claim in claims for formula in claim.formulas),
        answer=answer,
        result=_as_a_number(answer) if answer else None,
    )


def _as_a_number(answer: Claim) -> Value | None:
    if len(answer.words) > _MOST_WORDS_BESIDE_A_RESULT:
        return None
    if formulas := [last for equation in answer.equations for last in equation.sides[-1:] if last]:
        amount = formulas[0].value() if len(formulas) == 1 else None
        return None if amount is None else Value(amount, formulas[0].text)
    return answer.values[0] if len(answer.values) == 1 else None


def _mostly_within(words: frozenset[str], others: frozenset[str]) -> bool:
    return bool(words) and len(words & others) >= _SHARE_OF_AN_ECHO * len(words)
