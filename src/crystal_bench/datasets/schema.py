"""The one schema of a built dataset, and the statistics that its card shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Self

from crystal_bench.records import Question
from crystal_bench.scoring.inputs.columns import REFERENCES, plain_name
from crystal_bench.scoring.inputs.difficulty import complexity, difficulty_title
from crystal_bench.scoring.inputs.questions import reference_row
from crystal_bench.scoring.inputs.rows import picture_cells

REVIEW_STATES = ("person", "model")
_ALWAYS_THERE = ("id", "question", "choices", "answer", "reference_steps", "source", "difficulty")

_RESERVED = {plain_name(name) for name in (*REFERENCES.names, "complexity", "difficulty_is_estimate")} - {"review"}


@dataclass(frozen=True, slots=True)
class Layout:
    """Which columns a dataset has. The default is the benchmark's; the others exist only where a row needs them."""

    several_pictures: bool = False
    """`images` then stands in the place of `image`."""
    used: frozenset[str] = frozenset()
    groups: tuple[str, ...] = ()

    @classmethod
    def of(cls, questions: Sequence[Question], several_pictures: bool) -> Self:
        used = {name for one in questions for name, cell in reference_row(one).items() if cell not in (None, "", [])}
        if any(one.difficulty and not one.difficulty_is_estimate for one in questions):
            used.add("difficulty_is_estimate")
        groups = dict.fromkeys(name for one in questions for name in one.groups)
        return cls(several_pictures, frozenset(used), tuple(groups))

    def features(self) -> Any:
        from datasets import Features, Image, List, Value

        text = Value("string")
        types = {
            "image": Image(),
            "images": List(Image()),
            "choices": List(text),
            "reference_steps": List(text),
            "other_references": List(List(text)),
            "facts": List(text),
            "table": List(List(text)),
            "complexity": Value("float64"),
            "tolerance": Value("float64"),
            "difficulty_is_estimate": Value("bool"),
        }
        return Features({name: types.get(name, text) for name in self.row(Question(""), [])})

    def row(self, question: Question, pictures: Sequence[bytes]) -> dict[str, Any]:
        row: dict[str, Any] = reference_row(question) | {"difficulty_is_estimate": question.difficulty_is_estimate}
        cells = [{"bytes": picture, "path": None} for picture in pictures]
        return {
            "id": question.id,
            **({"images": cells} if self.several_pictures else {"image": cells[0] if cells else None}),
            **{name: cell for name, cell in row.items() if name in _ALWAYS_THERE or name in self.used},
            "complexity": complexity(question.question, row["answer"], len(question.steps)),
            **{free_name(name): question.groups.get(name) for name in self.groups},
        }


def free_name(name: str) -> str:
    return f"{name}_original" if plain_name(name) in _RESERVED else name


@dataclass
class Statistics:
    """Counts for one split."""

    rows: int = 0
    images: int = 0
    several_chains: int = 0
    estimates: int = 0
    steps: Counter[int] = field(default_factory=Counter)
    source: Counter[str] = field(default_factory=Counter)
    difficulty: Counter[str] = field(default_factory=Counter)
    review: Counter[str] = field(default_factory=Counter)

    def add(self, row: dict[str, Any]) -> None:
        self.rows += 1
        self.images += bool(picture_cells(row))
        self.steps[len(row["reference_steps"])] += 1
        self.several_chains += bool(row.get("other_references"))
        self.estimates += bool(row["difficulty"]) and row.get("difficulty_is_estimate", True)
        for name in ("source", "difficulty", "review"):
            if row.get(name):
                getattr(self, name)[row[name]] += 1

    def lines(self) -> dict[str, str]:
        if not self.rows:
            return {"Rows": "0"}
        lines = {"Rows": f"{self.rows:,}", "With an image": f"{self.images:,}"}
        if lengths := [steps for steps in self.steps.elements() if steps]:
            lines["Reference steps"] = f"{fmean(lengths):.1f} on average, from {min(lengths)} to {max(lengths)}"
        if self.steps[0]:
            lines["Without reference steps"] = f"{self.steps[0]:,}"
        if self.several_chains:
            lines["With several chains"] = f"{self.several_chains:,}"
        lines["Sources"] = _listed(self.source)
        lines[difficulty_title(self.estimates, self.difficulty.total())] = _listed(self.difficulty)
        if self.review:
            lines["Approved by a person"] = f"{self.review['person']:,}"
            lines["Validated only by a model"] = f"{self.review['model']:,}"
        return lines


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common()) or "none"
