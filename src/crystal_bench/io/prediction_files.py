"""Read predictions: our own rows, and the files of crystal-metrics, VLMEvalKit, lmms-eval and OpenAI Batch."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.inputs.join import join
from crystal_bench.inputs.predictions import read_finish, read_usage, to_prediction, whole_number
from crystal_bench.inputs.rows import canonical_id, native
from crystal_bench.io.columns import PREDICTIONS, Columns, Row, plain_name
from crystal_bench.io.tables import list_cell, load_json, naming_the_file, read_table, to_table
from crystal_bench.parsing import from_fields, message_text, parse_prediction
from crystal_bench.records import Prediction, Question, Usage

logger = logging.getLogger(__name__)

_FAILED_CALL = re.compile(r"\s*(?:Failed to obtain answer|\[LMMS_EVAL_REQUEST_FAILED)")
# crystal-metrics writes this, without steps, for a failed call. After real steps it is the model's own refusal.
_PEER_FAILURE = "insufficient information"
_FAILED = Prediction(finish="failed")
_NO_ERROR = re.compile("|none|null|nil|false|no|n|na|nan|ok|0+")
_LONGEST_EXCEL_CELL = 32_767


def read_predictions(
    path: Path, questions: Sequence[Question], columns: Columns = PREDICTIONS, most_rows: int | None = None
) -> list[Prediction]:
    """Return the predictions, each with its question's id."""
    rows = _read_folder(path, columns) if path.is_dir() else read_table(path, columns, most_rows)
    rows = _with_ids(path, rows, questions)
    numbered = any(row.values.keys() & {"id", "position"} for row in rows)
    predictions = []
    with naming_the_file(path):
        if not numbered and len(rows) != len(questions):
            raise InputError(
                f"it has no id column, and {len(rows):,} rows for {len(questions):,} references. "
                "Add an 'id' column, or name it with --column id=COLUMN."
            )
        for row in rows:
            try:
                content = _prediction(row.values, "answer" in columns.named_by_user)
                key = _question_id(row.values, questions) if numbered else None
            except InputError as error:
                raise InputError(f"{row.place}: {error}") from error
            if path.suffix.lower() == ".xlsx" and len(str(row.values.get("response"))) == _LONGEST_EXCEL_CELL:
                content = replace(content, finish="length")
            usage = content.usage if content.usage != Usage() else read_usage(row.values)
            sample = whole_number(row.values.get("sample"))
            predictions.append(replace(content, id=key, sample=sample, usage=usage, place=row.place))
        return [prediction for _, prediction in join(predictions, questions) if prediction.finish != "missing"]


def _with_ids(path: Path, rows: list[Row], questions: Sequence[Question]) -> list[Row]:
    """Rows are never paired by position while a column under another name holds the references' ids."""
    if any(row.values.keys() & {"id", "position"} for row in rows):
        return rows
    known = {question.id for question in questions}
    columns = {name: [canonical_id(row.others.get(name)) for row in rows] for name in rows[0].others}
    fitting = {name: ids for name, ids in columns.items() if len(set(ids)) == len(ids) > 1 and known.issuperset(ids)}
    if len(set(map(tuple, fitting.values()))) > 1:
        raise InputError(f"{path}: {some_of(fitting)} could each be the id. Name it with --column id=COLUMN.")
    for name, ids in fitting.items():
        logger.warning("%s: the column %r holds the references' ids, so rows are paired by it.", path.name, name)
        return [replace(row, values=row.values | {"id": key}) for row, key in zip(rows, ids, strict=True)]
    return rows


def numbered_files(folder: Path) -> list[Path]:
    """The files of a folder that crystal-metrics wrote."""
    return sorted(file for file in folder.glob("*.json") if file.stem.isdecimal())


def _read_folder(folder: Path, columns: Columns) -> list[Row]:
    records = []
    for file in numbered_files(folder):
        with naming_the_file(file):
            value = load_json(file.read_text("utf-8-sig"))
            if not isinstance(value, dict):
                raise InputError("it must hold one object, with 'reasoning_steps' and 'answer'.")
        records.append((file.name, {**value, "id": int(file.stem)}))
    with naming_the_file(folder):
        if not records:
            raise InputError("this folder is not a run folder, and has no files named 0.json, 1.json and so on.")
        return to_table(records, columns)


def _question_id(values: Mapping[str, Any], references: Sequence[Question]) -> str:
    field = "id" if "id" in values else "position"
    key = "" if native(values.get(field)) is None else canonical_id(values[field])
    if not key:
        raise InputError("it has no id. Give every row one.")
    if field == "id":
        return key
    if not key.isdecimal() or int(key) >= len(references):
        raise InputError(f"doc_id {key} is not a row position among {len(references):,} references.")
    return references[int(key)].id


def _prediction(values: Mapping[str, Any], answer_is_named: bool) -> Prediction:
    """Beside a response, a column called `answer` is a harness's copy of the gold, unless the user named it."""
    if values.get("error") and not _NO_ERROR.fullmatch(plain_name(values["error"])):
        return _FAILED
    if not values.keys() & {"response", "reasoning_steps"}:
        raise InputError("it has neither 'response' nor 'reasoning_steps'. For a failed call, give it an 'error'.")
    response, steps = _response(values), list_cell(values.get("reasoning_steps")) or []
    has_response = bool(response.text or response.parsed) or response.finish == "failed"
    answers_alone = answer_is_named or ("reasoning_steps" in values and not has_response)
    answer = values.get("predicted_answer", values.get("answer") if answers_alone else None)
    if not has_response and all(str(text).strip().lower() == _PEER_FAILURE for text in (answer, *steps)):
        return _FAILED
    if response.finish == "failed" or (not steps and answer in (None, "")):
        return response
    parsed = parse_prediction(response)
    apart = from_fields(steps or parsed.steps, parsed.answer if answer in (None, "") else answer)
    return replace(response, text=response.text or None, parsed=apart)


def _response(values: Mapping[str, Any]) -> Prediction:
    response = native(values.get("response"))
    if "position" in values:
        response = _only_text(response or values.get("filtered_response"))
    if isinstance(response, Mapping) and response.keys() & {"body", "status_code"}:
        return _batch_reply(response)
    if isinstance(response, Mapping) or (isinstance(response, list) and not _is_one_text(response)):
        return to_prediction(response) if response else Prediction(text="")
    return text_prediction(response, native(values.get("thinking")), values.get("finish_reason"))


def _is_one_text(items: list[Any]) -> bool:
    """One reply in a list, as samplers write it, or a message's content parts. Several texts are steps."""
    are_parts = all(isinstance(one, Mapping) and "type" in one and "role" not in one for one in items)
    return are_parts or list(map(type, items)) == [str]


def text_prediction(text: Any, thinking: Any = None, finish_reason: Any = None) -> Prediction:
    """Harnesses store a failed call as a placeholder where the reply would be."""
    if isinstance(text, str) and _FAILED_CALL.match(text):
        return _FAILED
    whole = message_text({"content": text, "thinking": thinking}, is_whole=finish_reason == "stop")
    return Prediction(text=whole, finish=read_finish(finish_reason))


def completion_prediction(body: Mapping[str, Any]) -> Prediction:
    """Read a chat completion's body. A refusal has a field of its own, and no content."""
    choice = body["choices"][0]
    reason = choice.get("finish_reason")
    finish = read_finish(reason)
    # A filtered reply may come without a message.
    message = choice.get("message") or {} if finish == "refused" else choice["message"]
    text = message_text(message, is_whole=reason == "stop")
    return Prediction(text=text, finish="refused" if message.get("refusal") else finish, usage=read_usage(body))


def _only_text(value: Any) -> Any:
    """lmms-eval nests its one reply in lists, more or less deeply by version."""
    while isinstance(value, list):
        if len(value) > 1:
            raise InputError(f"it holds {len(value)} replies to one question. Run lmms-eval without repeats.")
        value = value[0] if value else None
    return value


def _batch_reply(response: Mapping[str, Any]) -> Prediction:
    body = response.get("body")
    if response.get("status_code", 200) != 200 or not isinstance(body, Mapping) or body.get("error"):
        return _FAILED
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
