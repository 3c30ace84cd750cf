"""The paper's ablation: does the ranking of runs hold across encoders and thresholds?"""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from crystal_bench.reporting.figures import MARKERS, colour, house_style
from crystal_bench.scoring.encoding import PAPER_ENCODER
from crystal_bench.scoring.matching import PAPER_THRESHOLD, align, match_f1
from crystal_bench.scoring.summary import Scores

SWEEP_FORMAT = 1
ENCODERS = (
    PAPER_ENCODER,
    *(f"sentence-transformers/all-{name}-v2" for name in ("MiniLM-L6", "MiniLM-L12", "mpnet-base")),
)
THRESHOLDS = (0.30, 0.35, 0.40, 0.45, 0.50)


def short_name(encoder: str) -> str:
    return encoder.rpartition("/")[2].partition("@")[0]


def sweep_cell(encoder: str, reports: Mapping[str, Scores], threshold: float) -> dict[str, Any]:
    """Match again at this threshold, from the cosines that one encoder gave."""

    def mean_f1(report: Scores) -> float:
        alignments = (sample.alignment for sample in report.samples if sample.chain is not None)
        return fmean(match_f1(align(one.predicted, one.reference, one.similarity, threshold)) for one in alignments)

    return {
        "encoder": encoder,
        "threshold": threshold,
        "match_f1": {name: mean_f1(one) for name, one in reports.items()},
    }


def with_rank_agreement(cells: list[dict[str, Any]]) -> dict[str, Any]:
    """Agreement is Kendall's τ-b with the first encoder at the paper's threshold, and None where nothing is ranked."""
    from scipy import stats

    base = next((cell for cell in cells if cell["threshold"] == PAPER_THRESHOLD), cells[0])

    def agreement(cell: dict[str, Any]) -> float | None:
        scores = [list(one["match_f1"].values()) for one in (base, cell)]
        return float(stats.kendalltau(*scores).statistic) if all(len(set(side)) > 1 for side in scores) else None

    return {
        "format": SWEEP_FORMAT,
        "base": {"encoder": base["encoder"], "threshold": base["threshold"]},
        "cells": [cell | {"rank_agreement": agreement(cell)} for cell in cells],
    }


def plot_sweep(sweep: Mapping[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    encoders = list(dict.fromkeys(cell["encoder"] for cell in sweep["cells"]))
    names = list(sweep["cells"][0]["match_f1"])
    with house_style():
        figure = Figure(figsize=(2.2 + 2.8 * len(encoders), 3.4), layout="constrained")
        panels = figure.subplots(1, len(encoders), sharey=True, squeeze=False)[0]
        for panel, encoder in zip(panels, encoders, strict=True):
            cells = [cell for cell in sweep["cells"] if cell["encoder"] == encoder]
            thresholds = [cell["threshold"] for cell in cells]
            for position, name in enumerate(names):
                scores = [cell["match_f1"][name] for cell in cells]
                panel.plot(thresholds, scores, color=colour(position), marker=MARKERS[position % len(MARKERS)])
            panel.set(title=short_name(encoder), xlabel="Threshold τ", xticks=thresholds)
        panels[0].set_ylabel("Match F1")
        figure.legend(panels[0].lines, names, loc="outside right upper", frameon=False)
        figure.savefig(path, dpi=120)
