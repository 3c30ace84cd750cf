"""Keys, private pictures and stored results stay where they belong, and a run says how it was made."""

import json
import os
import sys
from pathlib import Path

import pytest
from PIL import Image
from support.commands import run_process, write_jsonl
from support.mock_api import mock_api
from support.runs import KEY, REPLY, arguments, rows

from crystal_bench.reporting.report import load_results
from crystal_bench.running.models.keys import key_variable_for


@pytest.fixture
def api(crystal, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    write_jsonl("r.jsonl", rows(2))
    with mock_api(lambda _: REPLY) as served:
        yield served


def test_openais_key_goes_to_another_server_only_when_it_is_named(crystal, api):
    crystal(*arguments(api))
    assert KEY not in {request.key for request in api.requests}
    crystal(*arguments(api, "--api-key-env", "OPENAI_API_KEY", "--samples", 2))
    assert api.requests[-1].key == KEY
    urls = ["https://api.openai.com/v1", "http://api.openai.com/v1", "https://api.openai.com.example/v1"]
    assert [key_variable_for(url, None) for url in urls] == ["OPENAI_API_KEY", None, None]


@pytest.mark.parametrize("cell", ["../private.png", "..\\private.png", {"path": "../private.png"}, "link.png"])
def test_a_picture_outside_the_images_folder_is_refused_unless_a_wider_one_is_named(crystal, api, cell):
    Path("data").mkdir()
    Image.new("RGB", (8, 8)).save("private.png")
    Path("data/link.png").symlink_to("../private.png")
    write_jsonl("data/r.jsonl", [rows(1)[0] | {"image": cell}])
    run = (*arguments(api), "--references", "data/r.jsonl")
    for command in (run, ("dataset", "build", "data/r.jsonl", "--out", "built")):
        assert "outside the images folder" in crystal(*command).err
        assert not api.requests or command is not run
        assert crystal(*command, "--images", ".").code == 0


def test_a_run_is_scored_against_changed_references_only_when_they_are_named(crystal, api):
    crystal(*arguments(api))
    write_jsonl("r.jsonl", [row | {"answer": "8"} for row in rows(2)])
    assert "has changed since" in crystal("score", "out").err
    assert crystal("score", "out", "--references", "r.jsonl", "--json").json()["accuracy"] == 0


def test_a_run_without_pictures_is_marked_in_its_results_and_in_every_table(crystal, api):
    crystal(*arguments(api))
    assert "without pictures" in crystal(*arguments(api, "--no-images", "--out", "blind")).out
    crystal("score", "blind", "--out", "copy")
    assert load_results("copy").to_pandas()["without_pictures"].all()
    for layout in ("table", "markdown", "latex"):
        assert "copy (without pictures)" in crystal("compare", "out", "copy", "--format", layout).out.replace("\\", "")
    assert "without_pictures" in crystal("compare", "out", "copy", "--format", "csv").out


KILLED = """
import os, sys
from crystal_bench import Scorer
from crystal_bench.reporting.results_folder import write_results
from pathlib import Path

report = Scorer().score(["Answer: 1"] * 2, [{"id": n, "answer": "1"} for n in range(2)])
left = int(sys.argv[1])

def die_at_a_rename(event, _):
    global left
    if event == "os.rename" and (left := left - 1) < 0:
        os.kill(os.getpid(), 9)

sys.addaudithook(die_at_a_rename)
write_results(report, Path("results"))
"""


@pytest.mark.parametrize("renames", range(3))
def test_a_kill_leaves_the_old_results_or_the_new_ones(crystal, renames):
    write_jsonl("r.jsonl", [{"id": 0, "answer": "1"}])
    write_jsonl("p.jsonl", [{"id": 0, "response": "2"}])
    command = ("score", "p.jsonl", "--references", "r.jsonl", "--out", "results")
    crystal(*command)
    assert run_process(sys.executable, "-c", KILLED, renames).code == -9
    report = load_results("results")
    assert (len(report.samples), report.summary["accuracy"]) == ((1, 0) if renames < 1 else (2, 1))
    crystal(*command)
    assert sorted(os.listdir("results")) == ["samples.jsonl", "summary.json"]  # noqa: PTH208
    assert json.loads(Path("results/summary.json").read_text())["samples"] == 1
