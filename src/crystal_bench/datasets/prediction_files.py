"""Read a file of predictions: our own rows, or those of crystal-metrics, VLMEvalKit, lmms-eval or OpenAI Batch."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from crystal_bench.datasets.file_formats import load_json, naming_the_file, read_table, to_table
from crystal_bench.errors import InputError, located
from crystal_bench.records import Prediction, Question
from crystal_bench.scoring.inputs.cells import cell_text
from crystal_bench.scoring.inputs.columns import PREDICTIONS, Columns, Row
from crystal_bench.scoring.inputs.join import join, with_found_ids
from crystal_bench.scoring.inputs.predictions import row_prediction

logger = logging.getLogger(__name__)

_LONGEST_EXCEL_CELL = 32_767


def read_predictions(
    path: Path,
    questions: Sequence[Question],
    columns: Columns = PREDICTIONS,
    most_rows: int | None = None,
    say: Callable[[str], object] = logger.warning,
) -> list[Prediction]:
    """Return the predictions, each with its question's id. `say` is told how they were paired, unless by an id."""
    rows = _read_folder(path, columns) if path.is_dir() else read_table(path, columns, most_rows)
    has_ids = any(row.values.keys() & {"id", "position"} for row in rows)
    notes: list[str] = []
    predictions = []
    with naming_the_file(path):
        for row in rows:
            with located(row.place):
                one = _prediction(row, columns, path.suffix.lower() == ".xlsx")
                predictions.append(replace(one, id=_question_id(row, questions)) if has_ids else one)
        predictions = with_found_ids(predictions, questions, notes.append, "name it with --column id=COLUMN")
        if predictions[0].id is None:
            if len(rows) != len(questions):
                raise InputError(
                    f"it has no id column, and {len(rows):,} rows for {len(questions):,} references. "
                    "Add an 'id' column, or name it with --column id=COLUMN."
                )
            notes.append("It has no id column, so its rows are paired with the references by position.")
        pairs = join(predictions, questions, notes.append)
    for note in notes:
        say(f"{path.name}: {note}")
    return [prediction for _, prediction in pairs if prediction.finish != "missing"]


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


def _prediction(row: Row, columns: Columns, is_in_a_workbook: bool) -> Prediction:
    prediction = replace(row_prediction(row.values, row.others, "answer" in columns.named_by_user), place=row.place)
    # In a file, a row with only an `answer` is more likely to be the gold.
    if prediction.finish != "failed" and row.values.keys().isdisjoint(columns.required):
        raise InputError("it has neither 'response' nor 'reasoning_steps'. For a failed call, give it an 'error'.")
    is_cut_off = is_in_a_workbook and len(str(row.values.get("response"))) == _LONGEST_EXCEL_CELL
    return replace(prediction, finish="length") if is_cut_off else prediction


def _question_id(row: Row, references: Sequence[Question]) -> str:
    field = "id" if "id" in row.values else "position"
    if not (key := cell_text(row.values.get(field))):
        raise InputError("it has no id. Give every row one.")
    if field == "id":
        return key
    if not key.isdecimal() or int(key) >= len(references):
        raise InputError(f"doc_id {key} is not a row position among {len(references):,} references.")
    return references[int(key)].id


def run_names(paths: Sequence[Path]) -> list[str]:
    """Name runs after their files, and number the ones that would share a name."""
    stems = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    return [f"{stem} ({number})" if stems.count(stem) > 1 else stem for number, stem in enumerate(stems, start=1)]
