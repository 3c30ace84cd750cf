"""A question as the checker reads it: what it gives, and what would only be an echo of it or of its answer."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from crystal_bench.answers.gold import read_gold
from crystal_bench.answers.options import option_texts, options_in_question
from crystal_bench.scoring.verified.claims import Claim, read_claim
from crystal_bench.scoring.verified.givens import given_values
from crystal_bench.scoring.verified.layout import sentences
from crystal_bench.scoring.verified.values import Value, ValueIndex, among, index_of

ANSWER_WORDS = frozenset({"answer", "option", "choice", "correct", "select", "final", "number", "total", "result"})

_SHARE_OF_AN_ECHO = 0.8
_MOST_WORDS_BESIDE_A_RESULT = 3
_LISTED_OPTIONS = re.compile(r"\n\s*\(?A[.):] ")


@dataclass(frozen=True)
class Task:
    text: str
    claims: tuple[Claim, ...]
    numbers_by_claim: tuple[ValueIndex[Value], ...]
    given: tuple[tuple[Value, float], ...]
    """Each number in each of its forms, with the size of the number itself."""
    numbers: ValueIndex[Value]
    words: frozenset[str]
    formulas: frozenset[float]
    options: tuple[str, ...]
    option: int | None
    """The position of the right option."""
    answer: Claim | None
    """The gold answer, or the text of the option that it names."""
    result: Value | None
    """That answer as a number, if it is one."""

    @property
    def answer_is_formula(self) -> bool:
        return self.answer is not None and self.answer.computes

    def is_result(self, value: Value) -> bool:
        return self.result is not None and self.result.same(value)

    def is_restated_by(self, claim: Claim) -> bool:
        """True for a question, and for what one of the question's own statements says."""
        if claim.computes and not (claim.formulas and claim.formulas <= self.formulas):
            return False
        if claim.text.rstrip().endswith("?"):
            return all(value in self.numbers for value in claim.values)
        return any(
            part.negates == claim.negates
            and _mostly_within(claim.content, part.content)
            and all(value in numbers for value in claim.values)
            and (claim.content == part.content or not part.text.endswith("?"))
            for part, numbers in zip(self.claims, self.numbers_by_claim, strict=True)
        )

    def is_answered_by(self, claim: Claim) -> bool:
        """True for a sentence that only puts the answer in the question's words."""
        if self.answer is None or claim.computes:
            return False
        gold = self.answer.values
        has_answer = (
            any(among(one, gold) for one in claim.values) if gold else set(self.answer.content) <= set(claim.content)
        )
        words = [word for word in claim.content if len(word) > 1]
        return (
            has_answer
            and all(value in self.numbers or among(value, gold) for value in claim.values)
            and (not words or _mostly_within(words, self.words | ANSWER_WORDS | set(self.answer.content)))
        )


@lru_cache(maxsize=256)
def read_task(text: str, choices: tuple[str, ...], gold: tuple[str, ...]) -> Task:
    read = read_gold(gold, choices, text, None)[0] if gold else None
    options = option_texts(choices or options_in_question(text))
    option = min(read.wanted) if read and read.kind == "choice" and options else None
    # Options that stand in the question are guesses, and give nothing.
    stem = re.sub(r"<image\d*>", " ", _LISTED_OPTIONS.split(text)[0] if options else text)
    claims = tuple(read_claim(sentence) for _, sentence in sentences([stem]))
    by_claim = [list(given_values(claim.text)) for claim in claims]
    given = tuple(found for values in by_claim for found in values)
    answer = read_claim(read.text if option is None else options[option]) if read else None
    return Task(
        text=text,
        claims=claims,
        numbers_by_claim=tuple(index_of(value for value, _ in values) for values in by_claim),
        given=given,
        numbers=index_of(value for value, _ in given),
        words=frozenset(word for claim in claims for word in claim.content),
        formulas=frozenset(formula for claim in claims for formula in claim.formulas),
        options=tuple(options),
        option=option,
        answer=answer,
        result=_as_a_number(answer) if answer else None,
    )


def _as_a_number(answer: Claim) -> Value | None:
    if len(answer.content) > _MOST_WORDS_BESIDE_A_RESULT:
        return None
    if formulas := [sides[-1] for sides in answer.equations if sides[-1]]:
        amount = formulas[0].value() if len(formulas) == 1 else None
        return None if amount is None else Value(amount, formulas[0].text)
    return answer.values[0] if len(answer.values) == 1 else None


def _mostly_within(words: Sequence[str], others: Collection[str]) -> bool:
    return bool(words) and len(set(words).intersection(others)) >= _SHARE_OF_AN_ECHO * len(set(words))
