"""The explorer: one page with a comparison and every sample, for `crystal report` and the Space.

Samples are stored in compressed blocks, and the page unpacks a block only when one of its samples is opened.
"""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from crystal_bench.prompt import with_options, with_pictures_named
from crystal_bench.records import Question, SampleScore
from crystal_bench.reporting import conclusions, figures, leaderboard, probes, wording
from crystal_bench.reporting.bar_charts import charts, probe_chart
from crystal_bench.reporting.html import STYLE, message_view, pictures_view, question_view, render, sample_view
from crystal_bench.reporting.maths import has_maths, with_maths
from crystal_bench.scoring.metrics import METRICS, Metric
from crystal_bench.scoring.summary import Scores, error_kinds, third_of_the_error

_ROWS_IN_A_BLOCK = 32
_LISTED_CHARACTERS = 400
_MOST_PICTURE_CHARACTERS = 100_000_000
_MOST_FOR_ONE_QUESTION = 2_000_000

# By the position of the run, the question's id and the sample's number.
_Trials = dict[tuple[int, str, int], list[probes.Trial]]


def explorer_page(
    reports: Mapping[str, Scores],
    comparison: Mapping[str, Any],
    pictured: Sequence[Question],
    trials: Mapping[str, Sequence[probes.Trial]] | None = None,
) -> str:
    """`pictured` are the questions whose pictures go into the page, and `trials` are each run's probes."""
    names = [run["name"] for run in comparison["runs"]]
    probed = {name: probes.summarise_probes(trials[name]) for name in names if trials and trials.get(name)}
    trials_of: _Trials = defaultdict(list)
    for position, name in enumerate(names):
        for trial in (trials or {}).get(name, ()):
            if trial.again:
                trials_of[position, trial.first.question.id, 0].append(trial)
    rows: dict[tuple[str, int], list[SampleScore | None]] = {}
    for position, name in enumerate(names):
        for sample in reports[name].samples:
            rows.setdefault((sample.id, sample.sample), [None] * len(names))[position] = sample
    metrics = [metric for metric in wording.shown_metrics(comparison["runs"][0]) if metric.of_sample]
    several = any(number for _, number in rows)
    index = {
        "runs": names,
        "metrics": [metric.label for metric in metrics],
        "stepScore": next((METRICS[key].label for key in ("verified_f1", "match_f1") if METRICS[key] in metrics), None),
        "rowsInABlock": _ROWS_IN_A_BLOCK,
        "rows": [
            {
                "id": f"{key}, sample {number}" if several else key,
                "question": with_pictures_named(_question(samples).question),
                **_typeset("questionHtml", with_pictures_named(_question(samples).question)[:_LISTED_CHARACTERS]),
                "samples": [
                    one and _listed(one, metrics, trials_of[run, key, number]) for run, one in enumerate(samples)
                ],
            }
            for (key, number), samples in rows.items()
        ],
    }
    pictures, listed = _Pictures(pictured), list(rows.values())
    blocks = [
        _packed([_views(samples, pictures, trials_of) for samples in listed[start : start + _ROWS_IN_A_BLOCK]])
        for start in range(0, len(listed), _ROWS_IN_A_BLOCK)
    ]
    return render(
        "explorer.html",
        comparison=comparison,
        reports={name: reports[name] for name in names},
        charts=charts(comparison),
        probes=probes,
        probed=probed,
        probe_chart=probe_chart(comparison, probed),
        figures=figures,
        conclusions=conclusions,
        leaderboard=leaderboard,
        index=_packed(index),
        blocks=blocks,
        style=STYLE,
    )


class _Pictures:
    def __init__(self, questions: Sequence[Question]) -> None:
        self._questions = {question.id: question for question in questions}
        self._room = _MOST_PICTURE_CHARACTERS
        # Half of an even share, which leaves room for those whose thumbnails alone take more.
        self._share = min(_MOST_FOR_ONE_QUESTION, self._room // 2 // max(1, len(questions)))

    def view(self, key: str) -> str:
        if key not in self._questions:
            return ""
        if self._room <= 0:
            return message_view("Pictures are left out from here on: the page has reached its 100 MB for them.")
        view = pictures_view(self._questions[key], self._share)
        self._room -= len(view)
        return view


def _question(samples: Sequence[SampleScore | None]) -> Question:
    return next(sample for sample in samples if sample).reference


def _listed(sample: SampleScore, metrics: Sequence[Metric], trials: Sequence[probes.Trial]) -> dict[str, Any]:
    diagnosis = sample.diagnosis if sample.alignment.predicted else "no steps"
    third = third_of_the_error(sample)
    tags = [
        {True: "right answer", False: "wrong answer", None: None}[sample.exact_correct],
        diagnosis and f"diagnosis: {diagnosis}",
        (sample.cause or third) and f"cause: {sample.cause or wording.NO_CAUSE}",
        *(f"check: {name} is {outcome}" for name, outcome in sample.checks.items()),
        third and f"first error: {third}",
        *(f"error: {kind}" for kind in error_kinds(sample)),
        *(f"answer {'changed' if trial.changed else 'stayed'}: {trial.test}" for trial in trials),
        sample.status != "ok" and f"status: {sample.status}",
        sample.reference.source and f"source: {sample.reference.source}",
    ]
    scores = (metric.of_sample and metric.of_sample(sample) for metric in metrics)
    return {
        "verdict": sample.diagnosis or sample.status,
        "answer": sample.answer[:80],
        **_typeset("answerHtml", sample.answer[:_LISTED_CHARACTERS]),
        "right": sample.exact_correct,
        "tags": list(filter(None, tags)),
        "scores": [None if score is None else round(float(score), 3) for score in scores],
    }


def _typeset(key: str, text: str) -> dict[str, str]:
    return {key: with_maths(text)} if has_maths(text) else {}


def _views(samples: Sequence[SampleScore | None], pictures: _Pictures, trials_of: _Trials) -> dict[str, Any]:
    question = _question(samples)
    return {
        "question": pictures.view(question.id) + question_view(with_options(question.text, question.choices), (), {}),
        "samples": [
            sample_view(one, trials_of[run, one.id, one.sample])
            if one
            else message_view("This run has no such sample.")
            for run, one in enumerate(samples)
        ],
    }


def _packed(value: Any) -> str:
    return base64.b64encode(gzip.compress(json.dumps(value, separators=(",", ":")).encode(), mtime=0)).decode()
