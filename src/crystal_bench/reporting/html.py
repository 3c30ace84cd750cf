"""HTML views, shared by the Space and the static report. Every picture is a pure function of the scores."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from crystal_bench.errors import InputError
from crystal_bench.images import data_url, question_pages, thumbnail_url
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
_SMALLER_EDGES = (2_048, 1_400, 1_000, 700, 480)
_PICTURE_CHARACTERS = 1_500_000
# A JPEG takes about this many for each pixel of its longest edge, so sizes that cannot fit are not tried.
_FEWEST_CHARACTERS_A_PIXEL = 40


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
    heat_map_side=_HEAT_MAP_SIDE,
)
_templates.filters["maths"] = with_maths


def sample_view(sample: SampleScore, trials: Sequence[Trial] = ()) -> str:
    return _view("sample", sample, trials)


def question_view(
    question: str, image_urls: Sequence[str], facts: Mapping[str, str], steps: tuple[str, ...] = ()
) -> str:
    return _view("question", question, image_urls, facts, steps)


def pictures_view(question: Question, most_characters: int = _PICTURE_CHARACTERS) -> str:
    """Each picture goes in whole, or else as large as its share of `most_characters` allows."""
    try:
        pages = question_pages(question)
        urls = [_url_within(page, most_characters // len(pages)) for page in pages]
    except InputError:
        return message_view("A picture of this question is missing, or cannot be read.")
    return question_view("", urls, {}) if urls else ""


def _url_within(page: bytes, most_characters: int) -> str:
    url = data_url(page)
    for edge in _SMALLER_EDGES:
        may_fit = edge * _FEWEST_CHARACTERS_A_PIXEL < most_characters or edge == _SMALLER_EDGES[-1]
        if len(url) > most_characters and may_fit:
            url = thumbnail_url(page, edge)
    return url


def list_view(title: str, items: Sequence[str]) -> str:
    return _view("titled_list", title, items)


def choice_view(questions: Mapping[int, str]) -> str:
    return _view("choice", questions)


def message_view(text: str) -> str:
    return _view("message", text)


def note_view(text: str, is_busy: bool = False) -> str:
    return _view("note", text, is_busy)


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(**values)


def _view(name: str, *values: Any) -> str:
    return f'<div class="crystal">{getattr(_templates.get_template("views.html").module, name)(*values)}</div>'


def report_html(report: Scores) -> str:
    return f"<style>{STYLE}</style>{_view('summary', report.summary)}"


def sample_html(sample: SampleScore) -> str:
    question = sample.reference
    text = question_view(with_options(question.text, question.choices), (), {"Id": question.id})
    return f"<style>{STYLE}</style>{pictures_view(question)}{text}{sample_view(sample)}"
