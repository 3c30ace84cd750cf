"""The functions behind the lmms-eval task in `integrations/lmms_eval/`."""

import logging
from functools import cache
from typing import Any

from crystal_bench.images import open_rgb, question_pages
from crystal_bench.prompt import build_prompt
from crystal_bench.scorer import Scorer
from crystal_bench.scoring.inputs.questions import to_question
from crystal_bench.scoring.inputs.replies import text_prediction

# Those that crystal.yaml lists.
_RATES = ("accuracy", "match_f1", "precision", "recall", "ordered_f1")


def doc_to_visual(doc: dict[str, Any]) -> list[Any]:
    return list(map(open_rgb, question_pages(to_question(doc, 0))))


def doc_to_text(doc: dict[str, Any], lmms_eval_specific_kwargs: Any = None) -> str:
    question = to_question(doc, 0)
    return build_prompt(question.text, question.choices)


def process_results(doc: dict[str, Any], results: list[str]) -> dict[str, Any]:
    summary = _scorer().score([text_prediction(results[0])], [doc]).summary
    for note in summary["notes"]:
        _warn_once(note)
    return {rate: value for rate in _RATES if (value := summary.get(rate)) is not None}


@cache
def _scorer() -> Scorer:
    return Scorer()


@cache
def _warn_once(note: str) -> None:
    logging.getLogger(__name__).warning("%s", note)
