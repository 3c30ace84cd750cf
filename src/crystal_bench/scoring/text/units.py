"""Recognise units and currencies, and convert between them with Pint."""

import re
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

PERCENT = "percent"

_CURRENCIES = {
    "USD": r"US\$|\$|USD|dollars?",
    "EUR": "€|EUR|euros?",
    "GBP": "£|GBP",
    "JPY": "¥|JPY|yen",
    "INR": r"₹|INR|Rs\.?|rupees?",
    "CNY": "CNY|RMB|yuan|元",
    "CHF": "CHF",
    "CAD": "CAD",
    "AUD": "AUD",
}
# Listed, because Pint alone reads ordinary nouns as units: "pies" would be a prefix and a plural.
_METRIC_PREFIXES = {"": "", "kilo": "k", "centi": "c", "milli": "m"}
_SYMBOLS = {
    "watt": "W",
    "volt": "V",
    "joule": "J",
    "ampere": "A",
    "ohm": "Ω",
    "newton": "N",
    "mole": "mol",
    "farad": "F",
    "pascal": "Pa",
}
# Only the letter case tells milli from mega.
_SYMBOL_PREFIXES = {"micro": "[μµ]", "milli": "m", "kilo": "k", "mega": "M", "giga": "G"}
_SIMPLE_UNITS = {
    PERCENT: "%|per ?cent",
    **{f"{name}meter": f"{name}met(?:er|re)s?|{sign}m" for name, sign in _METRIC_PREFIXES.items()},
    **{f"{name}gram": f"{name}gram(?:me)?s?|{sign}gs?" for name, sign in _METRIC_PREFIXES.items()},
    **{f"{name}liter": f"{name}lit(?:er|re)s?|{sign}l" for name, sign in _METRIC_PREFIXES.items()},
    "decimeter": "dm",
    "micrometer": "[μµ]m",
    "nanometer": "nm",
    "inch": r"inch(?:es)?|in(?=\.?$|\^)",
    "foot": "foot|feet|ft",
    "yard": "yards?|yds?",
    "mile": "miles?|mi",
    "hectare": "hectares?|ha",
    "acre": "acres?",
    "tonne": "tonnes?",
    "pound": "lbs?|pounds?",
    "ounce": "ounces?|oz",
    "gallon": "gallons?|gal",
    "millisecond": "milliseconds?|ms",
    "second": "seconds?|secs?|(?<= )s|^s",
    "minute": "minutes?|mins?",
    "hour": "hours?|hrs?|h",
    "day": "days?",
    "week": "weeks?",
    "month": "months?",
    "year": "years?|yrs?",
    "mile/hour": "mph",
    "kilometer/hour": "kph|kmh",
    "degC": "(?:° ?|degrees? )(?:c|celsius)|celsius",
    "degF": "(?:° ?|degrees? )(?:f|fahrenheit)|fahrenheit",
    "kelvin": "kelvins?|(?<= )(?-i:K)|^(?-i:K)",
    "degree": "°|degrees?|deg",
    "radian": "radians?|rad",
    "newton": "newtons?|(?-i:N)",
    "joule": "joules?|(?-i:J)",
    "watt": "watts?|(?-i:W)",
    "volt": "volts?|(?-i:V)",
    "hertz": "hertz|hz",
    # Not the A of "step 5 A cat sits", nor of "2A".
    "ampere": r"amp(?:ere)?s?|(?<= )(?-i:A)(?! [a-z])|^(?-i:A)$",
    "ohm": "ohms?|Ω",
    "mole": "moles?|mol",
    **{
        prefix + name: f"{prefix}{name}s?|(?-i:{prefix_sign}{sign})"
        for prefix, prefix_sign in _SYMBOL_PREFIXES.items()
        for name, sign in _SYMBOLS.items()
    },
    **{sign: sign for sign in ("kWh", "MWh", "kHz", "MHz", "GHz", "Pa", "hPa", "kPa", "kB", "MB", "GB", "TB")},
    "cent": "cents?|¢",
    **_CURRENCIES,
}
_PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _SIMPLE_UNITS.items()}
_ONE_UNIT = "(?:" + "|".join(f"(?:{pattern})(?![a-zA-Z])" for pattern in _SIMPLE_UNITS.values()) + ")"
_POWER = r"(?: ?\^ ?\{?[23]\}?|[23]\b| squared| cubed)?"

# A word or sign with two meanings takes that of the other side.
_AMBIGUOUS_UNITS = ({"degree", "degC"}, {"degree", "degF"}, {"pound", "GBP"}, {"JPY", "CNY"})

_NOT_PHYSICAL = re.compile("|".join([*_CURRENCIES, PERCENT, r"\bcent\b"]))
CURRENCY_SIGNS = r"US\$|[$€£¥₹]|\b(?:Rs\.?|" + "|".join(_CURRENCIES) + ")"
UNIT_PATTERN = (
    rf"(?=[^\d\s.,+*/=()-])(?:(?:square|sq\.?|cubic) )?{_ONE_UNIT}{_POWER}(?:(?:/| per )(?:{_ONE_UNIT}|s\b){_POWER})?"
)


@lru_cache(maxsize=1_024)
def unit_name(written: str | None) -> str | None:
    """Return Pint's name for what `UNIT_PATTERN` or `CURRENCY_SIGNS` matched."""
    if not written:
        return None
    names = []
    for part in [written] if _PATTERNS[PERCENT].fullmatch(written) else re.split("(?i)/| per ", written):
        power = 2 if re.search("sq|2", part, re.IGNORECASE) else 3 if re.search("cub|3", part, re.IGNORECASE) else 1
        base = re.sub(r"(?i)squared?|sq\.?|cubic|cubed|[\^{}23]", "", part).strip()
        name = next((name for name, pattern in _PATTERNS.items() if pattern.fullmatch(base)), None)
        if name is None:
            return None
        names.append(name if power == 1 else f"({name})**{power}")
    return "/".join(names)


def is_money(unit: str | None) -> bool:
    return unit in _CURRENCIES


def convert(value: Fraction, unit: str, to_unit: str) -> Fraction | None:
    """Return the value in another unit, or None if the two measure different things."""
    pair = {unit, to_unit}
    if len(pair) == 1 or pair in _AMBIGUOUS_UNITS:
        return value
    if "cent" in pair and pair & {"USD", "EUR"}:
        return value / 100 if unit == "cent" else value * 100
    if any(map(_NOT_PHYSICAL.search, pair)):
        return None
    import pint

    try:
        return Fraction(_registry().Quantity(value, unit).to(to_unit).magnitude)
    except pint.PintError:
        return None


@cache
def base_amount(unit: str) -> tuple[float, str] | None:
    """Return one of the unit in base units, with what it measures. None where no factor converts it."""
    if unit in (PERCENT, "degC", "degF", "degree", "radian"):
        return None
    if unit == "cent" or is_money(unit):
        return (0.01 if unit == "cent" else 1.0), "money"
    import pint

    try:
        one = _registry().Quantity(Fraction(1), unit).to_base_units()
    except pint.PintError:
        return None
    dimensions = (name if power == 1 else f"{name}^{power}" for name, power in sorted(one.dimensionality.items()))
    return float(one.magnitude), " ".join(dimensions)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)
