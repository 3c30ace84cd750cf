"""The one schema of a built dataset, and the statistics that its card shows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from crystal_bench.records import Reference
from crystal_bench.scoring.difficulty import complexity, level

REVIEW_STATES = ("person", "model")


def features(reviewed: bool = False) -> Any:
    """`review` exists only in datasets whose chains went through `crystal references`."""
    from datasets import Features, Image, List, Value

    text = Value("string")
    return Features(
        id=text,
        image=Image(),
        question=text,
        choices=List(text),
        answer=text,
        reference_steps=List(text),
        source=text,
        difficulty=text,
        complexity=Value("float64"),
        **({"review": text} if reviewed else {}),
    )


def dataset_row(reference: Reference, image: bytes | None) -> dict[str, Any]:
    answer = "".join(reference.gold[:1])
    score = complexity(reference.question, answer, len(reference.steps))
    return {
        "id": reference.id,
        "image": {"bytes": image, "path": None} if image else None,
        "question": reference.question,
        "choices": list(reference.choices),
        "answer": answer,
        "reference_steps": list(reference.steps),
        "source": reference.source,
        "difficulty": reference.difficulty or level(score),
        "complexity": score,
    }


@dataclass
class Statistics:
    """Counts for one split."""

    rows: int = 0
    images: int = 0
    steps: Counter[int] = field(default_factory=Counter)
    source: Counter[str] = field(default_factory=Counter)
    difficulty: Counter[str] = field(default_factory=Counter)
    review: Counter[str] = field(default_factory=Counter)

    def add(self, row: dict[str, Any]) -> None:
        self.rows += 1
        self.images += row["image"] is not None
        self.steps[len(row["reference_steps"])] += 1
        for name in ("source", "difficulty", "review"):
            if row.get(name):
                getattr(self, name)[row[name]] += 1

    def lines(self) -> dict[str, str]:
        if not self.rows:
            return {"Rows": "0"}
        mean = sum(steps * rows for steps, rows in self.steps.items()) / self.rows
        lines = {
            "Rows": f"{self.rows:,}",
            "With an image": f"{self.images:,}",
            "Reference steps": f"{mean:.1f} on average, from {min(self.steps)} to {max(self.steps)}",
            "Sources": _listed(self.source),
            "Difficulty": _listed(self.difficulty),
        }
        if self.review:
            lines["Approved by a person"] = f"{self.review['person']:,}"
            lines["Validated only by a model"] = f"{self.review['model']:,}"
        return lines


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common()) or "none"
