"""A team's own spreadsheet, from `dataset build` to scores."""

import base64
import io
import json
from collections import Counter
from pathlib import Path

import datasets
import openpyxl
import pytest
from PIL import Image
from support.commands import read_jsonl, write_jsonl
from support.mock_api import mock_api

from crystal_bench.images import MAX_PICTURES
from crystal_bench.prompt import format_reply
from crystal_bench.training import with_prompts

GRID = [
    ["ID", "Question", "Answer", "Steps", "Other references", "Image", "image_2", "Context", "Vendor"],
    [
        "pdf",
        "Total of A?",
        250,
        "The desk is $200.\nThe lamp is $50.",
        "It is stamped.\nIt says 250.\n\nA third way.",
        "a.pdf",
    ],
    ["two", "Total of B?", 9, "B says 9.", None, "red.png", "blue.png", "Prices are net.", "Acme"],
    ["bare", "Total of C?", 7, None, None, "c.tiff", None, None, "Bolt"],
    ["lines", "Total of D?", 5, "D says 5.", None, "blue.png\nred.png", None, None, "Bolt"],
]
PAGES = {"A": ["red", "blue"], "B": ["red", "blue"], "C": ["blue", "red"], "D": ["blue", "red"]}


def save(name, *colours):
    first, *rest = (Image.new("RGB", (60, 80), colour) for colour in colours)
    first.save(name, **({"save_all": True, "append_images": rest} if rest else {}))


def colours(request):
    urls = (part["image_url"]["url"] for part in request.body["messages"][0]["content"][:-1])
    pixels = (Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).getpixel((9, 9)) for url in urls)
    return ["red" if red > blue else "blue" for red, _, blue in pixels]


@pytest.fixture(autouse=True)
def sheet(crystal):
    for name, pages in {"a.pdf": "red blue", "c.tiff": "blue red", "red.png": "red", "blue.png": "blue"}.items():
        save(name, *pages.split())
    book = openpyxl.Workbook()
    for row in GRID:
        book.active.append(row)
    book.save("invoices.xlsx")


@pytest.mark.parametrize("references", ["data", "invoices.xlsx"])
def test_every_page_is_sent_and_a_run_grows_to_more_samples(crystal, references):
    assert crystal("dataset", "build", "invoices.xlsx", "--out", "data").code == 0
    with mock_api(lambda _: format_reply(["It is stamped.", "It says 250."], "250")) as api:
        command = ("run", "--model", "m", "--base-url", api.url, "--references", references, "--out", "run", "--json")
        assert crystal(*command, "--option", "seed=5").json()["samples"] == 4
        summary = crystal(*command, "--option", "seed=5", "--samples", 4).json()
        assert crystal(*command, "--option", "seed=5").json() == summary
        assert "8 further replies" in crystal(*command, "--option", "seed=5", "--samples", 2).err
        assert crystal(*command, "--option", "seed=5", "--samples", 4).json() == summary
    assert Counter(request.body["seed"] for request in api.requests) == {5: 4, 6: 4, 7: 4, 8: 4}
    assert all(colours(request) == PAGES[request.text.partition("Total of ")[2][0]] for request in api.requests)
    assert sum(request.text.startswith("Prices are net.\n\nTotal of B?") for request in api.requests) == 4
    assert (summary["samples"], summary["samples_with_reference"], summary["pass_at_k"]) == (16, 12, 0.25)
    assert summary["tokens"] == {"prompt_tokens": 160, "completion_tokens": 80}
    first = read_jsonl("run/samples.jsonl")[0]
    assert (first["chain"], first["match_f1"], first["completion_tokens"]) == (1, 1, 5)
    assert json.loads(first["response"])["answer"] == "250" and first["latency"] > 0

    assert crystal("score", "run", "--out", "results", "--json").json() == summary
    assert crystal("score", "results", "--json").json() == summary
    table = crystal("score", "results", "--by", "vendor").out
    assert all(part in table for part in ("Acme", "Pass@4", "cover 12 of 16"))
    assert "Bolt" in crystal("compare", "run", "results", "--by", "vendor").out
    assert crystal("report", "run").code == 0


def test_the_built_columns(crystal):
    crystal("dataset", "build", "invoices.xlsx", "--out", "data")
    rows = datasets.load_dataset("data")["test"]
    assert "image" not in rows.column_names
    assert rows[0]["other_references"] == [["It is stamped.", "It says 250."], ["A third way."]]
    assert (rows[2]["reference_steps"], rows[2]["Vendor"], rows[2]["difficulty"]) == ([], "Bolt", None)
    assert [picture.size for picture in with_prompts(rows)[2]["images"]] == [(60, 80)] * 2
    write_jsonl("more.jsonl", [{"question": "Q?", "answer": 1, "image": "red.png", "difficulty": "hard"}])
    assert crystal("dataset", "build", "more.jsonl", "--out", "data", "--split", "train").code == 0
    both = datasets.load_dataset("data")
    assert (len(both["test"][0]["images"]), len(both["train"][0]["images"])) == (2, 1)
    assert (both["test"][0]["difficulty_is_estimate"], both["train"][0]["difficulty_is_estimate"]) == (False, False)


@pytest.mark.parametrize("name", ["long.pdf", "long.tiff"])
def test_too_many_pages_are_refused(crystal, name):
    save(name, *["red"] * (MAX_PICTURES + 1))
    write_jsonl("r.jsonl", [{"question": "Q?", "answer": 1, "image": name}])
    assert f"line 1: it has more than {MAX_PICTURES} pictures" in crystal("dataset", "check", "r.jsonl").out


def test_a_sheet_with_no_steps_at_all_gets_a_first_result(crystal):
    Path("r.csv").write_text("question,answer,working\nOne?,1,x\nTwo?,2,y\n")
    assert "reference_steps=COLUMN" in crystal("dataset", "build", "r.csv", "--out", "data").err
    with mock_api(lambda _: "Answer: 1") as api:
        outcome = crystal("run", "--model", "m", "--base-url", api.url, "--references", "data", "--out", "run")
    assert (outcome.code, "only answers are scored" in outcome.out, "Match F1" in outcome.out) == (0, True, False)
    assert crystal("compare", "run", "run").code == crystal("report", "run").code == 0
