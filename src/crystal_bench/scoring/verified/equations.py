"""Check the plain arithmetic that a sentence states. Anything with a variable or a function is left alone."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from crystal_bench.answers.quantities import find_quantities

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\d),(?=\d{3}(?!\d))|[$€£°]", ""),
        (r"(?<![\d.)])(\d+) ?\\frac\{(\d+)\}\{(\d+)\}|(?<![\d./])(\d+) (\d+)/(\d+)", r"(\1\4+\2\5/\3\6)"),
        *[(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))")] * 2,
        (r"\\sqrt\{([^{}]*)\}", r"((\1)^0.5)"),
        (r"\\times|\\cdot(?!s)|[×·]|(?<=[\d)%])x(?=[\d(])|(?<= )x(?= [\d(.])", "*"),
        (r"\\div|÷", "/"),
        (r"(?<![\w.^/])(\d+/\d+)(?![\d.^/]*[\d^/])", r"(\1)"),
        (r"\^\{([^{}]*)\}", r"^(\1)"),
        (r"\\approx", "≈"),
    )
]
_NUMBER = r"(?:\d+(?:\.\d+)?|\.\d+)"
# What a number counts, as in "6 girls" or "2 boys/girl". Words that change the arithmetic are not among them.
_NOT_A_NOUN = (
    r"of|times|plus|minus|divided|over|by|and|or|to|so|is|then|mod|percent|dozen|hundred|thousand|million|billion"
    r"|squared|cubed|more|less|pi|sqrt|sin|cos|tan|log"
)
_NOUNS = rf"(?<=[\d)%])(?:(?: |/| per )(?!(?:{_NOT_A_NOUN})\b)[a-zA-Z]{{2,}}+(?:/[a-zA-Z]++)*+){{1,3}}+(?= ?[-+*/=≈)])"
_ARITHMETIC = re.compile(r"[-\d.+*/^()%=≈ ]++")
_NOT_A_START = re.compile(
    r"(?:\S|\b(?:[b-zA-Z]|of|mod|times|plus|minus|by|and half|log|ln|sin|cos|tan) |\\[a-zA-Z]+ |[}|!] )$"
)
_NOT_AN_END = re.compile(
    r"(?<! )[a-zA-Z']|[\\{!_|√π]|:\d"
    r"|(?<= )(?:[a-z]\b(?! [a-z])|of\b|times\b|and \d|million|billion|thousand|dozen|mod\b|pi\b|r\d)"
)
_OPERATOR_WORDS = {"plus": "+", "minus": "-", "times": "*", "multiplied by": "*", "divided by": "/"}
_IN_WORDS = re.compile(
    rf"(?<![\d.,])({_NUMBER}(?: (?:{'|'.join(_OPERATOR_WORDS)}|[-+*/×x]) \$?{_NUMBER})+)"
    r",? (?:which )?(?:is|equals|gives|makes) (?=\$?\d[\d.,]*+(?! (?:more|less|fewer)))"
)
_COMPARISON = re.compile(rf"(?:^|(?<=[a-z]{{3}} ))({_NUMBER}) ?([<>]) ?({_NUMBER})(?=$|[.,](?!\d))")
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_LONGEST_SIDE = 200


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """`worked` holds the values that true equations pass through, such as 9 in (16 - 7) * 2 = 18."""

    fault: str | None
    worked: frozenset[float]


def check_arithmetic(text: str) -> Arithmetic:
    """Take plain text, and return its first false equation."""
    worked: set[float] = set()
    if wrong := next((found[0] for found in _COMPARISON.finditer(text) if _is_false_comparison(*found.groups())), None):
        return Arithmetic(f"{wrong} is false", frozenset())
    text = _IN_WORDS.sub(_in_signs, text)
    if "=" not in text or re.search(r"\\[pb]?mod|\bmodulo\b|\bbase\b|\d_", text):
        return Arithmetic(None, frozenset())
    # Sides in different units, as in 2 hours * 3 = 360 minutes, may differ by any factor.
    converts = (
        len({quantity.unit for quantity in find_quantities(text)} - {None, "USD", "percent"}) > 1 or "cent" in text
    )
    for left, right in _equations(text):
        passed: list[float] = []
        one, other = _value(left, passed), _value(right, [])
        if one is None or other is None or not passed:
            continue
        if _holds(left, one, right, other):
            worked.update(passed)
        # People write 80 + 10% for a rise of a tenth.
        elif not converts and not re.search(r"[-+] ?[\d.]+ ?%$", left):
            return Arithmetic(f"{left} is {one:.6g}, not {right}", frozenset())
    return Arithmetic(None, frozenset(worked))


def _is_false_comparison(left: str, sign: str, right: str) -> bool:
    return float(left) > float(right) if sign == "<" else float(left) < float(right)


def _in_signs(found: re.Match[str]) -> str:
    return re.sub("|".join(_OPERATOR_WORDS), lambda word: _OPERATOR_WORDS[word[0]], found[1]) + " = "


def _equations(text: str) -> Iterator[tuple[str, str]]:
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = re.sub(_NOUNS, "", text)
    for run in _ARITHMETIC.finditer(text):
        sides = [side.strip() for side in re.split("[=≈]", re.sub(r"\.(?!\d).*", "", run[0]))]
        before = text[max(0, run.start() - 12) : run.start()] + run[0][:1] * run[0].startswith(" ")
        # A side that touches a variable or a function is only part of its expression.
        if _NOT_A_START.search(before) or (before and sides[0].startswith(("-", "+"))):
            sides[0] = ""
        if _NOT_AN_END.match(text, run.end()) and not re.search(r"\.(?!\d)", run[0]):
            sides[-1] = ""
        yield from pairwise(sides)


def _holds(left: str, one: float, right: str, other: float) -> bool:
    shown = re.match(rf"-?{_NUMBER}", right)
    # People chain their work, as in 2 + 3 = 5 * 2 = 10, so the first number of the right side may be the result.
    candidates = [other, *([float(shown[0])] if shown else [])]
    places = len(shown[0].partition(".")[2]) if shown else 9
    scales = (1, 100, 0.01) if "%" in left + right else (1,)
    relative = 5e-3 if re.search(r"\.\d\d", left) else 1e-9
    return any(
        abs(one * scale - value) < 10**-places - 1e-12 or math.isclose(one * scale, value, rel_tol=relative)
        for value in candidates
        for scale in scales
    )


def _value(side: str, passed: list[float]) -> float | None:
    if not side or len(side) > _LONGEST_SIDE:
        return None
    source = re.sub(_NUMBER, lambda number: repr(float(number[0])), side.replace("^", "**"))
    source = re.sub(r"(?<=[\d)]) ?(?=\()", "*", re.sub(r"([\d.]+) ?%", r"(\1/100)", source))
    try:
        value = _evaluate(ast.parse(source, mode="eval").body, passed)
    except (SyntaxError, ValueError, ArithmeticError):
        return None
    return value if math.isfinite(value) else None


def _evaluate(node: ast.expr, passed: list[float]) -> float:
    match node:
        case ast.Constant(value=int(value) | float(value)):
            return float(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluate(operand, passed)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            passed.append(_OPERATORS[type(sign)](_evaluate(left, passed), _evaluate(right, passed)))
            return passed[-1]
    raise ValueError("not arithmetic")
