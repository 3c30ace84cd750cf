"""Read each sentence into a claim, with its words, its numbers and its arithmetic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from crystal_bench.scoring.checking.arithmetic import Equation, decide
from crystal_bench.scoring.checking.equations import Sides, find_equations, is_work
from crystal_bench.scoring.checking.expressions import Expression
from crystal_bench.scoring.checking.values import Value
from crystal_bench.scoring.text.quantities import Quantity, find_quantities
from crystal_bench.scoring.text.spelling import plain
from crystal_bench.scoring.text.vocabulary import NEGATIONS
from crystal_bench.scoring.text.words import terms

_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        "is are was were be been has have had do does did of in on at to for by with from as and so that this these it "
        "its there then thus therefore hence we i he she they his her their which will would also them those next now "
        "finally x plus minus time divided multiplied equal get give make",
    )
)
# The digits of x^2, a_1 and H2O are part of a name.
_SCRIPT = re.compile(r"(?<![\d)])(?<![ck ]m)(?<!mm)(?<!ft)\^ ?(?:\{[^{}]*\}|\d)|_(?:\{[^{}]*\}|\d)")
_START_OF_A_NAME = re.compile(r"(?<![\\a-zA-Z])[a-wyzA-Z]{1,2}$")
_ONE_AS_A_PRONOUN = re.compile(r"\b(?:the|this|that|each|which|no|any|other|\w+est) (?:\w+ )?$", re.IGNORECASE)
_LATEX = re.compile(r"\\[a-zA-Z]++.|\^\{-|_\{")
_YEAR = re.compile(r"(?:19|20)\d\d")
_OTHER_READINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<![\d.,])([1-9]\d{0,2})\.(\d{3})(?![\d.,])", r"\1,\2"),  # €1.200
        (r"(?<![\d.,])(\d++),(\d\d?)(?!\d|[.,]\d)", r"\1.\2"),  # 2,5
        (r"(?:^|(?<=[-+=:] ))\(([$€£]?[\d,.]++)\)", r"(-\1)"),  # an accountant's (5,000)
        (r"/ ?(\d++ ?(?:π|\\pi))", r"/ (\1)"),  # 170 / 2π
        (rf"\b({_YEAR.pattern})-({_YEAR.pattern})\b", r"\2 - \1"),  # 2019-2021 = 2 years
        (rf"\b({_YEAR.pattern})-({_YEAR.pattern})\b", r"\2 - \1 + 1"),  # or 3, with both ends
    )
]


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    text: str
    plain: str
    """Without Markdown or LaTeX decoration."""
    statement: str
    """What the reader is given: the plain text, with each calculation replaced by its result."""
    words: frozenset[str]
    """The words that carry meaning, in the singular. A year that labels another number is one of them."""
    values: tuple[Value, ...]
    equations: tuple[Equation, ...]
    computes: bool
    """Whether it holds a calculation or a formula. "AB = 5" and "3/4" only state a value."""

    @property
    def negates(self) -> bool:
        return not self.words.isdisjoint(NEGATIONS)

    @property
    def is_hypothetical(self) -> bool:
        """True for "if one were flipped, it would turn" and "I did not check whether it fits", which state no fact."""
        return bool(re.search(r"(?i)^if\b.*\bwould\b|\bwhether\b", self.plain))

    @property
    def stated_values(self) -> list[Value]:
        """The numbers of the statement: a calculation's result, and not its operands."""
        worked = [side for equation in self.equations for side in equation.sides[:-1] if side and self.computes]
        results = [side for equation in self.equations for side in equation.sides[-1:] if side]
        operands = _amounts(worked) - _amounts(results)
        return [value for value in self.values if abs(value.amount) not in operands]

    @property
    def has_formula(self) -> bool:
        """Whether a formula is left in the statement. The reader is unreliable on those, both ways."""
        is_unsolved = self.computes and self.statement == self.plain
        return is_unsolved or bool(_LATEX.search(self.statement))

    def for_the_reader(self, known: Sequence[Value] = ()) -> str:
        """The statement, with its amounts in the units of the known ones. The reader cannot tell 0.5 L for 500 mL."""
        statement = self.statement
        for value in self.values:
            same = [one for one in known if one.same(value)]
            if same and value.unit and all(one.unit not in (None, value.unit) for one in same):
                statement = statement.replace(value.text, same[0].text, 1)
        return as_a_sentence(statement)

    @property
    def fault(self) -> str:
        """What is false in its arithmetic."""
        return next((equation.fault for equation in self.equations if equation.fault), "")


@lru_cache(maxsize=16_384)
def read_claim(text: str) -> Claim:
    """Where a notation can be read in two ways, its arithmetic is false only if it is false in both."""
    bare = plain(text)
    claim = _claim(text, bare)
    if not claim.fault:
        return claim
    readings = (pattern.sub(replacement, bare) for pattern, replacement in _OTHER_READINGS)
    others = (_claim(text, reading) for reading in readings if reading != bare)
    return next((other for other in others if not other.fault), claim)


def _claim(text: str, bare: str) -> Claim:
    unscripted = _SCRIPT.sub(lambda found: " " * len(found[0]), bare)
    if "=" in bare:
        # In an equation, 2k is twice k and not two thousand.
        unscripted = re.sub(r"(?<=\d)[kKMB]\b", "z", unscripted)
    quantities = [found for found in find_quantities(unscripted) if _is_a_number(unscripted, found)]
    found, statement = find_equations(bare, quantities) if quantities or "=" in bare else ([], bare)
    # "A 12 * 8 rectangle" calculates nothing.
    computes = any(is_work(sides) and (len(sides) > 1 or _is_symbolic(sides)) for sides in found)
    values = [one for one in quantities if computes or len(quantities) == 1 or not _YEAR.fullmatch(one.text)]
    return Claim(
        text=text,
        plain=bare,
        statement=statement,
        words=_words(unscripted, values),
        values=tuple(map(Value.of, values)),
        equations=tuple(decide(bare, found, quantities)),
        computes=computes,
    )


def as_a_sentence(text: str) -> str:
    return text if text.endswith(("?", "!", ".")) else f"{text}."


def _is_symbolic(sides: Sides) -> bool:
    return any(side and (side.variables or "\\" in side.text) for side in sides)


def _is_a_number(text: str, found: Quantity) -> bool:
    before = text[max(0, found.start - 30) : found.start]
    if found.text.lower() == "one":
        return not (_ONE_AS_A_PRONOUN.search(before) or text.startswith(" of", found.end))
    return abs(found.value) < 10**100 and not (found.text[0].isdigit() and _START_OF_A_NAME.search(before))


def _words(text: str, values: Sequence[Quantity]) -> frozenset[str]:
    edges = [0, *(edge for found in values for edge in (found.start, found.end)), len(text)]
    between = " ".join(text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True))
    # The full stop keeps a last "a" from being taken for a name.
    return frozenset(terms(re.sub(r"\\[a-zA-Z]+", " ", between) + " .").split()) - _FUNCTION_WORDS


def _amounts(sides: Sequence[Expression]) -> set[float]:
    return {number.amount for side in sides for number in side.numbers}
