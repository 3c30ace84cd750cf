"""Results go to standard output; progress and warnings to standard error."""

import json
import logging
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from rich.console import Console, RenderableType
from typer import Exit

from crystal_bench.reporting.terminal import as_text, summary_view
from crystal_bench.reporting.wording import ON_REQUEST, showing
from crystal_bench.scoring.text.printable import printable

_WIDTH_IN_A_PIPE = 160


class WarningFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"Warning: {printable(record.getMessage())}"


def say(text: str = "", end: str = "\n") -> None:
    print(printable(text), end=end)


def show(view: RenderableType) -> None:
    Console(width=None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE, highlight=False).print(view)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show_footer(signature: str, notes: Iterable[str]) -> None:
    say(f"Signature: {signature}")
    for note in notes:
        show(as_text(f"Note: {note}", "yellow"))


def show_summary(summary: Mapping[str, Any], as_json: bool, all_metrics: bool) -> None:
    if as_json:
        print(json.dumps(summary, indent=2))
        for note in summary["notes"]:
            tell(f"Note: {note}")
    else:
        show(summary_view(showing(summary, ON_REQUEST if all_metrics else ())))
        show_footer(summary["signature"], summary["notes"])


def exit_if_a_judge_failed(summary: Mapping[str, Any]) -> None:
    if failed := summary["statuses"].get("judge_failed"):
        tell(f"Error: the judge gave no verdict on {failed:,} sample(s). Run the same command again to retry them.")
        raise Exit(1)
