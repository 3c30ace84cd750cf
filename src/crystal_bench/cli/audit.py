"""`crystal audit`."""

import json
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from crystal_bench.cli.options import Json, ScoringOptions, with_option_groups
from crystal_bench.cli.output import say, show, show_footer
from crystal_bench.datasets.prediction_files import run_names
from crystal_bench.errors import InputError
from crystal_bench.records import Question
from crystal_bench.reporting import wording
from crystal_bench.reporting.auditing.estimates import Estimate, audit_figures
from crystal_bench.reporting.auditing.labelled import Labelled, read_labelled
from crystal_bench.reporting.terminal import table
from crystal_bench.scoring.notes import judge_notes

_AUDIT_FORMAT = 1
_EASIER_TASK = (
    "The checker sees a reference and the gold answer, so first-error F1 is not comparable with ProcessBench's."
)


@with_option_groups
def audit(
    labelled: Annotated[list[Path], typer.Argument(metavar="LABELLED...", help="Files of chains with their labels.")],
    scoring: ScoringOptions,
    half: Annotated[
        Literal["tuning", "held-out"] | None, typer.Option(help="Use one half of the questions, split by their hash.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=COLUMN", help="Name a column, as in first_error=label.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure the step checker on chains that are labelled sound or faulty."""
    scorer = replace(scoring, verify=True).scorer()
    files = {
        name: _half(read_labelled(path, column or []), half, path)
        for name, path in zip(run_names(labelled), labelled, strict=True)
    }
    figures, notes = {}, [_EASIER_TASK]
    for name, chains in files.items():
        report = scorer.score([one.prediction for one in chains], [one.question for one in chains])
        notes += [f"{name}: {note}" for note in judge_notes(report.samples)]
        if "step_judge" in report.summary:
            notes.append(f"{name}: the step judge had {wording.judge_totals(report.summary['step_judge'])}.")
        figures[name] = audit_figures(chains, report.samples)
    if as_json:
        say(
            json.dumps(
                {"format": _AUDIT_FORMAT, "signature": scorer.signature, "sets": figures, "notes": notes}, indent=2
            )
        )
        return
    for name, found in ((name, found) for name, found in figures.items() if found):
        rows = [
            (
                one["label"],
                _cell(one),
                f"{one['chains']:,}",
                "\n".join(f"{what} {_cell(value)}" for what, value in one["baselines"].items()),
            )
            for one in found.values()
        ]
        show(table((name, "Value (95% interval)", "Chains or steps", "Baselines"), rows, text_columns=4))
    show_footer(scorer.signature, notes)


def _half(chains: list[Labelled], half: str | None, path: Path) -> list[Labelled]:
    """Split by question, so that none is on both sides."""
    parity = {"tuning": 0, "held-out": 1}.get(half or "")
    kept = [one for one in chains if parity in (None, _hash(one.question) % 2)]
    if not kept:
        raise InputError(f"{path} has no question in the {half} half. Leave out --half.")
    return kept


def _hash(question: Question) -> int:
    """One question may be asked of many pictures, so a `group` column comes first."""
    return zlib.crc32(question.groups.get("group", question.question).encode(errors="replace"))


def _cell(estimate: Estimate) -> str:
    value, interval = estimate["value"], estimate["interval"]
    if value is None:
        return "too few labels"
    return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f})" if interval else f"{value:.2f} (no interval)"
