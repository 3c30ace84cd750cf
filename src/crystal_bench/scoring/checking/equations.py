"""Find the equations and formulas in a sentence, among its words."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from crystal_bench.scoring.checking.expressions import BRACKETS, SIGNS, Expression, Token, read_expression
from crystal_bench.scoring.text.numerals import NUMBER
from crystal_bench.scoring.text.quantities import Quantity, find_quantities
from crystal_bench.scoring.text.units import base_amount

# Sides that are said to be equal. None stands for a side that could not be read, such as a name in words.
Sides = tuple[Expression | None, ...]

_OPERATOR_WORDS = {"plus": "+", "minus": "-", "times": "*", "multiplied by": "*", "divided by": "/"}
_AMOUNT = rf"\$?{NUMBER}%?"
_IN_WORDS = re.compile(
    rf"(?<![\d.,])(?P<work>{_AMOUNT}(?: (?:{'|'.join(_OPERATOR_WORDS)}|[-+*/×x]|of) {_AMOUNT})++)"
    rf",? (?:which )?(?:is equal to|is|equals|gives|makes) (?={_AMOUNT}(?! (?:more|less|fewer|times)\b))"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\\\\s*&?\s*(?==)|[&$€£°]", " "),  # An aligned line goes on, and signs of a unit are no part of a sum.
        (r"\\(?:times|cdot)(?![a-z])|[×·⋅]|(?<=[\d)%])x(?=[\d(])|(?<=[\w)%] )x(?= ++[\d(.])", "*"),
        (r"(?<=[\d)%}]) (?:of|times) (?= ?[\d(])", " * "),  # 20% of 50
        (r"\\div(?![a-z])|÷", "/"),
        (r"(?<=\d)M\b(?! ?\()", " million"),  # $0.6M is no product with an unknown.
        (r"(?<=\d)K\b(?! ?\()", " thousand"),
        (r"\\approx|≈| (?:equals|is equal to) ", " = "),
        (r"(?<=[\d)]) (?:->|→|\\rightarrow|\\to) +(?=[\d.,]++(?! ?[-+*/=]|[a-z]))", " = "),  # 9 / 2 -> 4.5
        (r"√", r"\\sqrt "),
        (r"π", r"\\pi "),
        (r"\\frac ?(\d)(\d)", r"\\frac{\1}{\2}"),
        (r"(?<=\b[A-Z]) (?=[A-Z]\b)", ""),  # A B = 3, as scanned text spells AB
        (r"(?:\\angle|∠) ?", "∠"),
    )
]
_TOKEN = re.compile(
    r"(?P<space>\s*+)(?:"
    rf"(?P<number>{NUMBER}|(?<![\w)])\.\d++)"
    r"|(?P<relation>[<>!=]=|=>|->)"
    r"|(?P<equals>=)"
    r"|(?P<call>\b[fghpPF]\([^()]{1,20}\))"
    r"|(?P<name>(?:∠|\\(?=(?:alph|bet|gamm|thet|lambd|omeg)a\b))?[^\W\d_]++(?:_(?:\{[^{}]{1,20}\}|\w)|\d++(?![\d.]*\d)|'s|')?)"
    r"|(?P<other>\\[a-zA-Z]++|\S))"
)
_ONE_LETTER_UNITS = frozenset("mgshLNJVWKCFM")
_TWO_LETTER_WORDS = re.compile(
    r"[ckmnd]m|[km]g|m[lL]|ft|in|oz|lb|hr|mi|st|nd|rd|th|am|pm|is|of|or|to|so|if|at|by|we|as"
)
# A word that ends the phrase after a number, so that the number does not count it.
_ENDS_A_NOUN = re.compile(
    r"and|or|to|so|is|are|was|then|but|because|since|if|which|that|where|with|gives|get|therefore|thus|we|by|over|than",
    re.IGNORECASE,
)
# Next to one of these, the signs that were read are only part of an expression.
_BINDS = re.compile(
    r"of|times|plus|minus|by|mod|modulo|log|ln|sin|cos|tan|sqrt|squared|cubed|twice|half|choose|pi|percent|root"
    r"|\\(?!(?:begin|end|implies|Rightarrow|Longrightarrow|therefore|iff|boxed)$)[a-zA-Z]+|[|_'#@∞±…⊕⊗★☆◇]"
)
_YEARS = re.compile(r"(?:19|20)\d\d ?- ?(?:19|20)\d\d")
_LONGEST_NOUN = 6


def find_equations(text: str, quantities: Sequence[Quantity]) -> tuple[list[Sides], str]:
    """Return a plain sentence's equations, and the sentence with each calculation replaced by its result.

    "She has 48 - 30 = 18 rolls" becomes "She has 18 rolls". A formula that is equated to nothing has one side.
    """
    written = text
    for quantity in reversed(quantities):
        if quantity.text[0].isalpha() and quantity.value.denominator == 1 and quantity.value >= 0:
            text = f"{text[: quantity.start]}{quantity.value}{text[quantity.end :]}"
    text = _IN_WORDS.sub(_in_signs, text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    tokens = _without_nouns(list(_tokens(text)))
    equations, work = [], set[int]()
    for start, end in _runs(tokens):
        sides = _equation(tokens, start, end)
        if any(sides) and (len(sides) > 1 or _is_a_formula(sides[0])):
            equations.append(sides)
        ends_in_a_result = len(sides) > 1 and sides[-1] and not is_work((None, sides[-1]))
        if ends_in_a_result and is_work(sides):
            signs = [position for position in range(start, end) if tokens[position].kind == "equals"]
            has_name = not (sides[0] and sides[0].computes)
            work.update(range(signs[0] + 1 if has_name else start, signs[-1] + 1))
    kept = (" " * (one.spaced or at - 1 in work) + one.text for at, one in enumerate(tokens) if at not in work)
    return equations, "".join(kept).strip() if work else written


def _is_a_formula(alone: Expression | None) -> bool:
    """Without an equals sign, "3 PM" and "PO-7713" are prose."""
    is_marked = alone and ("\\" in alone.text or re.search(r"\^| [-+*/] ", alone.text))
    return bool(alone and alone.computes and is_marked)


def is_work(sides: Sides) -> bool:
    """False where an equation only gives a name its value, though that value may be a fraction or a span of years."""
    has_a_name = len(sides) == 1 or any(side is None or (side.variables and not side.computes) for side in sides)
    has_a_result = len(sides) > 2 and _is_a_number(sides[-1])
    computing = [side for side in sides if side and side.computes]
    if has_a_name and not has_a_result:
        return not all(side.is_fraction or _YEARS.fullmatch(side.text) for side in computing)
    return bool(computing)


def _is_a_number(side: Expression | None) -> bool:
    return side is not None and not (side.computes or side.variables)


def _in_signs(found: re.Match[str]) -> str:
    return re.sub("|".join(_OPERATOR_WORDS), lambda word: _OPERATOR_WORDS[word[0]], found["work"]) + " = "


def _tokens(text: str) -> Iterator[Token]:
    after_number, scales = False, _scales_by_start(text) if "=" in text else {}
    for found in _TOKEN.finditer(text):
        spaced, written = bool(found["space"]), found[0].lstrip()
        if found["name"]:
            is_article = written in ("a", "A", "I") and re.match(r" [a-z]{2}", text[found.end() : found.end() + 3])
            is_unit = after_number and spaced and written in _ONE_LETTER_UNITS
            names = [] if is_article or is_unit else _variables(written, spaced)
            yield from [Token("variable", name, spaced) for name in names] or [Token("word", written, spaced)]
        elif found["call"]:
            yield Token("variable", written.replace(" ", ""), spaced)
        elif found["number"]:
            yield Token("number", written, spaced, scales.get(found.start("number"), 1))
        elif found["equals"]:
            yield Token("equals", written, spaced)
        else:
            yield Token("sign" if written in SIGNS else "other", written, spaced)
        after_number = bool(found["number"])


def _scales_by_start(text: str) -> dict[int, float]:
    """Return what each number's magnitude and unit multiply it by, under the place where its digits start."""
    scales = {}
    for quantity in find_quantities(text):
        if digits := re.search(r"[\d.]", quantity.text):
            in_base_units = base_amount(quantity.unit) if quantity.unit else None
            scales[quantity.start + digits.start()] = quantity.magnitude * (in_base_units[0] if in_base_units else 1)
    return scales


def _variables(name: str, spaced: bool) -> list[str]:
    """Return the variables that a name is: x, a_1, the segment AB, or the product in 2ab. A word is none."""
    letters = re.match(r"[^\W\d_]*", name.lstrip("∠\\"))
    assert letters
    if name.startswith("\\") or (len(letters[0]) == 1 and not name.endswith("'s")):
        return [name]
    if letters[0].isupper() and len(letters[0]) <= 3:
        return [name.replace(letters[0], min(letters[0], letters[0][::-1]))]
    is_product = len(name) == 2 and name.islower() and not spaced and not _TWO_LETTER_WORDS.fullmatch(name)
    return list(name) if is_product else []


def _without_nouns(tokens: list[Token]) -> list[Token]:
    """Drop what numbers count, so that "6 girls x 2 boys/girl = 12" is a sum."""
    kept: list[Token] = []
    position = 0
    while position < len(tokens):
        kept.append(token := tokens[position])
        position += 1
        if token.kind == "number" or token.text in (")", "%", "}"):
            end = _noun_end(tokens, position)
            following = tokens[end] if end < len(tokens) else None
            if end > position and tokens[position].text == "(":
                position = end
            elif following and (following.kind == "equals" or following.text in tuple("+-*/)}")):
                # Not the hyphen of "5 well-fed cats".
                position = end if following.text != "-" or following.spaced or end == position else position
    return kept


def _noun_end(tokens: list[Token], start: int) -> int:
    def text(position: int) -> str:
        return tokens[position].text if position < len(tokens) else ""

    def is_noun(position: int) -> bool:
        is_word = position < len(tokens) and tokens[position].kind == "word"
        is_an_operator = text(position) != "of" and _BINDS.fullmatch(text(position))
        return is_word and not is_an_operator and not _ENDS_A_NOUN.fullmatch(text(position))

    # What touches a number is a unit, as in 5cm, or else a part of the formula, as in (1/3)Bh.
    may_be_variables = len(text(start)) <= 3 and not _TWO_LETTER_WORDS.fullmatch(text(start))
    if is_noun(start) and not tokens[start].spaced and may_be_variables:
        return start
    end = start
    if text(end) == "(":
        return start + _aside_length(tokens[start : start + 2 * _LONGEST_NOUN])
    while end - start < 2 * _LONGEST_NOUN:
        if is_noun(end):
            end += 1
        elif text(end) == "/" and (is_noun(end + 1) or (end > start and text(end + 1) in _ONE_LETTER_UNITS)):
            end += 2
        elif end > start and text(end) == "^":
            end += 4 if text(end + 1) == "{" else 2
        else:
            break
    return end


def _aside_length(tokens: list[Token]) -> int:
    """Measure a bracket that holds words and no sum, as in "2 (for lunch)" or "$8 (8% tax)"."""
    inside = list(takewhile(lambda token: token.kind not in ("sign", "equals") or token.text == "%", tokens[1:]))
    is_closed = [token.text for token in tokens[len(inside) + 1 : len(inside) + 2]] == [")"]
    is_factor = bool(inside) and inside[0].kind == "number" and not tokens[0].spaced
    return len(inside) + 2 if is_closed and not is_factor and any(token.kind == "word" for token in inside) else 0


def _runs(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    position = 0
    for is_maths, run in groupby(tokens, lambda token: token.kind not in ("word", "other")):
        length = len(list(run))
        if is_maths:
            yield position, position + length
        position += length


def _equation(tokens: list[Token], start: int, end: int) -> Sides:
    sides: list[list[Token]] = [[]]
    for token in tokens[start:end]:
        if token.kind == "equals":
            sides.append([])
        else:
            sides[-1].append(token)
    before, after = tokens[start - 1] if start else None, tokens[end] if end < len(tokens) else None
    if before and sides[0] and _continues(before, sides[0][0]):
        sides[0] = []
    if after and (_BINDS.fullmatch(after.text) or _is_ratio(tokens, end)):
        sides[-1] = sides[-1] if after.text == "of" and len(sides[-1]) == 1 else []
    sides[-1] = _before_open_bracket(sides[-1])
    if sides[0] and sides[0][0].text in BRACKETS and _before_open_bracket(sides[0]) == []:
        sides[0] = sides[0][1:]
    return tuple(map(read_expression, sides))


def _continues(before: Token, first: Token) -> bool:
    """True where what stands before the first side is part of it, as in "total - 3 + 1 = 11" or "log 4 + 1 = x"."""
    is_subtraction = first.text == "-" and before.kind == "word" and not _ENDS_A_NOUN.fullmatch(before.text)
    is_argument = first.text in BRACKETS and not first.spaced and before.kind == "word"
    is_ratio = before.text == ":" and not first.spaced
    is_an_operand = before.text != "of" and bool(_BINDS.fullmatch(before.text))
    return any((is_subtraction, is_argument, is_ratio, is_an_operand))


def _is_ratio(tokens: list[Token], position: int) -> bool:
    """True at the colon of 3:4 and of 3 : 4, but not at that of "3: 4"."""
    colon, *following = tokens[position : position + 2]
    return colon.text == ":" and any(one.kind == "number" and one.spaced == colon.spaced for one in following)


def _before_open_bracket(side: list[Token]) -> list[Token]:
    """Cut off an aside that has begun, or a bracket that closes one."""
    opened: list[int] = []
    for position, token in enumerate(side):
        if token.text in BRACKETS:
            opened.append(position)
        elif token.text in BRACKETS.values():
            if not opened:
                return side[:position]
            opened.pop()
    return side[: opened[0]] if opened else side
