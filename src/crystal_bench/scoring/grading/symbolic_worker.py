"""The child process that compares formulas with Math-Verify: one JSON request a line, one verdict a line.

It runs as a script and imports nothing from the package, so it also works where the package is only on `sys.path`.
"""

import json
import logging
import re
import runpy
import signal
import sys
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import sympy
from latex2sympy2_extended import NormalizationConfig
from math_verify import LatexExtractionConfig, parse, verify

_ROUNDING = runpy.run_path(str(Path(__file__).parents[1] / "text" / "rounding.py"))
# Answers, golds and the verdicts that a working Math-Verify gives them.
_PROBES = (("\\sqrt{8}", "2\\sqrt{2}", True), ("(x+1)^2", "x^2+2x+1", True), ("x+1", "x+2", False))
_MEMORY_BYTES = 4 << 30
_PROCESSOR_SECONDS = 5
_LARGEST_EXPONENT = 100_000
_LARGEST_DEGREE = 200
_LONGEST_LIST = 40

# Units are removed below. Math-Verify's own rule takes a last variable, as in n + m, for one.
_LATEX = LatexExtractionConfig(
    normalization_config=NormalizationConfig(
        basic_latex=True, units=False, malformed_operators=True, nits=True, boxed="all"
    )
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\sqrt ?\(([^()]*)\)", r"\\sqrt{\1}"),  # \sqrt(3)
        (r"\\?\bexp ?\(([^()]*)\)", r"e^{\1}"),  # exp(3)
        (r"\^(-[\d.]+|\d{2,})|\^\(([^()]*)\)", r"^{\1\2}"),  # 10^-2 and 2^(n+1)
        (r"(?<![\\a-z])(sin|cos|tan|ln|log)\b", r"\\\1"),
        (r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|(\d+(?:\.\d+)?|[a-z]))", r"\\sqrt{\1\2}"),
        (r"√", r"\\sqrt"),
        (r"π|(?<![\\a-z])pi\b", r"\\pi "),
        (r"[×·]", r"\\times "),
        (r"÷", "/"),
        (r"(?<![\d,(\[])(\d{1,3}),(\d{3})(?![\d,)\]])", r"\1\2"),
        (r"±", r"\\pm "),
        (r"∞", r"\\infty "),
        (r"≤|<=|\\leqslant", r"\\leq "),
        (r"≥|>=|\\geqslant", r"\\geq "),
        (r"\*\*", "^"),
        (r"°|\$", ""),
        (r",? (?:for (?:all|any|every|some)|where) (?:(?! and | or ).)*", ""),
        (
            r"(?:(?<=[\d})])|(?<=\\pi)) +(?!or\b|and\b)(?:square |cubic )?(?:[a-z]{3,}|[ckm]?m|kg)"
            r"(?: (?!or\b|and\b)[a-z]{3,})*(?: ?\^\{?[23]\}?)?(?= ?,|$)",
            "",
        ),
        (r"\b[A-Za-z]{3,}(?: [a-z]+)* ?[:=] ?", ""),
        (r"^\\\{ ?[a-z] ?(?:\||\\mid|:)(.*)\\\}$", r"\1"),
        (r"^[a-z] ?\\in\b|^[A-Z](?=\(-?\d[^()]*,)", ""),
    )
]
_NAME = re.compile(
    r"^(?:(?:[A-Za-z]|\\[a-z]+)(?:_\{?\w+\}?)?(?:\([a-z, ]+\))?|\((?:[A-Za-z](?:\([a-z]\))?,? ?)+\)) ?=(?!=)"
)
_COUNTER = re.compile(r"(?<![a-zA-Z\\])[kmn](?= ?\\pi)")
_SEPARATOR = re.compile(r"[(\[{]|[)\]}]|,? (?:and|or) |[,;]")


def same(answer: str, gold: str, relative: float, absolute: float) -> bool:
    said, wanted = _items(answer), _items(gold)

    def equal(one: str, other: str) -> bool:
        return _same_item(one, other, relative, absolute)

    # Coordinates may be written without their brackets, or with their names.
    is_point = len(wanted) == 1 < len(said) and gold.startswith("(") and not any(item.startswith("(") for item in said)
    if is_point and equal(f"({', '.join(map(_value_part, said))})", gold):
        return True
    # "(f(n), g(n)) = (n, 1)" for "f(n) = n, g(n) = 1".
    if len(said) == 1 < len(wanted) and said[0].startswith("(") and all(map(_NAME.match, wanted)):
        return equal(said[0], f"({', '.join(map(_value_part, wanted))})")
    if len(said) != len(wanted):
        parts, whole = sorted((said, wanted), key=len, reverse=True)
        return len(whole) == 1 and len(parts) < _LONGEST_LIST and _same_set(parts, whole[0])
    return len(said) < _LONGEST_LIST and _pair_up(said, wanted, equal)


def _pair_up(said: list[str], wanted: list[str], equal: Callable[[str, str], bool]) -> bool:
    """Lists of solutions have no order."""
    left = list(said)
    for item in wanted:
        partner = item if item in left else next((one for one in left if equal(one, item)), None)
        if partner is None:
            return False
        left.remove(partner)
    return True


def _items(text: str) -> list[str]:
    """Split a list of solutions outside brackets, and write out each ±."""
    text = re.sub("[α-ω]", lambda letter: f"\\{unicodedata.name(letter[0]).split()[-1].lower()} ", text).replace(
        "lamda", "lambda"
    )
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text).strip()
    if text.startswith("\\{") and text.endswith("\\}") and text.count("\\{") == 1:
        text = text[2:-2]
    items, depth, start = [], 0, 0
    for mark in _SEPARATOR.finditer(text):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if not depth and mark[0] not in ")]}":
            items.append(text[start : mark.start()])
            start = mark.end()
    items = [item.strip() for item in (*items, text[start:]) if item.strip()]
    while len(items) < _LONGEST_LIST and (both := next((item for item in items if "\\pm" in item), None)):
        items.remove(both)
        items += [re.sub(r"(^|[(,]) ?\+", r"\1", both.replace("\\pm", sign, 1)) for sign in "+-"]
    return items


def _same_item(answer: str, gold: str, relative: float, absolute: float) -> bool:
    names = [_NAME.match(text) for text in (answer, gold)]
    if all(names) and len({found[0][0] for found in names if found}) > 1:
        return _same_value(answer, gold, 0, 0)
    said_in, wanted_in = (re.match(r"\w\(([a-z])\) ?=", text) for text in (answer, gold))
    if said_in and wanted_in:
        answer = re.sub(rf"(?<![a-zA-Z\\]){said_in[1]}(?![a-zA-Z])", wanted_in[1], answer)
    answer, gold = _value_part(answer), _value_part(gold)
    # In a family of solutions such as kπ, the name of the whole number is the writer's own.
    counters = [set(_COUNTER.findall(text)) for text in (answer, gold)]
    if "\\pi" in gold and list(map(len, counters)) == [1, 1]:
        answer = _COUNTER.sub(counters[1].pop(), answer)
    if (":" in answer) != (":" in gold):
        answer, gold = (re.sub(r"^([^:]+):([^:]+)$", r"(\1)/(\2)", text) for text in (answer, gold))
    return _same_value(answer, gold, relative, absolute)


def _value_part(text: str) -> str:
    while name := _NAME.match(text):
        text = text[name.end() :].strip()
    return re.split(r"\\approx|≈", text)[0].strip() or text


def _same_value(answer: str, gold: str, relative: float, absolute: float) -> bool:
    said, wanted = _read(answer), _read(gold)
    if said is None or wanted is None:
        return False
    if _is_real(said) and _is_real(wanted):
        one, other = said.evalf(40), wanted.evalf(40)
        if abs(one - other) <= max(absolute, max(relative, 1e-14) * abs(other)):
            return True
        if place := _last_place(answer):
            return bool(_ROUNDING["is_rounding"](float(one), place, float(other), has_decimals=True))
        return bool(_ROUNDING["is_shortened_gold"](float(other), _last_place(gold), float(one)))
    if _is_real(wanted) and isinstance(said, sympy.Expr) and said.free_symbols:
        return False
    if isinstance(wanted, sympy.Equality) and isinstance(said, sympy.Expr) and said.free_symbols:
        # A curve may be given by its right side alone: y + 1 = x^2 as x^2 - 1.
        unknown = wanted.free_symbols - said.free_symbols
        if len(unknown) == 1 and sympy.expand((wanted.lhs - wanted.rhs).subs(unknown.pop(), said)) == 0:
            return True
    return bool(verify(wanted, said, allow_set_relation_comp=True, timeout_seconds=None))


def _last_place(text: str) -> Fraction:
    """Return the value of a decimal's last digit, and 0 for anything else."""
    decimal = re.fullmatch(r"-?\d*\.(\d+)", text)
    return Fraction(1, 10 ** len(decimal[1])) if decimal else Fraction(0)


def _same_set(said: list[str], gold: str) -> bool:
    """Compare "x < 1 or x > 2" with a union of intervals."""
    parts, wanted = [_read(item) for item in said], _read(gold)
    if not isinstance(wanted, sympy.Union) or not all(hasattr(part, "as_set") for part in parts):
        return False
    union = sympy.Union(*(part.as_set() for part in parts))
    return bool(union.is_subset(wanted) and wanted.is_subset(union))


def _read(text: str) -> Any:
    found = parse(
        f"$\\boxed{{{text}}}$",
        [_LATEX],
        fallback_mode="no_fallback",
        extraction_mode="first_match",
        parsing_timeout=None,
    )
    return found[0] if found and not _is_enormous(found[0]) else None


def _is_real(value: Any) -> bool:
    return isinstance(value, sympy.Expr) and not value.is_Matrix and bool(value.is_number and value.evalf().is_Float)


def _is_enormous(value: Any) -> bool:
    """Spot towers such as 9^9^9^9 from the inside out, before anything computes them."""
    for part in sympy.postorder_traversal(value):
        size = part.exp if isinstance(part, sympy.Pow) else part.args[0] if isinstance(part, sympy.factorial) else None
        limit = _LARGEST_DEGREE if size is not None and part.free_symbols else _LARGEST_EXPONENT
        if size is not None and size.is_number and abs(size.evalf(5)) > limit:
            return True
    return False


def _end_after(processor_seconds: float) -> None:
    """The timer's signal ends this process, even inside one long operation on integers. 0 stops the timer."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, processor_seconds)


def _serve() -> None:
    logging.disable(logging.CRITICAL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    replies, sys.stdout = sys.stdout, sys.stderr
    # Later, any exception is taken for text that is no formula. Here it means that the library has changed.
    if failed := [probe for *probe, verdict in _PROBES if same(str(probe[0]), str(probe[1]), 0, 0) != verdict]:
        sys.exit(f"Math-Verify gives the wrong verdict on {failed}.")
    print("ready", file=replies, flush=True)
    for line in sys.stdin:
        _end_after(_PROCESSOR_SECONDS)
        try:
            verdict = same(*json.loads(line))
        except Exception:  # noqa: BLE001 - SymPy raises anything on text that is no formula, and that is a wrong answer.
            verdict = False
        _end_after(0)
        print(json.dumps(verdict), file=replies, flush=True)


if __name__ == "__main__":
    _serve()
