"""Tell a list's heading, which each of its items needs, from a lead-in, which says nothing."""

import re

from crystal_bench.scoring.text.quantities import find_quantities
from crystal_bench.scoring.text.vocabulary import PLAN
from crystal_bench.scoring.text.words import FUNCTION_WORDS, terms

# Words about the reply itself. A line that has no others introduces it.
_ABOUT_THE_REPLY = FUNCTION_WORDS.union(
    terms(
        "sure certainly okay ok course great good question here my our i we you can let me us will go through break "
        "down breakdown step steps reasoning solution solve solved problem analysis analyze explanation answer final "
        "work out working think carefully follow follows following below given information known see observe note "
        "observations calculation calculations summary conclusion result results review key details detail check "
        "verification they these based looking reading chart graph table diagram figure data so now first then next"
    ).split()
)
# "I count 3 flags:" is a step, and "In 2021:" a heading.
_STATES_A_NUMBER = re.compile(r"\b(?:is|are|was|were|has|have|get|gives|count|see|holds?|shows?)\b|=|\b\d{1,3} [a-z]")
_LONGEST_HEADING, _LONGEST_LEAD_IN = 8, 12


def is_a_lead_in(line: str) -> bool:
    """True for "Here is my reasoning:" and "Sure, let's solve this step by step."."""
    said = terms(line).split()
    opens_a_reply = line.endswith(":") or re.match(r"(?:sure|certainly|ok|of course|great|here|let[ ']\w)", line, re.I)
    return bool(opens_a_reply and said) and _ABOUT_THE_REPLY.issuperset(said)


def as_heading(line: str) -> str | None:
    """Return what the items below the line take from it, which may be nothing. None means that it is a step."""
    name, words = line.strip("#*: "), len(line.split())
    has_a_number = bool(find_quantities(name))
    if line.startswith("Here") or re.match(r"(?i)step \d", name) or _ABOUT_THE_REPLY.issuperset(terms(name).split()):
        return ""
    if has_a_number and (_STATES_A_NUMBER.search(name) or PLAN.match(name) or words > _LONGEST_HEADING):
        return None
    if words > _LONGEST_HEADING or PLAN.match(name):
        return "" if words <= _LONGEST_LEAD_IN else None
    return f"{name}: "
