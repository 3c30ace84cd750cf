"""Read and evaluate one side of an equation, in plain signs or in LaTeX.

SymPy is not used: it takes seconds to start, can hang, and reads 2(40) as 42.
"""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from crystal_bench.scoring.checking.values import Value

_LONGEST_SIDE = 120
_LARGEST = 1e100


class Token(NamedTuple):
    kind: Literal["number", "variable", "sign", "equals", "word", "other"]
    text: str
    spaced: bool
    """Whether a space stands before it."""
    scale: float = 1


class Operation(NamedTuple):
    apply: Callable[..., float]
    operands: tuple["Node", ...]


# A written number, a fixed one such as the 100 of a percent sign, a variable's name, or an operation.
Node = Value | float | str | Operation


def _choose(count: float, chosen: float) -> float:
    return math.gamma(count + 1) / math.gamma(chosen + 1) / math.gamma(count - chosen + 1)


FUNCTIONS: dict[str, tuple[int, Callable[..., float]]] = {
    "\\frac": (2, operator.truediv),
    "\\binom": (2, _choose),
    "\\dbinom": (2, _choose),
    "\\sqrt": (1, math.sqrt),
}
BRACKETS = {"(": ")", "{": "}", "[": "]"}
SIGNS = frozenset({*"+-*/^%!", "\\pi", *FUNCTIONS, *BRACKETS, *BRACKETS.values()})


@dataclass(frozen=True, slots=True)
class Expression:
    text: str
    root: Node
    numbers: tuple[Value, ...]
    variables: frozenset[str]

    @property
    def computes(self) -> bool:
        """False for a lone number or variable, with or without its sign."""
        return isinstance(self.root, Operation) and (len(self.numbers) > 1 or self.root.apply not in _ON_ONE_NUMBER)

    @property
    def is_fraction(self) -> bool:
        """True for 3/4, which may be a number as well as a division."""
        return bool(re.fullmatch(r"-?(?:\d+ ?)?(?:\d+/\d+|\\frac\{\d+\}\{\d+\})", self.text))

    @property
    def adds_unlike_scales(self) -> bool:
        """True for 2 km + 500 m and 1.5 million - 800,000, whose digits alone cannot be added."""
        sums = (node for node in nodes_of(self.root) if isinstance(node, Operation) and node.apply in _SUMS)
        return any(_scales_in(one.operands[0]) != _scales_in(one.operands[1]) for one in sums)

    def value(self) -> float | None:
        return evaluate(self.root)


def read_expression(tokens: Sequence[Token]) -> Expression | None:
    if not 0 < len(tokens) <= _LONGEST_SIDE:
        return None
    parser = _Parser(tokens)
    try:
        root = parser.sum()
    except SyntaxError:
        return None
    if not parser.finished:
        return None
    nodes = list(nodes_of(root))
    return Expression(
        "".join(" " * token.spaced + token.text for token in tokens).strip(),
        root,
        tuple(node for node in nodes if isinstance(node, Value)),
        frozenset(node for node in nodes if isinstance(node, str)),
    )


def evaluate(node: Node, in_base_units: bool = False) -> float | None:
    """None for a formula with a variable, and for one that has no value."""
    try:
        amount = _amount(node, in_base_units)
    except (ValueError, ArithmeticError):
        return None
    return amount if abs(amount) < _LARGEST else None


def nodes_of(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Operation):
            waiting += reversed(node.operands)


def _scales_in(node: Node) -> set[float]:
    return {one.scale for one in nodes_of(node) if isinstance(one, Value)} - {1}


class _Parser:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens, self._position = tokens, 0

    @property
    def finished(self) -> bool:
        return self._position >= len(self._tokens)

    def sum(self) -> Node:
        node = self._product()
        while sign := self._take("+", "-"):
            node = Operation(operator.add if sign == "+" else operator.sub, (node, self._product()))
        return node

    def _product(self) -> Node:
        node = self._signed()
        while True:
            if self._take("*"):
                node = Operation(operator.mul, (node, self._signed()))
            elif self._take("/"):
                node = Operation(operator.truediv, (node, self._divisor()))
            elif self._peek().kind == "variable" or self._peek().text in ("(", "[", "\\pi", *FUNCTIONS):
                node = Operation(operator.mul, (node, self._power()))
            else:
                return node

    def _divisor(self) -> Node:
        """In 6 / 1/2, the spaces show that the half is one number."""
        if self._peek().spaced and self._fraction_follows():
            return self._fraction()
        return self._signed()

    def _signed(self) -> Node:
        return Operation(operator.neg, (self._signed(),)) if self._take("-") else self._power()

    def _power(self) -> Node:
        node = self._atom()
        while sign := self._take("%", "!"):
            node = Operation(_percent if sign == "%" else _factorial, (node,))
        return Operation(math.pow, (node, self._signed())) if self._take("^") else node

    def _atom(self) -> Node:
        token = self._peek()
        self._position += 1
        if token.kind == "number":
            whole = _number(token)
            return Operation(operator.add, (whole, self._fraction())) if self._is_mixed_number(token) else whole
        if token.kind == "variable":
            return token.text
        if token.text == "\\pi":
            return math.pi
        if token.text == "\\sqrt" and self._peek().text == "[":
            degree = self._atom()
            return Operation(math.pow, (self._atom(), Operation(operator.truediv, (1.0, degree))))
        if token.text in FUNCTIONS:
            count, function = FUNCTIONS[token.text]
            return Operation(function, tuple(self._atom() for _ in range(count)))
        if token.text in BRACKETS:
            inside = self.sum()
            if self._take(BRACKETS[token.text]):
                return inside
        raise SyntaxError(token.text)

    def _is_mixed_number(self, whole: Token) -> bool:
        texts = [self._peek(ahead).text for ahead in range(7)]
        is_latex = texts[0] == "\\frac" and texts[2].isdigit() and texts[5].isdigit() and texts[3] == texts[6] == "}"
        is_proper = (is_latex and float(texts[2]) < float(texts[5])) or self._fraction_follows()
        return whole.text.isdigit() and is_proper

    def _fraction_follows(self) -> bool:
        over, sign, under = (self._peek(ahead) for ahead in range(3))
        return over.kind == under.kind == "number" and sign.text == "/" and not (sign.spaced or under.spaced)

    def _fraction(self) -> Node:
        if self._peek().text == "\\frac":
            return self._atom()
        self._position += 3
        return Operation(operator.truediv, (_number(self._peek(-3)), _number(self._peek(-1))))

    def _peek(self, ahead: int = 0) -> Token:
        position = self._position + ahead
        return self._tokens[position] if position < len(self._tokens) else Token("other", "", False)

    def _take(self, *signs: str) -> str | None:
        token = self._peek()
        if token.kind != "sign" or token.text not in signs:
            return None
        self._position += 1
        return token.text


def _number(token: Token) -> Value:
    return Value(float(token.text.replace(",", "")), token.text, scale=token.scale)


def _percent(amount: float) -> float:
    return amount / 100


def _factorial(amount: float) -> float:
    return math.gamma(amount + 1)


_ON_ONE_NUMBER = (operator.neg, _percent)
_SUMS = (operator.add, operator.sub)


def _amount(node: Node, in_base_units: bool) -> float:
    if isinstance(node, Operation):
        return node.apply(*(_amount(operand, in_base_units) for operand in node.operands))
    if isinstance(node, str):
        raise ValueError(node)
    return node.amount * (node.scale if in_base_units else 1) if isinstance(node, Value) else node
