"""Find the numbers in a text, however they are spelled, with their units."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from crystal_bench.scoring.text.numerals import NUMBER, ORDINALS, TENS
from crystal_bench.scoring.text.units import CURRENCY_SIGNS, UNIT_PATTERN, unit_name

_BELOW_20 = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_SMALL = {word: value for value, word in enumerate(_BELOW_20.split())}
_PARTS = {"half": 2, "halve": 2, "quarter": 4} | {word: value for value, word in enumerate(ORDINALS[2:10], start=3)}
_MAGNITUDES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "mn": 10**6, "B": 10**9, "bn": 10**9}

_SMALL_WORD = "|".join(sorted(_SMALL, key=len, reverse=True))
_BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{_SMALL_WORD})\b)?|{_SMALL_WORD})\b"
_MAGNITUDE = rf"(?:{'|'.join(_MAGNITUDES)})\b"
_IN_WORDS = rf"(?:{_BELOW_100}|a(?= {_MAGNITUDE}))(?: {_MAGNITUDE}(?:(?: and)? {_BELOW_100})?){{0,8}}"
# A minus sign after a number or a bracket is a subtraction.
_SIGN = r"(?P<sign>(?<![\w)}%])(?<![\d)}%] )-(?! )|^- |(?<![\d)%] )\b(?:minus|negative) )?"
# 3/4, 1 1/2 and \frac{3}{4}
_FRACTION = (
    r"(?:(?<![\w.])(?P<whole>\d{1,9}) ?(?=\\frac|(?<= )\d{1,3}/\d))?"
    r"(?P<fraction>\\frac ?(?:\{-?\d{1,30}\}|\d) ?(?:\{\d{1,30}\}|\d)|(?<![\d./])\d{1,30}/\d{1,30}(?![\d/]|\.\d))"
)
# 1,250.5, 3e-4, 1.2 × 10^6, 4 million and 4k
_DECIMAL = (
    rf"(?<!\d)(?P<decimal>{NUMBER}|(?<![\w.])\.\d{{1,60}}+)(?!\d)"
    r"(?:(?:e| ?(?:[x×*·]|\\times|\\cdot) ?10 ?(?:\^|\*\*) ?[{(]?)(?P<exponent>[-+]?\d{1,3})(?!\d)[})]?)?"
    rf"(?: ?(?P<magnitude>{_MAGNITUDE})|(?-i:(?P<suffix>[kKMB]| ?[mb]n)\b))?"
)
# 10^-3
_POWER_OF_TEN = (
    r"(?<![\d.])10 ?\^ ?(?:[{(](?=[-+]?\d{1,3}[})]))?(?P<power>[-+]?\d{1,3})(?![\d.]*\d)(?:(?<=\d)[})](?![})]))?"
)
# "three quarters", "half", "one hundred and five"
_WORDS = (
    rf"\b(?:(?P<parts>a|{_SMALL_WORD})[ -](?P<part>{'|'.join(_PARTS)})s?\b|(?P<half>half)\b"
    rf"|(?P<words>{_IN_WORDS})(?P<and_half> and a half)?)"
)
# The two patterns that follow only spare the long one the places and the texts where it cannot match.
_MAY_START = r"(?=[^a-z ]|\b[a-z]|US\$)"
_MAY_HAVE_A_NUMBER = re.compile(rf"[0-9]|{'|'.join([*_SMALL, *TENS, *_PARTS, *_MAGNITUDES])}")
_QUANTITY = re.compile(
    rf"{_MAY_START}{_SIGN}(?:(?P<currency>{CURRENCY_SIGNS}) ?(?P<late_sign>-)?)?"
    rf"(?:{_FRACTION}|{_POWER_OF_TEN}|{_DECIMAL}|{_WORDS})"
    rf"(?:[ -]?(?P<unit>{UNIT_PATTERN}))?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Quantity:
    """`last_place` is the value of the last digit written, and 0 for an exact form such as a fraction."""

    value: Fraction
    unit: str | None
    text: str
    start: int
    end: int
    last_place: Fraction = Fraction(0)
    magnitude: int = 1
    has_decimals: bool = False


@lru_cache(maxsize=256)
def find_quantities(text: str) -> tuple[Quantity, ...]:
    """Return each number in plain text, in order. Grading one answer asks this many times of the same few texts."""
    if not _MAY_HAVE_A_NUMBER.search(text.lower()):
        return ()
    return tuple(quantity for found in _QUANTITY.finditer(text) if (quantity := _read(found)))


def names_magnitude(text: str, magnitude: int) -> bool:
    return any(re.search(rf"\b{word}s?\b", text.lower()) for word, size in _MAGNITUDES.items() if size == magnitude)


def _read(found: re.Match[str]) -> Quantity | None:
    last_place, magnitude, places = Fraction(0), 1, 0
    if found["fraction"]:
        one_part = r"\{(-?\d+)\}|(\d)" if "frac" in found["fraction"].lower() else r"(\d+)()"
        over, under = (int("".join(part)) for part in re.findall(one_part, found["fraction"]))
        if not under:
            return None
        value = int(found["whole"] or 0) + Fraction(over, under)
    elif found["power"]:
        value = Fraction(10) ** int(found["power"])
    elif found["decimal"]:
        whole, _, decimals = found["decimal"].replace(",", "").partition(".")
        places = len(decimals)
        suffix = (found["suffix"] or "").strip()
        magnitude = _MAGNITUDES[found["magnitude"].lower()] if found["magnitude"] else _SUFFIXES.get(suffix, 1)
        last_place = _last_place(magnitude, int(found["exponent"] or 0) - places)
        value = Fraction(int(whole + decimals) * last_place.numerator, last_place.denominator)
    elif found["part"]:
        value = Fraction(_SMALL.get(found["parts"].lower(), 1), _PARTS[found["part"].lower()])
    elif found["half"]:
        value = Fraction(1, 2)
    else:
        value = _from_words(found["words"]) + Fraction(bool(found["and_half"]), 2)
    if found["sign"] or found["late_sign"]:
        value = -value
    unit = unit_name(found["currency"] or found["unit"])
    return Quantity(value, unit, found[0], found.start(), found.end(), last_place, magnitude, places > 0)


@lru_cache(maxsize=256)
def _last_place(magnitude: int, exponent: int) -> Fraction:
    return magnitude * Fraction(10) ** exponent


def _from_words(text: str) -> int:
    total = group = 0
    for word in re.findall("[a-z]+", text.lower()):
        size = _MAGNITUDES.get(word, 0)
        if size >= 1000:
            total, group = total + (group or 1) * size, 0
        elif size:
            group = (group or 1) * size
        else:
            group += _SMALL.get(word) or TENS.get(word, 0)
    return total + group
