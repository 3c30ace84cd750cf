"""A comparison's bar charts. The page draws them itself, and offers each as SVG and PDF for a paper."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from crystal_bench.reporting import wording
from crystal_bench.reporting.figures import colour, house_style
from crystal_bench.reporting.probes import with_the_repeat

_MOST_GROUPS = 20
_LONGEST_LABEL = 32

_Summary = Mapping[str, Any]


@dataclass(frozen=True)
class BarChart:
    title: str
    axis: str
    """What a bar's length is, with the number of samples."""
    values: Mapping[str, Mapping[str, float | None]]
    """By run, and then by group."""
    tag: str | None = None
    """With a group's name, this gives the filter that leads to the bar's samples."""
    absent: int | None = None
    """The value of a group that a run does not have. For a count, that is 0."""

    @cached_property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(group for by_group in self.values.values() for group in by_group))[:_MOST_GROUPS]

    @property
    def caption(self) -> str:
        total = len({group for by_group in self.values.values() for group in by_group})
        return self.title + (f": the first {_MOST_GROUPS} of {total:,}" if total > _MOST_GROUPS else "")

    @cached_property
    def longest(self) -> float:
        return max([1, *(value or 0 for by_group in self.values.values() for value in by_group.values())])

    @staticmethod
    def label(value: float | None) -> str:
        return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.2f}"

    @house_style()
    def figure(self) -> Any:
        from matplotlib.figure import Figure

        groups, runs = self.groups, len(self.values)
        height = 0.8 / runs
        figure = Figure(figsize=(5, 1.3 + 0.2 * (len(groups) * (runs + 0.6) + runs)), layout="constrained")
        panel = figure.subplots()
        drawn = []
        for position, by_group in enumerate(self.values.values()):
            sizes = [by_group.get(group) for group in groups]
            bars = panel.barh(
                [row + position * height for row in range(len(groups))],
                [size or 0 for size in sizes],
                height,
                color=colour(position),
            )
            panel.bar_label(bars, list(map(self.label, sizes)), padding=2, fontsize=8)
            drawn.append(bars.patches[0])
        panel.set_yticks(
            [row + 0.4 - height / 2 for row in range(len(groups))], [one[:_LONGEST_LABEL] for one in groups]
        )
        panel.set_xlabel(self.axis)
        panel.locator_params(axis="x", integer=self.longest > 1)
        panel.invert_yaxis()
        panel.margins(x=0.15)
        figure.suptitle(self.caption, fontsize=11)
        names = [name[: 2 * _LONGEST_LABEL] for name in self.values]
        figure.legend(drawn, names, loc="outside lower center", frameon=False, fontsize=9)
        return figure


def charts(comparison: Mapping[str, Any]) -> list[BarChart]:
    return [chart for chart in _all_charts(comparison) if any(any(one.values()) for one in chart.values.values())]


def probe_chart(comparison: Mapping[str, Any], probed: Mapping[str, _Summary]) -> BarChart:
    """Every run has its place, probed or not, so that it keeps its colour."""
    changed = {
        wording.marked(run["name"], run): {
            test: one["changed"] for test, one in with_the_repeat(probed[run["name"]]).items() if one["asked"]
        }
        if run["name"] in probed
        else {}
        for run in comparison["runs"]
    }
    return BarChart("Answers that change when asked again", "Share of the questions asked", changed, "answer changed")


def _all_charts(comparison: Mapping[str, Any]) -> Iterator[BarChart]:
    top = comparison["runs"][0]

    def by_run(values: Callable[[_Summary], Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
        return {wording.marked(run["name"], run): values(run) for run in comparison["runs"]}

    def of_samples(title: str, tag: str, counts: Callable[[_Summary], Mapping[str, int]]) -> BarChart:
        return BarChart(title, f"Samples (n = {top['samples']:,})", by_run(counts), tag, absent=0)

    if "errors" in top:
        yield of_samples("Diagnoses", "diagnosis", wording.diagnoses)
    yield of_samples("The cause of the first error", "cause", wording.causes)
    yield of_samples("Required checks that are not done", "check", _undone_checks)
    yield of_samples("Where in the chain the first shown error comes", "first error", partial(_errors, "position"))
    yield of_samples("Samples with each kind of error or gap", "error", partial(_errors, "kinds"))
    metrics = wording.headline_metrics(top)
    step_score = [metric for metric in metrics if metric.key in ("match_f1", "verified_f1")][-1:]
    for title in wording.breakdowns(top):
        for metric in dict.fromkeys([*metrics[:1], *step_score]):
            axis = f"Mean {metric.label} (n = {top['samples']:,} in all)"
            yield BarChart(f"{metric.label} by {title.lower()}", axis, by_run(partial(_means, title, metric.key)))
    tokens = by_run(lambda run: {name.removesuffix("_tokens"): count for name, count in run.get("tokens", {}).items()})
    yield BarChart("Tokens", f"Tokens in all (n = {top['samples']:,})", tokens)


def _errors(by: str, run: _Summary) -> dict[str, int]:
    return run["errors"][by] if "errors" in run else {}


def _means(title: str, metric: str, run: _Summary) -> dict[str, float | None]:
    return {group: means.get(metric) for group, means in wording.breakdowns(run).get(title, {}).items()}


def _undone_checks(run: _Summary) -> dict[str, int]:
    checks = run.get("checks", {}).items()
    return {f"{name} is {how}": counts[how] for name, counts in checks for how in ("skipped", "wrong") if counts[how]}
