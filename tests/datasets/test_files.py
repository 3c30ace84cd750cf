import csv
import datetime
import io
import json

import numpy as np
import openpyxl
import pandas
import pytest
from support.commands import write_jsonl

from crystal_bench.datasets.location import Location
from crystal_bench.datasets.prediction_files import read_predictions
from crystal_bench.datasets.references import load_references
from crystal_bench.scoring.inputs.cells import list_cell
from crystal_bench.scoring.inputs.columns import PREDICTIONS
from crystal_bench.scoring.parsing import parse_prediction

ROWS = [
    {"id": 7, "question": "Où, and; why?", "answer": "None", "reference_steps": ['It reads "né".', "So, none."]},
    {"id": 8, "question": "Which agent?", "answer": "007", "reference_steps": ["One.", "Two."]},
    {"id": 9, "question": "Which region?", "answer": "NA", "reference_steps": ["Three.", "Four."]},
]
GRID = [list(ROWS[0])] + [[*list(row.values())[:3], "\n".join(row["reference_steps"])] for row in ROWS]
MESSY = [
    ["Quarterly answer key"],
    [],
    [" ID", "Question ", "ANSWER", "Reference Steps", ""],
    GRID[1],
    ["", ""],
    *GRID[2:],
    [],
]


def separated(grid, separator=",", newline="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(grid)
    return text.getvalue().replace("\n", newline)


def workbook(path, grid, formats=None):
    book = openpyxl.Workbook()
    book.active.append(["These notes are not the data"])
    sheet = book.create_sheet()
    for row in grid:
        sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(path)
    return path


def load(path):
    return load_references(Location(str(path)))


@pytest.fixture
def clean(tmp_path):
    return load(write_jsonl(tmp_path / "clean.jsonl", ROWS))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.csv", separated(GRID)),
        ("r.CSV", "\ufeff" + separated(MESSY, ";", "\r\n")),
        ("r.csv", "sep=;\n" + separated(GRID, ";")),
        ("r.csv", separated([*GRID[:2], GRID[0], *GRID[2:]])),
        ("r.tsv", separated(MESSY, "\t")),
        ("r.csv", pandas.DataFrame(ROWS).astype({"id": float}).to_csv()),
        ("r.jsonl", "\ufeff" + "\r\n\r\n".join(json.dumps({k.upper(): v for k, v in row.items()}) for row in ROWS)),
        ("r.json", json.dumps(ROWS, indent=2)),
        ("r.json", json.dumps({"version": 1, "data": ROWS})),
        ("r.json", json.dumps({row["id"]: {k: v for k, v in row.items() if k != "id"} for row in ROWS})),
        ("r.json", pandas.DataFrame(ROWS).to_json()),
    ],
    ids=lambda value: value[:6],
)
def test_text_files_as_people_save_them(tmp_path, clean, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert load(tmp_path / name) == clean
    assert [reference.gold for reference in clean] == [("None",), ("007",), ("NA",)]


def test_workbooks_and_parquet(tmp_path, clean):
    pandas.DataFrame(ROWS).to_parquet(tmp_path / "r.parquet")
    assert load(workbook(tmp_path / "r.xlsx", MESSY)) == load(tmp_path / "r.parquet") == clean


def test_spreadsheet_cells_mean_what_they_show(tmp_path):
    values = [0.35, 7, datetime.datetime(2024, 3, 15), datetime.time(7, 15), 0.1 + 0.2, 12.0]
    grid = [["answer", "steps"], *([value, "One.\nTwo."] for value in values)]
    path = workbook(tmp_path / "r.xlsx", grid, {"A2": "0%", "A3": "000"})
    assert [reference.gold[0] for reference in load(path)] == ["35%", "007", "2024-03-15", "07:15", "0.3", "12"]
    with pytest.raises(ValueError, match="cell A2 is a formula without a result"):
        load(workbook(tmp_path / "r.xlsx", [grid[0], ["=1+1", "One."]]))


@pytest.mark.parametrize(
    ("gold", "cause"), [("45366", "number for a date"), ("03/04/2024", "day first or month first")]
)
def test_a_doubtful_date_is_named(tmp_path, caplog, gold, cause):
    load(write_jsonl(tmp_path / "r.jsonl", [ROWS[0] | {"question": "What is the due date?", "answer": gold}]))
    assert cause in caplog.text


def test_decimal_commas(tmp_path):
    (tmp_path / "r.csv").write_text("answer;steps\n2,5;a\n1.234,50 €;b\n0,125;c\n")
    assert [reference.gold[0] for reference in load(tmp_path / "r.csv")] == ["2.5", "1234.50 €", "0.125"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.csv", "id,steps\n1,café".encode("cp1252"), "line 2 is not UTF-8"),
        ("r.csv", "id,steps\n1,a".encode("utf-16"), "not UTF-8"),
        ("r.csv", b"id,steps\n1,a, b", "row 2 has 3 cells"),
        ("r.csv", b'id,steps\n1,"a\n2,b', "starts on line 2 has a stray or unclosed quote"),
        ("r.csv", b"id,working\n1,a", "--reference-column reference_steps=COLUMN"),
        ("r.csv", b"id,steps,Steps\n1,a,b", "have the same name"),
        ("r.csv", b"id,steps\n1,a\n1.0,b", "row 3: duplicate id '1'"),
        ("r.csv", b"id,steps\n1,a\n,b", "row 3: it has no id"),
        ("r.csv", b"id,steps\n1,\"['a', 'b\"", "is broken"),
        ("r.csv", b'steps,choices\na,"red, blue"', "choices are one text"),
        ("r.csv", b"answer;steps\n2,5;a\n1,250;b", "could be thousands or a decimal"),
        ("r.csv", b"", "it has no rows"),
        ("r.jsonl", b'{"steps": ["a"]}\n{"steps": [', "line 2 is not valid JSON"),
        ("r.json", b'{"1": ["a"], "1": ["b"]}', "duplicate keys"),
        ("r.xlsx", b"id,steps", "cannot be read as .xlsx"),
        ("r.parquet", b"id,steps", "cannot be read as .parquet"),
        ("r.xls", b"", "not supported"),
    ],
)
def test_a_message_names_the_file_and_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        load(tmp_path / name)


@pytest.mark.parametrize(
    "cell", ['["a b", "c"]', "['a b', 'c']", str(np.array(["a b", "c"])), "1. a b\n\n2. c", "a b\nc"]
)
def test_a_list_in_one_cell(cell):
    assert list_cell(cell) == ["a b", "c"]


def outcomes(path, references, columns=PREDICTIONS):
    rows = read_predictions(path, references, columns)
    return {row.id: (parse_prediction(row).status, parse_prediction(row).answer) for row in rows}


REPLY = "One thing holds.\nAnswer: NA"
EXPECTED = {"7": ("ok", "NA"), "8": ("failed", "")}


def test_the_authors_files(tmp_path, clean):
    rows = {
        7: {"reasoning_steps": ["One."], "answer": "NA"},
        8: {"reasoning_steps": [], "answer": "insufficient information"},
    }
    (tmp_path / "p.json").write_text(json.dumps(rows))
    (tmp_path / "folder").mkdir()
    for name, row in rows.items():
        (tmp_path / "folder" / f"{name}.json").write_text(json.dumps(row))
    assert outcomes(tmp_path / "p.json", clean) == outcomes(tmp_path / "folder", clean) == EXPECTED


def test_vlmevalkit_whose_answer_column_is_the_gold(tmp_path, clean):
    grid = [
        ["index", "answer", "A", "prediction", "thinking"],
        [7.0, "gold", "x", "NA", "One thing holds. So does another."],
        [8, "gold", "x", "Failed to obtain answer via API.", None],
    ]
    assert outcomes(workbook(tmp_path / "p.xlsx", grid), clean) == EXPECTED


def test_lmms_eval_counts_positions(tmp_path, clean):
    rows = [
        {"doc_id": 0, "resps": [[REPLY]], "filtered_resps": ["x"]},
        {"doc_id": 1, "filtered_resps": "[LMMS_EVAL_REQUEST_FAILED]"},
    ]
    assert outcomes(write_jsonl(tmp_path / "p_samples_x.jsonl", rows), clean) == EXPECTED


@pytest.mark.parametrize(
    "failure", [{"response": None, "error": {"code": "x"}}, {"response": {"status_code": 500, "body": {}}}]
)
def test_openai_batch(tmp_path, clean, failure):
    reply = {"status_code": 200, "body": {"choices": [{"message": {"content": REPLY}}]}}
    rows = [{"id": "b1", "custom_id": "8", **failure}, {"id": "b2", "custom_id": "7", "response": reply, "error": None}]
    assert outcomes(write_jsonl(tmp_path / "p.jsonl", rows), clean) == EXPECTED


def test_an_answer_column_alone_is_not_taken_for_a_response(tmp_path, clean):
    path = write_jsonl(tmp_path / "p.jsonl", [{"key": 7, "answer": "None", "said": REPLY}])
    with pytest.raises(ValueError, match="--column response=COLUMN"):
        outcomes(path, clean)
    assert outcomes(path, clean, PREDICTIONS.renamed(["id=key", "response=Said"])) == {"7": ("ok", "NA")}


@pytest.mark.parametrize(
    ("row", "steps", "answer"),
    [
        ({"response": "", "steps": ["Gold."], "answer": "gold"}, [], ""),
        ({"prediction": "2", "reasoning_steps": ["Mine."], "answer": "gold"}, ["Mine."], "2"),
        ({"response": "One thing holds here.", "predicted_answer": "2", "error": {}}, ["One thing holds here."], "2"),
    ],
)
def test_a_predictions_columns_are_all_used_and_gold_is_not(tmp_path, clean, row, steps, answer):
    parsed = parse_prediction(read_predictions(write_jsonl(tmp_path / "p.jsonl", [{"id": 7, **row}]), clean)[0])
    assert (parsed.steps, parsed.answer) == (steps, answer)


def test_a_reply_that_a_spreadsheet_takes_for_a_formula_stays_text(tmp_path, clean):
    assert outcomes(workbook(tmp_path / "p.xlsx", [["id", "response"], [7, "=12"]]), clean) == {
        "7": ("no_steps", "=12")
    }


def test_ratios_and_thousands_in_a_cell_are_kept():
    assert (list_cell("1: 2\n2: 3"), list_cell("[1,000, 2,000]")) == (["1: 2", "2: 3"], ["1,000", "2,000"])
