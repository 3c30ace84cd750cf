"""Files as people save them. Each gives the right result, or a message that names the cause."""

import pytest
from PIL import Image
from support.commands import ROOT, write_jsonl

from crystal_bench import parse
from crystal_bench.datasets import file_formats
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.prediction_files import read_predictions
from crystal_bench.datasets.references import load_references
from crystal_bench.errors import InputError
from crystal_bench.reporting.auditing.labelled import read_labelled
from crystal_bench.scoring.inputs.cells import list_cell
from crystal_bench.scoring.parsing import parse_prediction

FILES = ROOT / "tests" / "cases" / "files"


def references(name):
    return load_references(Location(str(FILES / name)))


def parsed(name):
    return list(map(parse_prediction, read_predictions(FILES / name, references("refs.jsonl"))))


@pytest.mark.parametrize(
    ("name", "chains"),
    [
        ("stepcols.csv", [("A is 3", "B is 4", "C is 5")]),
        ("steps_jlatex.csv", [("A is \\frac{1}{2}.", "So 3 \\times 2")]),
        ("steps_oneline.csv", [("A is 3.", "B is 4.")]),
        ("steps_nosp.csv", [("A is 3.", "B is 4.")]),
        ("steps_wrapped.csv", [("A is 3 and red.", "B is 4.")]),
        ("merged_noid.xlsx", [("A is 3.", "B is 4."), ("C is 8.",)]),
        ("wide.xlsx", [("s",)]),
    ],
)
def test_steps(name, chains):
    assert [row.steps for row in references(name)] == chains


@pytest.mark.parametrize("cell", ["1.5\n2.5", "1: 2\n2: 3", "A is 1. 2. is next", "1.\n2."])
def test_numbers_are_not_taken_for_marks(cell):
    assert list_cell(cell) == cell.split("\n")


def test_lettered_columns_are_options_only_if_the_answer_is_one(tmp_path):
    rows = [{"question": "Which?", "a": 3, "b": 4, "answer": answer} for answer in ("B", 4, 7)]
    loaded = load_references(Location(str(write_jsonl(tmp_path / "r.jsonl", rows))))
    assert [row.choices for row in loaded] == [("3", "4"), ("3", "4"), ()]


def test_options():
    assert references("optcols.csv")[0].choices == ("red", "blue", "green")
    row = references("eu_choices.csv")[0]
    assert (row.gold, row.choices) == (("2.5",), ("1.5", "2.5", "3.5"))


@pytest.mark.parametrize("name", ["eu_thou.csv", "eu_3dec.csv"])
def test_a_number_that_reads_two_ways(name):
    with pytest.raises(InputError, match="could be thousands or a decimal"):
        references(name)


def test_a_date_has_the_parts_that_its_cell_shows():
    golds = [row.gold[0] for row in references("fmt.xlsx")]
    assert golds[3:6] + golds[10:] == ["March 2024", "2 January", "26:30", "03:15", "2024", "March"]


def test_an_unquoted_comma():
    with pytest.raises(InputError, match="Put quotes around"):
        parsed("trail_unq.csv")


@pytest.mark.parametrize("name", ["onelist.jsonl", "parts.jsonl"])
def test_a_response_in_a_list(name):
    assert [(one.steps, one.answer) for one in parsed(name)] == [(["A is 3.", "B is 4."], "7")]


@pytest.mark.parametrize(
    ("name", "status"), [("errcol.csv", "ok"), ("errfloat.jsonl", "ok"), ("long.xlsx", "truncated")]
)
def test_statuses(name, status):
    assert {one.status for one in parsed(name)} == {status}


def test_ids_under_another_name(tmp_path):
    path = write_jsonl(tmp_path / "p.jsonl", [{"qid": f"q{n}", "response": str(n)} for n in (3, 1, 4, 2)])
    assert {one.id: one.text for one in read_predictions(path, references("refs.jsonl"))} == {
        f"q{n}": str(n) for n in range(1, 5)
    }


def test_check_and_build_agree_on_half_a_character(crystal):
    for command in (["check"], ["build", "--out", "data"]):
        outcome = crystal("dataset", *command, FILES / "surrogate.jsonl")
        assert (outcome.code, "lone surrogate" in outcome.out + outcome.err) == (2, True)


def test_a_no_break_space_ends_a_sentence():
    assert parse("The bar is red.\xa0The line is blue.\nAnswer: 1").steps == ["The bar is red.", "The line is blue."]


def test_pictures_outside_the_folder_and_past_the_limit_are_named(crystal, tmp_path):
    (tmp_path / "charts").mkdir()
    Image.new("1", (8, 8)).save("private.png")
    Image.new("1", (9_000, 9_000)).save("charts/huge.png")
    names = ("../private.png", str(tmp_path / "private.png"), "huge.png")
    write_jsonl("q.jsonl", [{"question": "Q?", "answer": "1", "image": name} for name in names])
    outcome = crystal("dataset", "check", "q.jsonl", "--images", "charts")
    assert outcome.out.count("outside the images folder") == 2
    assert "line 3: its image has over 52 megapixels" in outcome.out


def test_a_line_past_the_limit(monkeypatch):
    monkeypatch.setattr(file_formats, "_LONGEST_LINE", 100)
    with pytest.raises(InputError, match="line 1 has over 100 characters"):
        references("refs.jsonl")


def test_a_table_pasted_with_its_code_fence_gains_no_row(tmp_path, caplog):
    (path := tmp_path / "pasted.csv").write_text("```csv\nid,response\nq1,7\n```\n")
    assert [one.id for one in read_predictions(path, references("refs.jsonl"))] == ["q1"]
    assert "closes a code fence" in caplog.text


def test_an_empty_table_is_called_empty(tmp_path):
    (path := tmp_path / "empty.csv").touch()
    with pytest.raises(InputError, match="it has no rows"):
        read_predictions(path, references("refs.jsonl"))


def test_a_money_cell_means_what_it_shows(crystal):
    outcome = crystal("score", FILES / "money-pred.csv", "--references", FILES / "money.xlsx", "--json")
    assert (references("money.xlsx")[0].gold, outcome.json()["accuracy"]) == (("21.59",), 1)


def test_columns_named_option_a_are_options():
    assert references("option-columns.csv")[0].choices == ("cat", "dog")


def test_a_closing_total_is_no_question():
    assert [row.id for row in references("ref-total.csv")] == ["q1", "q2", "q3"]


@pytest.mark.parametrize("name", ["wrong-no.csv", "wrong-none.csv"])
def test_no_and_a_dash_mark_no_wrong_step(name):
    assert read_labelled(FILES / name, [])[0].is_sound


@pytest.mark.parametrize("key", [{"idx": 1}, {"custom_id": "sample-1"}])
def test_the_authors_own_runs(crystal, key):
    write_jsonl("r.jsonl", [{"answer": "3"}, {"answer": "4"}])
    write_jsonl("p.jsonl", [key | {"raw_response": '{"reasoning_steps": ["I count."], "answer": "4"}'}])
    assert crystal("score", "p.jsonl", "--references", "r.jsonl", "--json").json()["accuracy"] == 0.5
