"""HTML views, shared by the Space and the static report. Every picture is a pure function of the scores."""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from crystal_bench.errors import InputError
from crystal_bench.images import question_pages, thumbnail_url
from crystal_bench.prompt import with_options
from crystal_bench.records import Question, SampleScore
from crystal_bench.reporting import wording
from crystal_bench.reporting.maths import with_maths
from crystal_bench.reporting.probes import Trial
from crystal_bench.scoring.cpr import sample_reward
from crystal_bench.scoring.metrics import METRICS
from crystal_bench.scoring.summary import Scores

STYLE = (files("crystal_bench.reporting") / "templates" / "style.css").read_text("utf-8")

_HEAT_MAP_SIDE = 64
_SCATTER_CELLS = 20
_LONGEST_EDGE = 640


def _scatter(report: Scores) -> list[tuple[float, float, int]]:
    """Group samples by recall and precision, as many fall on one spot."""
    cells = Counter(
        (round(s.recall * _SCATTER_CELLS), round(s.precision * _SCATTER_CELLS))
        for s in report.samples
        if s.recall is not None and s.precision is not None
    )
    return [(x / _SCATTER_CELLS, y / _SCATTER_CELLS, count) for (x, y), count in cells.most_common()]


def _fullest_cell(reports: Mapping[str, Scores]) -> int:
    """Plots that stand side by side share one scale."""
    return max((count for report in reports.values() for _, _, count in _scatter(report)), default=1)


_templates = Environment(
    loader=PackageLoader("crystal_bench.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    wording=wording,
    metrics=METRICS,
    reward=sample_reward,
    scatter=_scatter,
    fullest_cell=_fullest_cell,
    heat_map_side=_HEAT_MAP_SIDE,
)
_templates.tests["holding"] = operator.contains
_templates.filters["maths"] = with_maths


def sample_view(sample: SampleScore, trials: Sequence[Trial] = ()) -> str:
    return _view("sample", sample, trials)


def question_view(
    question: str, image_urls: Sequence[str], facts: Mapping[str, str], steps: tuple[str, ...] = ()
) -> str:
    return _view("question", question, image_urls, facts, steps)


def pictures_view(question: Question, longest_edge: int) -> str:
    try:
        urls = [thumbnail_url(page, longest_edge) for page in question_pages(question)]
    except InputError:
        return message_view("This question's pictures cannot be read.")
    return question_view("", urls, {}) if urls else ""


def summary_view(summary: Mapping[str, Any]) -> str:
    return _view("summary", summary)


def list_view(title: str, items: Sequence[str]) -> str:
    return _view("titled_list", title, items)


def message_view(text: str) -> str:
    return _view("message", text)


def note_view(text: str, is_busy: bool = False) -> str:
    return _view("note", text, is_busy)


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(**values)


def _view(name: str, *values: Any) -> str:
    return f'<div class="crystal">{getattr(_templates.get_template("views.html").module, name)(*values)}</div>'


def report_html(report: Scores) -> str:
    return f"<style>{STYLE}</style>{summary_view(report.summary)}"


def sample_html(sample: SampleScore) -> str:
    question = sample.reference
    text = question_view(with_options(question.text, question.choices), (), {"Id": question.id})
    return f"<style>{STYLE}</style>{pictures_view(question, _LONGEST_EDGE)}{text}{sample_view(sample)}"
