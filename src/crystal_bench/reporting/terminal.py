"""Rich views of a summary and of an alignment."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from crystal_bench.records import SampleScore, StepCheck
from crystal_bench.reporting import wording


def as_text(value: object, style: str = "") -> Text:
    """Neither Rich markup nor a terminal's escape codes take effect in it."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", str(value)), style=style, overflow="fold")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> Table:
    view = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(header):
        view.add_column(as_text(name), justify="left" if position < text_columns else "right", overflow="fold")
    for row in rows:
        view.add_row(*(cell if isinstance(cell, Text) else as_text(cell) for cell in row))
    return view


def summary_view(summary: Mapping[str, Any]) -> RenderableType:
    rates = [
        (wording.label(summary, metric), wording.mean(summary, metric), wording.interval(summary, metric.key))
        for metric in wording.shown_metrics(summary)
    ]
    parts: list[RenderableType] = [table((f"{summary['samples']:,} samples", "Mean", "95% interval"), rates)]
    shown = wording.headline_metrics(summary)
    for title, groups in wording.breakdowns(summary).items():
        rows = [
            (group, f"{means['samples']:,}", *(wording.mean(means, metric) for metric in shown))
            for group, means in groups.items()
        ]
        parts.append(table((title, "Samples", *(metric.label for metric in shown)), rows))
    in_reference = f" and {summary['reference_steps']:.1f} in the reference" if summary["reference_steps"] else ""
    facts = {
        "Steps": f"{summary['steps']:.1f} predicted{in_reference}, on average",
        "Diagnoses": wording.counts(summary["diagnoses"]),
        "Statuses": wording.counts(summary["statuses"]),
        "Tokens": wording.counts(summary.get("tokens", {})).replace("_tokens", ""),
    }
    return Group(*parts, *(as_text(f"{name}: {fact}") for name, fact in facts.items() if fact))


def alignment_view(sample: SampleScore) -> RenderableType:
    alignment = sample.alignment
    by_reference = {match.reference: match for match in alignment.matches}

    def predicted(position: int) -> str:
        return _step(alignment.predicted, alignment.predicted_checks, position)

    rows: list[tuple[str, Text, str]] = []
    for position in range(len(alignment.reference)):
        step = _step(alignment.reference, alignment.reference_checks, position)
        if match := by_reference.get(position):
            link = f"{match.similarity:.2f}" + ("" if match.in_order else " out of order")
            rows.append((step, as_text(link, "green" if match.in_order else "yellow"), predicted(match.predicted)))
        else:
            rows.append((step, as_text("missed", "red"), ""))
    rows += [("", as_text("unsupported", "magenta"), predicted(position)) for position in alignment.unsupported]
    return Group(
        as_text(sample.reference.question, "bold"),
        table(("Reference", "Cosine", "Predicted"), rows, text_columns=3),
        as_text(f"Answer {sample.answer!r}, gold {' or '.join(map(repr, sample.reference.gold))}."),
        as_text(f"Match F1 {wording.rate(sample.match_f1)}, Ordered F1 {wording.rate(sample.ordered_f1)}."),
        as_text(wording.diagnosis_sentence(sample)),
    )


def _step(steps: Sequence[str], checks: Sequence[StepCheck], position: int) -> str:
    reason = f" ({checks[position].outcome}: {checks[position].reason})" if checks and checks[position].reason else ""
    return f"{position + 1}. {steps[position]}{reason}"
