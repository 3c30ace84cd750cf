"""How a report and a sample show themselves in Jupyter. The views are those of the pages."""

from crystal_bench.prompt import with_options
from crystal_bench.records import Report, SampleScore
from crystal_bench.reporting.html import STYLE, pictures_view, question_view, sample_view, summary_view

_LONGEST_EDGE = 640


def report_html(report: Report) -> str:
    return f"<style>{STYLE}</style>{summary_view(report.summary)}"


def sample_html(sample: SampleScore) -> str:
    question = sample.reference
    text = question_view(with_options(question.text, question.choices), (), {"Id": question.id})
    return f"<style>{STYLE}</style>{pictures_view(question, _LONGEST_EDGE)}{text}{sample_view(sample)}"
