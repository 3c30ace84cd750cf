"""Rich views of a summary and of an alignment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from crystal_bench.prompt import with_pictures_named
from crystal_bench.records import Alignment, SampleScore
from crystal_bench.reporting import wording
from crystal_bench.scoring.text.printable import printable

_COLOURS = {"verified": "green", "rejected": "red", "ignored": "dim"}


def as_text(value: object, style: str = "") -> Text:
    """Neither Rich markup nor a terminal's escape codes take effect in it."""
    return Text(printable(value), style=style, overflow="fold")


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
    parts: list[RenderableType] = [
        table((wording.marked(f"{summary['samples']:,} samples", summary), "Mean", "95% interval"), rates)
    ]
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
        **wording.facts(summary),
    }
    return Group(*parts, *(as_text(f"{name}: {fact}") for name, fact in facts.items() if fact))


def alignment_view(sample: SampleScore) -> RenderableType:
    alignment = sample.alignment
    scores = {"Match F1": sample.match_f1, "Ordered F1": sample.ordered_f1, "Verified F1": sample.verified_f1}
    return Group(
        as_text(with_pictures_named(sample.reference.question), "bold"),
        *(_checked_chains(alignment) if alignment.reference_checks else [_matched_topics(alignment)]),
        as_text(f"Answer {sample.answer!r}, gold {' or '.join(map(repr, sample.reference.gold))}."),
        as_text(", ".join(f"{name} {score:.3f}" for name, score in scores.items() if score is not None) + "."),
        as_text(wording.diagnosis_sentence(sample)),
    )


def _matched_topics(alignment: Alignment) -> Table:
    by_reference = {match.reference: match for match in alignment.matches}

    def predicted(position: int) -> str:
        return f"{position + 1}. {alignment.predicted[position]}"

    rows: list[tuple[str, Text, str]] = []
    for position, text in enumerate(alignment.reference):
        step = f"{position + 1}. {text}"
        if match := by_reference.get(position):
            link = f"{match.similarity:.2f}" + ("" if match.in_order else " out of order")
            rows.append((step, as_text(link, "blue" if match.in_order else "yellow"), predicted(match.predicted)))
        else:
            rows.append((step, as_text("missed", "red"), ""))
    rows += [("", as_text("unsupported", "magenta"), predicted(position)) for position in alignment.unsupported]
    return table(("Reference", "Cosine", "Predicted"), rows, text_columns=3)


def _checked_chains(alignment: Alignment) -> Iterator[Table]:
    for title, steps, checks, words in (
        ("Reference", alignment.reference, alignment.reference_checks, wording.REFERENCE_OUTCOMES),
        ("Predicted", alignment.predicted, alignment.predicted_checks, wording.OUTCOMES),
    ):
        rows = [
            (f"{number}. {step}", as_text(words[check.outcome], _COLOURS[check.outcome]), wording.finding(check))
            for number, (step, check) in enumerate(zip(steps, checks, strict=True), start=1)
        ]
        yield table((title, "Finding", "Why"), rows, text_columns=3)
