"""What a reference chain establishes, sentence by sentence, so that how it is cut into steps does not matter."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from crystal_bench.scoring.verified.claims import Claim
from crystal_bench.scoring.verified.task import Task
from crystal_bench.scoring.verified.values import Value, ValueIndex

Kind = Literal["reading", "worked", "formula", "observation", "argument", "conclusion", "scene", "given"]


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    """A `reading` is a number that had to be seen, and an `observation` a short fact in words. `worked` numbers,
    `formula`s and `argument`s belong to the reference's own route. A `conclusion` is the answer again, the `scene`
    says what kind of picture it is, and `given` is all that adds nothing to the question."""

    step: int
    claim: Claim
    kind: Kind
    value: Value | None = None
    subject: frozenset[str] = frozenset()
    """The words that say what the value is of."""
    roots: frozenset[float] = frozenset()
    """The sizes of the given and read numbers that the value rests on."""
    operands: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Reference:
    task: Task
    length: int
    facts: tuple[Fact, ...]
    by_value: ValueIndex[Fact]
    result: Fact | None
    """The number that it works its way to, if it is a calculation."""
    inputs: ValueIndex[Value]
    """The operands that it takes from neither the question nor its own work."""
    numbers: ValueIndex[Value]
    assignments: Mapping[str, list[Value]]
    """The values that it gives to each name, as in AB = 5."""
    is_plain_arithmetic: bool
    """Whether it needs no algebra. Only then can every number of a sound route be traced."""
    words: frozenset[str]

    def facts_with(self, value: Value) -> list[Fact]:
        return [fact for fact in dict.fromkeys(self.by_value.find(value)) if fact.value and fact.value.same(value)]

    def knows(self, value: Value) -> bool:
        return value in self.numbers or value in self.task.numbers

    def is_result(self, value: Value) -> bool:
        return bool(self.result and self.result.value and self.result.value.same(value))
