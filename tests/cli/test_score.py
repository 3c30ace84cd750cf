import json

import pytest
from support.commands import read_jsonl, run_python, write_jsonl

from crystal_bench.datasets.sample import sample_question, sample_rows, scripted_response

ROWS = list(sample_rows(6))
PREDICTIONS = [{"id": n, "response": scripted_response(sample_question(n), "cherry-picking")} for n in range(5)]


def test_table_json_and_rows_agree_with_the_library(crystal, scorer, tmp_path):
    files = (write_jsonl("p.jsonl", PREDICTIONS), "--references", write_jsonl("r.jsonl", ROWS))
    summary = crystal("score", *files, "--json", "--out", "out").json()
    assert summary == scorer.score(PREDICTIONS, ROWS).summary
    rows = read_jsonl("out/samples.jsonl")
    assert [row["status"] for row in rows] == ["ok"] * 5 + ["missing"]
    assert rows[0]["alignment"]["missed"] == [0, 1, 2, 3, 4]
    assert json.loads((tmp_path / "out/summary.json").read_text()) == {"format": 2, **summary}
    table = crystal("score", *files).out
    assert all(part in table for part in (f"{summary['match_f1']:.3f}", summary["signature"], "1 of 6 samples have no"))


def test_bad_input_exits_2_and_names_the_file_and_row(crystal):
    write_jsonl("r.jsonl", ROWS)
    outcome = crystal(
        "score",
        write_jsonl("p.jsonl", [*PREDICTIONS, PREDICTIONS[1] | {"id": PREDICTIONS[0]["id"]}]),
        "--references",
        "r.jsonl",
    )
    assert (outcome.code, outcome.out) == (2, "")
    assert "p.jsonl: line 6: duplicate id '0', first seen at line 1" in outcome.err
    assert "no such file" in crystal("score", "p.jsonl", "--references", "data/absent.jsonl").err


def test_markup_and_escape_codes_stay_text(crystal):
    rows = [row | {"source": f"[red]{n}[/nonsense]\x1b[2J"} for n, row in enumerate(ROWS)]
    out = crystal("score", write_jsonl("p.jsonl", PREDICTIONS), "--references", write_jsonl("r.jsonl", rows)).out
    assert "[red]0[/nonsense]" in out
    assert "\x1b" not in out


def test_demo(crystal):
    outcome = crystal("demo")
    assert outcome.code == 0
    assert all(part in outcome.out for part in ("lucky guess", "missed", "not on the CRYSTAL benchmark"))


def test_importing_and_help_load_nothing_heavy():
    code = """
import sys, crystal_bench, crystal_bench.cli
crystal_bench.cli.app(["--help"], standalone_mode=False)
print(sorted({"torch", "datasets", "sympy", "trl", "gradio", "openai"} & set(sys.modules)))
"""
    assert run_python(code).out.splitlines()[-1] == "[]"


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("app", ["app"]),
        ("train", ["train", "r.yaml"]),
        ("fast", ["demo", "--int8"]),
        ("run", ["run", "--model=m", "--out=o"]),
    ],
)
def test_a_missing_extra_names_its_install_command(crystal, monkeypatch, extra, command):
    monkeypatch.setattr("crystal_bench.errors.find_spec", lambda _: None)
    outcome = crystal(*command)
    assert outcome.code == 2
    assert f'pip install ".[{extra}]"' in outcome.err


@pytest.mark.parametrize("name", ["summary.json", "samples.jsonl"])
@pytest.mark.parametrize("theirs", ['{"format": 1, "loss": 0.3}', "[1]", "notes"])
def test_results_do_not_overwrite_a_strangers_file(crystal, tmp_path, name, theirs):
    (tmp_path / name).write_text(theirs)
    files = (write_jsonl("p.jsonl", PREDICTIONS), "--references", write_jsonl("r.jsonl", ROWS))
    assert f"already holds {name}, from something else" in crystal("score", *files, "--out", ".").err
    assert (tmp_path / name).read_text() == theirs


def test_a_full_disk_leaves_the_earlier_results_whole(crystal, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    command = ("score", write_jsonl("p.jsonl", PREDICTIONS), "--references", write_jsonl("r.jsonl", ROWS), "--out", "o")
    assert crystal(*command).code == crystal(*command).code == 0
    before = {path: path.read_bytes() for path in (tmp_path / "o").iterdir()}
    monkeypatch.setattr("crystal_bench.reporting.results_folder.sample_row", full_disk)
    assert crystal(*command, "--threshold", 0.9).code == 2
    assert {path: path.read_bytes() for path in (tmp_path / "o").iterdir()} == before
