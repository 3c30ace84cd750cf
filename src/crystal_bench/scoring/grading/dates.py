"""Grade dates and clock times."""

import re
from datetime import datetime

from dateutil import parser

from crystal_bench.scoring.text.assertions import is_denied
from crystal_bench.scoring.text.quantities import find_quantities
from crystal_bench.scoring.text.vocabulary import HEDGE

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"\b(?:\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}\b|(?P<numeric>\d{{1,2}}[-/.]\d{{1,2}}[-/.](?:\d{{4}}|\d\d)\b)"
    rf"|{_DAY}(?: of)?[ -]{_MONTH}(?:,?[ -]\d{{4}}|-\d\d\b)?|{_MONTH} {_DAY}(?:,? \d{{4}})?|{_MONTH},? \d{{4}}"
    r"|(?:19|20)\d\d-(?:0[1-9]|1[0-2])\b(?!-))",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(?<![\d:])(\d{1,2})(?::([0-5]\d)(?::([0-5]\d))?(?![\d:])|(?= ?[ap]\.?m\b| o'clock))(?: ?([ap])\.?m\b| o'clock)?",
    re.IGNORECASE,
)
_SPOKEN_TIME = re.compile(
    r"\b(?:(?P<minutes>half|quarter|(?:twenty[ -])?five|ten|twenty|\d\d?(?= minutes| past))(?: minutes)? "
    r"(?P<side>past|to) (?P<hour>\w+)|(?P<whole_hour>[a-z]+)(?= o'clock| [ap]\.?m\b))\b(?![:.]\d)",
    re.IGNORECASE,
)
_BOUND = re.compile(r"\b(?:before|after) (?:the )?$", re.IGNORECASE)
_STATES = re.compile(r"(?:\b(?:is|was|be|gives|get|due|falls)(?: on| at| by)?|[=:→]) $")
# Parsing against two different defaults shows which parts were written. Both years are leap years.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))

_Date = tuple[int | None, ...]


def is_date(gold: str) -> bool:
    found = _DATE.fullmatch(gold)
    return bool(found and _readings(found))


def has_a_date(text: str) -> bool:
    return bool(_DATE.search(text))


def without_dates(text: str) -> str:
    return re.sub(r"(?<=\bat )\d\d?:[0-5]\d\b", "that time", _DATE.sub("that day", text))


def is_ambiguous(text: str) -> bool:
    found = _DATE.fullmatch(text)
    return bool(found and len(_readings(found)) > 1)


def same_date(answer: str, gold: str) -> bool:
    """A date such as 03/04/2024 can be read in two ways, so it matches only a date written in the same order."""
    wanted = _DATE.fullmatch(gold)
    assert wanted
    said = _stated(_DATE, answer)
    return bool(said) and all(_agree(_readings(found), _readings(wanted)) for found in said)


def is_time(gold: str) -> bool:
    found = _TIME.fullmatch(_in_digits(gold))
    return bool(found and int(found[1]) <= 24)


def same_time(answer: str, gold: str) -> bool:
    wanted = _TIME.fullmatch(_in_digits(gold))
    assert wanted
    said = _stated(_TIME, _in_digits(answer))
    return bool(said) and all(_seconds(found) & _seconds(wanted) for found in said)


def _stated(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Of several, the last counts if the sentence leads up to it, as in "30 days from June 12 is July 12"."""
    found = [
        one
        for one in pattern.finditer(text)
        if not (is_denied(text, *one.span()) or _BOUND.search(text, 0, one.start()))
    ]
    leads_up = len(found) > 1 and _STATES.search(text, found[-2].end(), found[-1].start()) and not HEDGE.search(text)
    return found[-1:] if leads_up else found


def _in_digits(text: str) -> str:
    """Write "quarter past seven" as 7:15."""

    def rewrite(found: re.Match[str]) -> str:
        hour = _count(found["hour"] or found["whole_hour"])
        if not 1 <= hour <= 12:
            return found[0]
        if not found["minutes"]:
            return str(hour)
        minutes = {"half": 30, "quarter": 15}.get(found["minutes"].lower()) or _count(found["minutes"])
        return f"{hour}:{minutes:02}" if found["side"].lower() == "past" else f"{hour - 1 or 12}:{60 - minutes:02}"

    return _SPOKEN_TIME.sub(rewrite, text)


def _count(text: str) -> int:
    return next((int(quantity.value) for quantity in find_quantities(text)), 0)


def _agree(said: list[_Date], wanted: list[_Date]) -> bool:
    if len(said) != len(wanted):
        return False
    return all(w in (None, s) for one, other in zip(said, wanted, strict=True) for s, w in zip(one, other, strict=True))


def _readings(found: re.Match[str]) -> list[_Date]:
    readings: list[_Date] = []
    for day_first in (False, True) if found["numeric"] else (False,):
        try:
            one, other = (parser.parse(found[0], default=day, dayfirst=day_first).timetuple()[:3] for day in _DEFAULTS)
        except (ValueError, OverflowError):
            continue
        readings.append(tuple(a if a == b else None for a, b in zip(one, other, strict=True)))
    return list(dict.fromkeys(readings))


def _seconds(found: re.Match[str]) -> set[int]:
    """Return the times of day that a reading allows: a clock face does not say morning or afternoon."""
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if found[4]:
        hours = {hour % 12 + 12 * (found[4].lower() == "p")}
    else:
        hours = {hour % 12, hour % 12 + 12} if 1 <= hour <= 12 and not found[1].startswith("0") else {hour}
    return {3600 * hour + 60 * minute + second for hour in hours}
