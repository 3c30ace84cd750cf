"""What one sentence states: its words, its equations, and each number with what it is said of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from crystal_bench.amounts.quantities import Quantity, find_quantities
from crystal_bench.answers.free_text import terms
from crystal_bench.answers.spelling import plain
from crystal_bench.answers.stance import is_denied
from crystal_bench.scoring.verified.arithmetic import false_statements
from crystal_bench.scoring.verified.equations import Equation, find_equations
from crystal_bench.scoring.verified.expressions import shape
from crystal_bench.scoring.verified.layout import LIST_SEPARATOR, LONGEST_SENTENCE, ORDINALS
from crystal_bench.scoring.verified.values import Value

_FILLER = frozenset(
    terms(
        "is are was were be been has have had do does did of in on at to for by with from as and so that this these it "
        "its there then thus therefore hence we i he she they his her their which will would also them those next now "
        "finally"
    ).split()
)
# "We can see that" adds nothing to a claim, and takes nothing from it.
_LEAD_IN = re.compile(
    r"^(?:(?:step|statement) \d+[:.]? |\d+[.)] |(?:first|next|then|now|also|clearly|finally|here), "
    r"|(?:looking at|from|in|according to) the (?:image|picture|chart|graph|figure|diagram), "
    r"|(?:we|i|you|one) (?:can |also |clearly )*(?:see|observe|note|notice|know|read) (?:that )?"
    r"|(?:note|notice|observe) that )+",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"(?<![\d)])(?<![ck ]m)(?<!mm)(?<!ft)\^ ?(?:\{[^{}]*\}|\d)|_(?:\{[^{}]*\}|\d)|<image\d*>")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|neither|nor|none|false|untrue|incorrect|wrong)\b")
_PLAN = re.compile(
    r"^(?:to|let's|let us|let me)\b(?!.*\b(?:is|are)\b)|\b(?:need|needs|want|going|have) to\b|\b(?:is|are) to be\b|:$"
    r"|^(?:we|i) (?:can|will|must|should) "
    r"|^(?:calculate|compare|compute|count|determine|find|identify|locate|look|check|read|examine|analy[sz]e|consider)\b(?!.*\d)",
    re.IGNORECASE,
)
_NAME = re.compile(rf"(?<=[\w,] )[A-Z][a-z]+|\b[A-Z]{{2,4}}\b|(?<!^)\b[A-HJ-Z]\b|\b(?:{'|'.join(ORDINALS)})\b")
_START_OF_A_NAME = re.compile(r"(?<![\\a-zA-Z])[a-wyzA-Z]{1,2}$")
_BEFORE_A_YEAR = re.compile(r"\b(?:in|for|of|after|before|since) $", re.IGNORECASE)
_BEFORE_A_LABEL = re.compile(r"(?:^|\b(?!and|but|that|since|because|then)[a-z]{3,} )$", re.IGNORECASE)
_AFTER_THE_PRONOUN = re.compile(r" (?:of|another|can)\b")
_BEFORE_THE_PRONOUN = re.compile(r"\b(?:the|this|that|each|which|no|any|other|\w+est) (?:\w+ )?$", re.IGNORECASE)
_AFTER_A_LABEL = re.compile(r" ?:(?!\d)|'s\b| (?:is|has|was|had|shows|reads)\b")
_YEARS = re.compile(r"\b((?:19|20)\d\d) ?(?:to|-|through) ?((?:19|20)\d\d)\b")
_CLAUSE_BREAK = re.compile(r"[,;] (?:and |but |while |so )?| (?:and|but|while|whereas|so) ")
_ALTERNATIVE = re.compile(r",? (?:or|maybe|perhaps)(?: \w+)? \$?")
_NEXT_WORD = re.compile(r"^ [a-z]+")
_ROUGHLY = re.compile(r"\b(?:about|around|roughly|approximately|nearly|almost|over|under|than|least|most) \$?$")


@dataclass(frozen=True, slots=True)
class Reading:
    """A number, and the words that say what it is the number of."""

    value: Value
    subject: tuple[str, ...]
    counts: str
    """The word after it, or its unit."""
    is_exact: bool
    """False after "about" or "more than"."""
    negated: bool
    span: tuple[int, int]
    """Its place in the claim's plain text."""


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    text: str
    plain: str
    """Without decoration, or a lead-in such as "We can see that"."""
    content: tuple[str, ...]
    """The words that carry meaning, singular and in order, without the numbers that are values."""
    names: frozenset[str]
    """The words among those that pick one thing out: Oslo, PQ, 2018, second."""
    readings: tuple[Reading, ...]
    equations: tuple[Equation, ...]
    false_equations: tuple[Equation, ...]
    formulas: frozenset[float]
    """A number for each formula and equation with variables, which its other spellings share."""
    computes: bool
    """Whether it holds a calculation or a formula. "AB = 5" and "3/4" only state a value."""
    fault: str | None
    """What is false in its arithmetic."""
    negates: bool
    plans: bool
    offers_alternatives: bool

    @property
    def values(self) -> list[Value]:
        return [reading.value for reading in self.readings]


@lru_cache(maxsize=16_384)
def read_claim(text: str) -> Claim:
    bare = _LEAD_IN.sub("", plain(text[:LONGEST_SENTENCE]))
    unscripted = _SCRIPT.sub(lambda found: " " * len(found[0]), bare)
    if "=" in bare:
        # In an equation, 2k is twice k and not two thousand.
        unscripted = re.sub(r"(?<=\d)[kKMB]\b", "z", unscripted)
    quantities = [found for found in find_quantities(unscripted) if _is_a_number(unscripted, found)]
    equations = find_equations(bare, quantities) if quantities or "=" in bare else []
    faults = list(false_statements(bare, equations, quantities))
    computes = any(map(is_work, equations))
    labels = [] if computes else _labels(unscripted, quantities)
    label_starts = {label.start for label in labels}
    values = [found for found in quantities if found.start not in label_starts]
    content = _content(unscripted, values, 0, len(bare))
    return Claim(
        text=text,
        plain=bare,
        content=content,
        names=_names(*_NAME.findall(bare), *(label.text for label in labels)),
        readings=tuple(_readings(unscripted, values, content)),
        equations=tuple(equations),
        false_equations=tuple(sides for sides, _ in faults),
        formulas=frozenset(filter(None, (mark for sides in equations for mark in _formula_marks(sides)))),
        computes=computes,
        fault=faults[0][1] if faults else None,
        negates=bool(_NEGATION.search(" ".join(content))),
        plans=bool(_PLAN.search(bare.rstrip(":") if values else bare)) and not equations,
        offers_alternatives=any(_ALTERNATIVE.fullmatch(bare, one.end, other.start) for one, other in pairwise(values)),
    )


@lru_cache(maxsize=1_024)
def _names(*written: str) -> frozenset[str]:
    return frozenset(terms(" ".join([*written, "."])).split())


def is_work(sides: Equation) -> bool:
    """False where an equation only gives a name its value, though that value may be a fraction."""
    is_named = len(sides) == 1 or any(side is None or (side.variables and not side.computes) for side in sides)
    return any(
        side and side.computes and not (is_named and (side.is_fraction or _YEARS.fullmatch(side.text)))
        for side in sides
    )


def _formula_marks(sides: Equation) -> Iterator[float | None]:
    for side in sides:
        is_long = side and side.variables and len(side.numbers) + len(side.variables) > 2
        if side and is_long and (amount := side.value_somewhere(0)) is not None:
            yield float(f"{amount:.9g}")
    for left, right in pairwise(sides):
        if left and right and any(side.variables and side.computes for side in (left, right)):
            yield shape(left, right)


def _is_a_number(text: str, found: Quantity) -> bool:
    """Not the pronoun of "the red one" or "one of them", nor a digit inside a name such as H2O."""
    before = text[max(0, found.start - 30) : found.start]
    if found.text.lower() == "one":
        return not (_BEFORE_THE_PRONOUN.search(before) or _AFTER_THE_PRONOUN.match(text, found.end))
    return abs(found.value) < 10**100 and not (found.text[0].isdigit() and _START_OF_A_NAME.search(before))


def _labels(text: str, quantities: Sequence[Quantity]) -> list[Quantity]:
    """Return the numbers that name a thing: the year in "60 in 2018", and the 3 of "Bar 3 is 40"."""

    def is_label(found: Quantity) -> bool:
        before = text[max(0, found.start - 30) : found.start]
        if re.fullmatch(r"(?:19|20)\d\d", found.text):
            return len(quantities) > 1 or bool(_BEFORE_A_YEAR.search(before))
        is_a_subject = _BEFORE_A_LABEL.search(before) and _AFTER_A_LABEL.match(text, found.end)
        return found.text.isdigit() and found is not quantities[-1] and bool(is_a_subject)

    return list(filter(is_label, quantities))


def _content(text: str, values: Sequence[Quantity], start: int, end: int) -> tuple[str, ...]:
    inside = [found for found in values if start <= found.start < end]
    edges = [start, *(edge for found in inside for edge in (found.start, found.end)), end]
    words = " ".join(text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True))
    return _words(words)


@lru_cache(maxsize=1_024)
def _words(text: str) -> tuple[str, ...]:
    # The full stop keeps a last "a" from being taken for a name.
    return tuple(word for word in terms(re.sub(r"\\[a-zA-Z]+", " ", text) + " .").split() if word not in _FILLER)


def _readings(text: str, values: Sequence[Quantity], content: tuple[str, ...]) -> list[Reading]:
    if not values:
        return []
    subjects = [content] if len(values) == 1 else _subjects_in_order(text, values) or _subjects_by_clause(text, values)
    return [
        Reading(
            Value.of(found),
            subject,
            counts=found.unit or "".join(_words("".join(_NEXT_WORD.findall(text[found.end : found.end + 30])))),
            is_exact=not _ROUGHLY.search(text[max(0, found.start - 16) : found.start]),
            negated=is_denied(text, found.start, found.end) or bool(_NEGATION.search(" ".join(subject))),
            span=(found.start, found.end),
        )
        for found, subject in zip(values, subjects, strict=True)
    ]


def _subjects_in_order(text: str, values: Sequence[Quantity]) -> list[tuple[str, ...]]:
    """Pair the names and the values of "Oslo and Lima are at 4 and 7"."""
    if not all(LIST_SEPARATOR.fullmatch(text, one.end, other.start) for one, other in pairwise(values)):
        return []
    around = text[: values[0].start], text[values[-1].end :]
    if years := _YEARS.search(" ".join(around)):
        names = [str(year) for year in range(int(years[1]), int(years[2]) + 1)]
    else:
        lists = (LIST_SEPARATOR.split(part.strip(" ,")) for part in around)
        names = next((items for items in lists if len(items) == len(values)), [])
    # Without a name for each, a list says only in which order its values come.
    return [_words(name) for name in names] if len(names) == len(values) else [()] * len(values)


def _subjects_by_clause(text: str, values: Sequence[Quantity]) -> list[tuple[str, ...]]:
    """Give each value the words of its clause. A clause without a value belongs to the next one."""
    breaks = [0]
    for one, other in pairwise(values):
        if found := _CLAUSE_BREAK.search(text, one.end, other.start):
            breaks.append(found.end())
    clauses = [(start, end, _content(text, values, start, end)) for start, end in pairwise([*breaks, len(text)])]
    return [words for start, end, words in clauses for found in values if start <= found.start < end]
