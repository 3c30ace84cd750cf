"""Hold a response's true calculations against those of the reference."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crystal_bench.scoring.checking.arithmetic import Equation
from crystal_bench.scoring.checking.expressions import Node, Operation, evaluate, nodes_of

# These turn a share into a percentage or its complement, and may be left out.
_UNITS = (1, 100)
_ROUNDING = 5e-3


class Calculation(NamedTuple):
    """One operation, such as the 4 * 6 of 4 * 6 + 5."""

    operation: Operation
    result: float
    is_last: bool
    """Whether it gives its equation's result, and not a value on the way."""

    def follows(self, other: "Calculation") -> bool:
        """True if this reaches the other's result from the other's numbers, however it groups them."""
        return _is_same_result(self.result, other.result) and self._uses_only(other) and other._uses_only(self)

    def _uses_only(self, other: "Calculation") -> bool:
        inner = (node for operand in other.operation.operands for node in nodes_of(operand))
        amounts = [*_UNITS, *(amount for node in inner if (amount := evaluate(node)) is not None)]
        return all(_is_among(operand, amounts) for operand in self.operation.operands)


def calculations_of(equation: Equation) -> Iterator[Calculation]:
    for side in equation.sides:
        if side and side.computes and (whole := side.value()) is not None:
            for node in nodes_of(side.root):
                if isinstance(node, Operation) and (result := evaluate(node)) is not None:
                    yield Calculation(node, result, _is_same_result(result, whole))


def _is_same_result(one: float, other: float) -> bool:
    return any(math.isclose(one * scale, other, rel_tol=_ROUNDING) for scale in (1, 100, 0.01))


def _is_among(node: Node, amounts: Sequence[float]) -> bool:
    """An operand is there if its value is, or all that it is made of."""
    amount = evaluate(node)
    if amount is not None and any(math.isclose(amount, one, rel_tol=_ROUNDING) for one in amounts):
        return True
    return isinstance(node, Operation) and all(_is_among(operand, amounts) for operand in node.operands)
