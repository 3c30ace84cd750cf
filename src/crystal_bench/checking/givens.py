"""The numbers that a chain may start from: the question's, and the constants that its words call for."""

import re
from collections.abc import Iterator
from functools import lru_cache

from crystal_bench.checking.values import Value
from crystal_bench.text.quantities import find_quantities
from crystal_bench.text.spelling import plain
from crystal_bench.text.units import PERCENT

_NUMBER_WORDS = {
    r"twice|doubl\w+|pairs?|couples?|both|twins?": (2,),
    r"thrice|tripl\w+": (3,),
    r"quadrupl\w+": (4,),
    r"half|halves": (0.5, 2),
    r"thirds?": (1 / 3, 3),
    r"quarters?|fourths?": (0.25, 4),
    r"fifths?": (0.2, 5),
    r"tenths?": (0.1, 10),
    r"dozens?": (12,),
}
_CONSTANTS = {
    r"hours?|hrs?|minutes?|mins?|seconds?|mph|[ap]\.?m": (60, 24, 12, 3600),
    r"days?|daily|week\w*": (7, 5, 24),
    r"years?|yearly|annual\w*|months?|monthly": (12, 52, 365, 30, 31, 4),
    r"decades?": (10,),
    r"percent\w*|cents?|centur\w+": (100,),
    r"penn(?:y|ies)|nickels?|dimes?|quarters?": (0.01, 0.05, 0.1, 0.25, 5, 10, 25, 100),
    r"feet|foot|ft|inch(?:es)?|yards?|miles?": (12, 3, 36, 5280),
    r"pounds?|lbs?|ounces?|tons?|gallons?|quarts?|pints?|cups?": (16, 8, 4, 2000),
    r"[kcm]m|[km]g|ml|\w*(?:met(?:er|re)|gram|lit(?:er|re))s?": (10, 100, 1000),
    r"angles?|degrees?|triangles?|circles?|polygons?": (180, 360, 90, 3, 3.14),
    r"squares?|rectangles?|legs?|wheels?|cubes?|di(?:e|ce)": (4, 6, 8),
}
_ALL_WORDS = _CONSTANTS | _NUMBER_WORDS
_WORD = re.compile(r"[a-z]+(?:\.m)?")
_ALWAYS_CONSTANT = (0, 1, 2, 0.5)


def given_values(text: str) -> Iterator[tuple[Value, float]]:
    """Yield each number of the question in each form that a sum may use, with the size of the number itself."""
    bare = plain(text)
    for quantity in find_quantities(bare):
        if abs(quantity.value) >= 10**100:
            continue
        value = Value.of(quantity)
        yield value, value.size
        # The 3 and the 4 of 3/4, and the 2 of "2 million".
        parts = (
            [float(part) for part in re.findall(r"\d+", quantity.text)] if re.search(r"/|frac", quantity.text) else []
        )
        parts += [float(quantity.value / quantity.magnitude)] * (quantity.magnitude > 1)
        if not quantity.last_place and not parts:
            parts = [quantity.value.numerator, quantity.value.denominator]
        forms = rate_factors(value) or [Value.computed(part) for part in parts if part != 1]
        yield from ((form, value.size) for form in forms)
    for amounts in _called_for(_NUMBER_WORDS, bare):
        yield from ((Value.computed(amount), Value.computed(amounts[0]).size) for amount in amounts)


def rate_factors(value: Value) -> list[Value]:
    """8% tax is a factor of 1.08, and 2% off one of 0.98."""
    sizes = (abs(1 - value.size / 100), 1 + value.size / 100, abs(100 - value.size), 100 + value.size)
    return [Value.computed(size) for size in sizes if size != 1] if value.unit == PERCENT else []


def constants(text: str) -> list[Value]:
    in_words = re.sub(r"°|\\circ\b", " degree ", text.replace("%", " percent "))
    called_for = (amount for amounts in _called_for(_ALL_WORDS, in_words) for amount in amounts)
    return list(map(Value.computed, dict.fromkeys([*_ALWAYS_CONSTANT, *called_for])))


def _called_for(table: dict[str, tuple[float, ...]], text: str) -> Iterator[tuple[float, ...]]:
    met = set().union(*map(_patterns_of, set(_WORD.findall(text.lower()))))
    return (amounts for pattern, amounts in table.items() if pattern in met)


@lru_cache(maxsize=32_768)
def _patterns_of(word: str) -> tuple[str, ...]:
    return tuple(pattern for pattern in _ALL_WORDS if re.fullmatch(pattern, word))
