"""The paper's two figures, and the look that all saved figures share."""

import base64
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from markupsafe import Markup

from crystal_bench.reporting import wording
from crystal_bench.scoring.metrics import METRICS

# Okabe and Ito's, which colour-blind readers can tell apart. Each run also has a marker of its own.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
MARKERS = "osD^v<>P*"

_INK, _GREY = "#111111", "#888888"
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}
_LONGEST_NAME = 48


@contextmanager
def house_style() -> Iterator[None]:
    """Names stay text, and fonts stay fonts, as journals ask."""
    from matplotlib import rc_context

    settings: Any = {"text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "crystal"}
    settings |= dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), _INK)
    with rc_context(settings | {"axes.spines.top": False, "axes.spines.right": False}):
        yield


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def paper_figures(comparison: Mapping[str, Any]) -> dict[str, Any]:
    """Return matplotlib figures by name. One whose scores the runs lack is left out."""
    top = comparison["runs"][0]
    accuracy = wording.shown_metrics(top)[0].key if top["accuracy"] is not None else "accuracy"
    axes = {"accuracy_against_match_f1": ("match_f1", accuracy), "precision_against_recall": ("recall", "precision")}
    return {name: _scatter(comparison, *keys) for name, keys in axes.items() if None not in map(top.get, keys)}


@house_style()
def _scatter(comparison: Mapping[str, Any], x: str, y: str) -> Any:
    from matplotlib.figure import Figure

    runs, baselines = comparison["runs"], comparison["baselines"]
    figure = Figure(figsize=(4.6, 4.0 + 0.2 * (len(runs) + len(baselines))), layout="constrained")
    panel = figure.subplots()
    legend = []

    def mark(run: Mapping[str, Any], name: str, **look: Any) -> None:
        if run[x] is None or run[y] is None:
            return
        across, up = ([[abs(bound - run[key])] for bound in run["intervals"][key]] for key in (x, y))
        drawn = panel.errorbar(run[x], run[y], up, across, linestyle="", linewidth=1, clip_on=False, **look)
        legend.append((drawn[0], name if len(name) <= _LONGEST_NAME else f"…{name[-_LONGEST_NAME:]}"))

    for position, run in enumerate(runs):
        look = {"color": colour(position), "marker": MARKERS[position % len(MARKERS)]}
        mark(run, wording.marked(run["name"], run), **look, zorder=4)
    for run, marker in zip(baselines, "os", strict=False):
        mark(run, f"baseline: {run['name']}", color=_GREY, marker=marker, markerfacecolor="none", zorder=3)
    if "accuracy" in y and (chance := runs[0].get("chance")):
        legend.append((panel.axhline(chance, color=_GREY, linestyle="--", linewidth=1), "accuracy by chance"))
    panel.set(xlabel=METRICS[x].label, ylabel=METRICS[y].label, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    panel.set_title(f"{comparison['questions']:,} questions, with 95% intervals", fontsize=9)
    panel.grid(color=_GREY, alpha=0.2)
    figure.legend(*zip(*legend, strict=True), loc="outside lower center", frameon=False, fontsize=9)
    return figure


def as_files(figure: Any) -> dict[str, str]:
    """Return a data URL for each file type."""
    return {
        suffix: f"data:{media_type};base64,{base64.b64encode(_saved(figure, suffix)).decode()}"
        for suffix, media_type in _MEDIA_TYPES.items()
    }


def as_inline_svg(figure: Any) -> Markup:
    """Its text takes the page's colour, in the dark too. matplotlib has escaped that text."""
    svg = _saved(
        figure, "svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    ).decode()
    return Markup(svg[svg.index("<svg") :].replace(f": {_INK}", ": currentColor"))


@house_style()
def _saved(figure: Any, suffix: str, **options: Any) -> bytes:
    figure.savefig(file := io.BytesIO(), format=suffix, **options)
    return file.getvalue()
