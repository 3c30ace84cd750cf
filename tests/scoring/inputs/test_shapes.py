"""The conversion never misreads in silence."""

import base64
import io
from random import Random

import numpy as np
import openpyxl
import pytest
import torch
from PIL import Image
from support.commands import write_jsonl
from support.encoders import Counting

from crystal_bench import Scorer
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.prediction_files import read_predictions
from crystal_bench.datasets.references import load_references
from crystal_bench.errors import InputError
from crystal_bench.images import question_pages
from crystal_bench.prompt import with_options
from crystal_bench.scoring.inputs.questions import to_question
from crystal_bench.training import AnswerReward

REPLY = "The bar is at 7.\nAnswer: 7"
ASKED = {"role": "user", "content": "How high? Answer: 3"}
ROWS = [{"id": f"chart-{n}", "answer": n, "reference_steps": [f"The bar is at {n}."]} for n in range(10, 30)]
SHUFFLED = Random(0).sample(ROWS, len(ROWS))


def score(predictions, references):
    return Scorer(Counting()).score(predictions, references)


@pytest.mark.parametrize(
    "output",
    [
        [{"generated_text": REPLY}],
        {"generated_text": REPLY},
        [
            {
                "generated_text": [
                    ASKED,
                    {"role": "assistant", "content": "3"},
                    ASKED,
                    {"role": "assistant", "content": REPLY},
                ]
            }
        ],
        [{"input_text": "How high? ", "generated_text": f"How high? {REPLY}"}],
        {"response": [{"generated_text": REPLY}]},
    ],
)
def test_a_pipelines_output_is_unwrapped(tmp_path, output):
    questions = [to_question({"answer": "7"}, 0)]
    from_a_file = read_predictions(write_jsonl(tmp_path / "p.jsonl", [output]), questions)
    assert [score(given, questions).samples[0].response for given in ([output], from_a_file)] == [REPLY] * 2
    assert AnswerReward()([output], answer=["7"]) == [1]


@pytest.mark.parametrize("ids", [[[5, 91, 2]], np.array([[5, 91, 2]]), torch.zeros(1, 3, 4), [{"response": [5, 9]}]])
def test_token_ids_are_refused(ids):
    with pytest.raises(ValueError, match="Decode them first"):
        score(ids, [["The bar is at 7."]])
    with pytest.raises(ValueError, match="Decode them first"):
        score([REPLY], [[5, 91, -100]])


def test_bare_answers_as_references_are_refused_with_the_right_form():
    with pytest.raises(InputError, match=r"""references=\[{"answer": '4'}"""):
        score(["4", "7"], ["4", "7"])
    assert len(score(["x"], ["The bar is at 7.\nIt is red."]).samples[0].reference.steps) == 2


def answers(column, key):
    return [{column: key(row), "response": f"Answer: {row['answer']}"} for row in SHUFFLED]


@pytest.mark.parametrize("column", ["problem", "question_id"])
def test_a_column_of_the_references_ids_pairs_the_rows(column):
    summary = score(answers(column, lambda row: row["id"]), ROWS).summary
    assert (summary["accuracy"], column in summary["notes"][0]) == (1, True)


@pytest.mark.parametrize(
    ("column", "key"),
    [
        ("problem", lambda row: row["answer"]),
        ("problem", lambda row: f"images/{row['answer']}.png"),
        ("problem", lambda row: row["id"].replace("chart-11", "typo")),
        ("pid", lambda row: 1000 + row["answer"]),
    ],
)
def test_a_column_that_looks_like_ids_in_another_order_is_refused(tmp_path, column, key):
    with pytest.raises(ValueError, match=f"'{column}' looks like ids"):
        score(answers(column, key), ROWS)
    questions = load_references(Location(str(write_jsonl(tmp_path / "r.jsonl", ROWS))))
    with pytest.raises(ValueError, match=r"p\.jsonl.*--column id=COLUMN"):
        read_predictions(write_jsonl(tmp_path / "p.jsonl", answers(column, key)), questions)


def test_a_file_that_is_paired_by_position_says_so(crystal):
    write_jsonl("r.jsonl", [{"answer": row["answer"]} for row in ROWS])
    write_jsonl("p.jsonl", [{"response": row["answer"], "row": n + 1} for n, row in enumerate(ROWS)])
    summary = crystal("score", "p.jsonl", "--references", "r.jsonl", "--json").json()
    assert (summary["accuracy"], "by position" in summary["notes"][0]) == (1, True)


def test_rows_that_pad_a_distributed_batch_count_once():
    padded = ROWS + ROWS[:3]
    replies = [f"Answer: {row['answer'] * (row not in ROWS[:3])}" for row in padded]
    for given in (replies, [{"id": row["id"], "response": reply} for row, reply in zip(padded, replies, strict=True)]):
        summary = score(given, padded).summary
        assert (summary["samples"], summary["exact_accuracy"]) == (20, 17 / 20)
        assert "'chart-10', 'chart-11', 'chart-12' came twice" in summary["notes"][0]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "PDF"])
def test_pictures_in_base64(kind):
    Image.new("RGB", (40, 40), "green").save(file := io.BytesIO(), kind)
    text = base64.b64encode(file.getvalue()).decode()
    cells = [
        text,
        f"data:image/x;base64,{text}",
        base64.encodebytes(file.getvalue()).decode(),
        [text] * 2,
        str([text] * 2),
    ]
    assert [len(question_pages(to_question({"answer": 1, "image": cell}, 0))) for cell in cells] == [1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("question", "choices", "shown"),
    [
        ("<image>\nHow many?", [], "How many?"),
        ("<image>How many?", [], "How many?"),
        ("How many? <image1>", ["1", "2"], "How many?\nA) 1\nB) 2"),
        ("Is <image> like <image>?", [], "Is [picture 1] like [picture 2]?"),
        ("Which fits <image 1>?", ["<image 2>"], "Which fits [picture 1]?\nA) [picture 2]"),
    ],
)
def test_a_pictures_mark_is_never_shown_or_sent(question, choices, shown):
    assert with_options(question, choices) == shown


@pytest.mark.parametrize("gold", ["#DIV/0!", "#N/A", "NaN", float("nan")])
def test_an_error_value_as_gold_is_named_and_left_out(gold):
    summary = score([str(gold), "7"], [{"id": "odd", "answer": gold}, {"id": "b", "answer": "8"}]).summary
    assert (summary["accuracy"], "left out of accuracy: 'odd'" in summary["notes"][0]) == (0, True)


def test_an_error_cell_in_a_workbook_is_read_as_one(tmp_path):
    book = openpyxl.Workbook()
    for row in (["answer"], ["#DIV/0!"], [7]):
        book.active.append(row)
    book.save(tmp_path / "r.xlsx")
    summary = score(["1", "7"], load_references(Location(str(tmp_path / "r.xlsx")))).summary
    assert (summary["accuracy"], "#DIV/0!" in summary["notes"][0]) == (1, True)
