"""The functions behind the lmms-eval task in `integrations/lmms_eval/`."""

import logging
from functools import cache
from typing import Any

from crystal_bench.data.images import image_bytes, open_rgb
from crystal_bench.data.predictions import text_prediction
from crystal_bench.prompt import build_prompt
from crystal_bench.scoring import Scorer
from crystal_bench.scoring.inputs import REFERENCE_COLUMNS

_RATES = ("accuracy", "match_f1", "precision", "recall", "ordered_f1")


def doc_to_visual(doc: dict[str, Any]) -> list[Any]:
    stored = image_bytes(doc.get("image"))
    return [open_rgb(stored)] if stored else []


def doc_to_text(doc: dict[str, Any], lmms_eval_specific_kwargs: Any = None) -> str:
    return build_prompt(doc["question"], doc.get("choices"))


def process_results(doc: dict[str, Any], results: list[str]) -> dict[str, Any]:
    summary = (
        _scorer().score([text_prediction(results[0])], [{k: doc[k] for k in REFERENCE_COLUMNS if k in doc}]).summary
    )
    for note in summary["notes"]:
        _warn_once(note)
    return {rate: summary[rate] for rate in _RATES}


@cache
def _scorer() -> Scorer:
    return Scorer()


@cache
def _warn_once(note: str) -> None:
    logging.getLogger(__name__).warning("%s", note)
