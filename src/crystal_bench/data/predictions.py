"""Read predictions: our own rows, and the files of crystal-metrics, VLMEvalKit, lmms-eval and OpenAI Batch."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crystal_bench.data.columns import PREDICTIONS, Columns, Row
from crystal_bench.data.tables import blaming, list_cell, load_json, read_table, to_table
from crystal_bench.errors import InputError
from crystal_bench.parsing import message_text
from crystal_bench.records import Reference
from crystal_bench.scoring.inputs import canonical_id, native, to_parsed

_FAILED_CALL = re.compile(r"\s*(?:Failed to obtain answer|\[LMMS_EVAL_REQUEST_FAILED)")
# crystal-metrics writes this, without steps, for a failed call. After real steps it is the model's own refusal.
_PEER_FAILURE = "insufficient information"
_NO_ERROR = ("", "none", "null", "false", "0", "nan")


def read_predictions(
    path: Path, references: Sequence[Reference], columns: Columns = PREDICTIONS, most_rows: int | None = None
) -> list[dict[str, Any]]:
    """Return the predictions, each with its reference's id."""
    rows = _read_folder(path, columns) if path.is_dir() else read_table(path, columns, most_rows).rows
    known = {reference.id for reference in references}
    numbered = any(row.values.keys() & {"id", "position"} for row in rows)
    predictions = []
    places: dict[str, str] = {}
    with blaming(path):
        if not numbered and len(rows) != len(references):
            raise InputError(
                f"it has no id column, and {len(rows):,} rows for {len(references):,} references. "
                "Add an 'id' column, or name it with --column id=COLUMN."
            )
        for position, row in enumerate(rows):
            try:
                key = _reference_id(row.values, references) if numbered else references[position].id
                if key not in known:
                    raise InputError(
                        f"unknown id {key!r}. The references have ids such as {references[0].id!r}; "
                        "check that they are the ones these predictions were made for."
                    )
                if key in places:
                    raise InputError(f"duplicate id {key!r}, first seen at {places[key]}. Keep one row for each id.")
                predictions.append({"id": key, **_prediction(row.values, "answer" in columns.named_by_user)})
                places[key] = row.place
            except InputError as error:
                raise InputError(f"{row.place}: {error}") from error
    return predictions


def numbered_files(folder: Path) -> list[Path]:
    """The files of a folder that crystal-metrics wrote."""
    return sorted(file for file in folder.glob("*.json") if file.stem.isdecimal())


def _read_folder(folder: Path, columns: Columns) -> list[Row]:
    records = []
    for file in numbered_files(folder):
        with blaming(file):
            value = load_json(file.read_text("utf-8-sig"))
            if not isinstance(value, dict):
                raise InputError("it must hold one object, with 'reasoning_steps' and 'answer'.")
        records.append((file.name, {**value, "id": int(file.stem)}))
    with blaming(folder):
        if not records:
            raise InputError("this folder is not a run folder, and has no files named 0.json, 1.json and so on.")
        return to_table(records, columns).rows


def _reference_id(values: Mapping[str, Any], references: Sequence[Reference]) -> str:
    field = "id" if "id" in values else "position"
    key = "" if native(values.get(field)) is None else canonical_id(values[field])
    if not key:
        raise InputError("it has no id. Give every row one.")
    if field == "id":
        return key
    if not key.isdecimal() or int(key) >= len(references):
        raise InputError(f"doc_id {key} is not a row position among {len(references):,} references.")
    return references[int(key)].id


def _prediction(values: Mapping[str, Any], answer_is_named: bool) -> dict[str, Any]:
    """Beside a response, a column called `answer` is a harness's copy of the gold, unless the user named it."""
    if values.get("error") and str(values["error"]).strip().lower() not in _NO_ERROR:
        return {"error": str(values["error"])}
    if not values.keys() & {"response", "reasoning_steps"}:
        raise InputError("it has neither 'response' nor 'reasoning_steps'. For a failed call, give it an 'error'.")
    raw, steps = _raw_prediction(values), list_cell(values.get("reasoning_steps")) or []
    has_response = bool(raw.get("response") or raw.get("error"))
    answers_alone = answer_is_named or ("reasoning_steps" in values and not has_response)
    answer = values.get("predicted_answer", values.get("answer") if answers_alone else None)
    if not has_response and all(str(text).strip().lower() == _PEER_FAILURE for text in (answer, *steps)):
        return {"error": _PEER_FAILURE}
    if "error" in raw or (not steps and answer in (None, "")):
        return raw
    parsed = to_parsed(raw)
    return {"reasoning_steps": steps or parsed.steps, "answer": parsed.answer if answer in (None, "") else answer}


def _raw_prediction(values: Mapping[str, Any]) -> dict[str, Any]:
    response = native(values.get("response"))
    if "position" in values:
        response = _only_text(response or values.get("filtered_response"))
    if isinstance(response, Mapping) and response.keys() & {"body", "status_code"}:
        return _batch_reply(response)
    if isinstance(response, list | Mapping):
        return {"response": response}
    return text_prediction(response, native(values.get("thinking"))) | {"finish_reason": values.get("finish_reason")}


def text_prediction(text: Any, thinking: Any = None) -> dict[str, Any]:
    """Harnesses store a failed call as a placeholder where the reply would be."""
    if isinstance(text, str) and _FAILED_CALL.match(text):
        return {"error": text}
    return {"response": message_text({"content": text, "thinking": thinking})}


def completion_prediction(body: Mapping[str, Any]) -> dict[str, Any]:
    """Read a chat completion's body. A refusal has a field of its own, and no content."""
    choice = body["choices"][0]
    finish_reason = "content_filter" if choice["message"].get("refusal") else choice.get("finish_reason")
    return {"response": message_text(choice["message"]), "finish_reason": finish_reason}


def _only_text(value: Any) -> Any:
    """lmms-eval nests its one reply in lists, more or less deeply by version."""
    while isinstance(value, list):
        if len(value) > 1:
            raise InputError(f"it holds {len(value)} replies to one question. Run lmms-eval without repeats.")
        value = value[0] if value else None
    return value


def _batch_reply(response: Mapping[str, Any]) -> dict[str, Any]:
    body = response.get("body")
    if response.get("status_code", 200) != 200 or not isinstance(body, Mapping) or body.get("error"):
        return {"error": f"status {response.get('status_code')}"}
    try:
        return completion_prediction(body)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(
            "its body has no choices[0].message. Only batches for /v1/chat/completions are read."
        ) from error


def run_names(paths: Sequence[Path]) -> list[str]:
    """Name runs after their files, and number the ones that would share a name."""
    stems = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    return [f"{stem} ({number})" if stems.count(stem) > 1 else stem for number, stem in enumerate(stems, start=1)]
