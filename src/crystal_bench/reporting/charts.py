"""A comparison's bar charts, as SVG for the page and PDF for a paper."""

import base64
import io
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from crystal_bench.reporting import wording

_MOST_GROUPS = 20
_LONGEST_LABEL = 32


class Chart(NamedTuple):
    title: str
    svg: str
    pdf: str
    """Both are data URLs."""


def charts(comparison: Mapping[str, Any]) -> Iterator[Chart]:
    runs = {run["name"]: run for run in comparison["runs"]}
    top = comparison["runs"][0]
    metrics = wording.headline_metrics(top)
    step_score = [metric for metric in metrics if metric.key in ("match_f1", "verified_f1")][-1:]
    bars = {
        "Samples with each diagnosis": {name: wording.diagnoses(run) for name, run in runs.items()},
        "Samples with each kind of error": {name: run.get("errors", {}).get("kinds", {}) for name, run in runs.items()},
        "Tokens": {name: run.get("tokens", {}) for name, run in runs.items()},
    }
    for title in wording.breakdowns(top):
        for metric in dict.fromkeys([*metrics[:1], *step_score]):
            bars[f"{metric.label} by {title.lower()}"] = {
                name: {group: means.get(metric.key) for group, means in wording.breakdowns(run).get(title, {}).items()}
                for name, run in runs.items()
            }
    for title, values in bars.items():
        if any(any(by_group.values()) for by_group in values.values()):
            yield _bar_chart(title, values)


def _bar_chart(title: str, values: Mapping[str, Mapping[str, float | None]]) -> Chart:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    groups = list(dict.fromkeys(group for by_group in values.values() for group in by_group))
    if len(groups) > _MOST_GROUPS:
        title, groups = f"{title}: the first {_MOST_GROUPS} of {len(groups):,}", groups[:_MOST_GROUPS]
    height = 0.8 / len(values)
    with rc_context({"text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "crystal"}):
        figure = Figure(figsize=(5, 1 + 0.2 * (len(groups) * (len(values) + 0.6) + len(values))), layout="constrained")
        panel = figure.subplots()
        drawn = []
        for position, by_group in enumerate(values.values()):
            sizes = [by_group.get(group) for group in groups]
            bars = panel.barh(
                [row + position * height for row in range(len(groups))], [size or 0 for size in sizes], height
            )
            labels = ["" if size is None else f"{size:,}" if isinstance(size, int) else f"{size:.2f}" for size in sizes]
            panel.bar_label(bars, labels, padding=2, fontsize=8)
            drawn.append(bars)
        middles = [row + 0.4 - height / 2 for row in range(len(groups))]
        panel.set_yticks(middles, [group.replace("_tokens", "")[:_LONGEST_LABEL] for group in groups])
        panel.invert_yaxis()
        panel.margins(x=0.15)
        panel.spines[["top", "right"]].set_visible(False)
        figure.suptitle(title, fontsize=11)
        figure.legend(
            [bars.patches[0] for bars in drawn],
            [name[: 2 * _LONGEST_LABEL] for name in values],
            loc="outside lower center",
            frameon=False,
            fontsize=9,
        )
        return Chart(title, _data_url(figure, "svg", "image/svg+xml"), _data_url(figure, "pdf", "application/pdf"))


def _data_url(figure: Any, suffix: str, media_type: str) -> str:
    figure.savefig(file := io.BytesIO(), format=suffix)
    return f"data:{media_type};base64,{base64.b64encode(file.getvalue()).decode()}"
