"""What a release stored must open in every later one. The folders in formats/ hold scripted replies and decisions."""

import json
import shutil
from pathlib import Path

import datasets
import pytest
from support.commands import ROOT, read_jsonl, write_jsonl
from support.mock_api import mock_api
from support.scripted_judge import verdicts

from crystal_bench import Scorer, StepJudge
from crystal_bench.reporting.report import load_results
from crystal_bench.running.drafting.agreement import Study
from crystal_bench.running.drafting.workspace import Workspace


@pytest.fixture(autouse=True)
def stored(crystal, tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "1", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "tests" / "formats" / "2", tmp_path / "2")


def test_a_dataset():
    row = datasets.load_dataset("dataset")["test"][0]
    assert (row["id"], row["answer"], len(row["reference_steps"]), row["image"].size) == ("0", "C", 7, (448, 320))


@pytest.mark.parametrize("arguments", [["run"], ["run", "--references", "dataset"], ["results"]])
def test_a_run_and_its_results(crystal, arguments):
    summary = crystal("score", *arguments, "--json").json()
    assert (summary["statuses"], summary["accuracy"]) == ({"ok": 1, "failed": 1}, 0.5)
    assert summary["match_f1"] == pytest.approx(2 / 9)


def test_a_run_resumes(crystal):
    with mock_api(lambda _: "Answer: 1") as api:
        outcome = crystal(
            "run", "--model", "scripted", "--base-url", api.url, "--references", "dataset", "--out", "run"
        )
    assert (outcome.code, len(api.requests)) == (0, 1)


def test_drafts_decisions_and_labels():
    workspace = Workspace(Path("drafts"))
    entry = workspace.entries()["q1"]
    assert (entry.state, entry.steps, entry.drafts[0].support) == (
        "approved by a person",
        ["A scripted edit."],
        [2] * 3,
    )
    assert entry.row.pictures()[0].startswith(b"\x89PNG")
    assert Study(workspace).labels() == {0: True}


@pytest.mark.parametrize(("file", "old"), [("run/run.json", '"format": 1'), ("dataset/README.md", "format: 1")])
def test_a_newer_format_is_refused(crystal, file, old):
    Path(file).write_text(Path(file).read_text().replace(old, f"{old}0"))
    assert "from a newer release" in crystal("score", "run").err


def test_a_run_takes_more_samples(crystal):
    with mock_api(lambda _: "Answer: 1") as api:
        command = ("run", "--model", "scripted", "--base-url", api.url, "--references", "dataset", "--out", "run")
        assert crystal(*command, "--samples", 2, "--json").json()["samples"] == 4
    assert len(api.requests) == 3


def test_a_run_that_began_without_context_resumes_without_it(crystal):
    rows = datasets.load_dataset("dataset", "text")["test"].to_list()
    write_jsonl("r.jsonl", [row | {"context": "A hint."} for row in rows])
    header = json.loads(Path("run/run.json").read_text())
    header["settings"] |= {"images": False, "pictures": None}
    Path("run/run.json").write_text(json.dumps(header))
    with mock_api(lambda _: "Answer: 1") as api:
        command = ("run", "--model", "scripted", "--base-url", api.url, "--references", "r.jsonl", "--out", "run")
        assert "began without the questions' context" in crystal(*command, "--no-images").err
    assert ["A hint." in request.text for request in api.requests] == [False]


def test_stored_results_keep_their_own_scores_and_signature(crystal):
    stored = json.loads(Path("results/summary.json").read_text())
    result = crystal("compare", "results", "results", "--json").json()
    assert (result["signature"], result["runs"][0]["verified_f1"]) == (stored["signature"], stored["verified_f1"])
    assert crystal("report", "results").code == 0
    assert "scored anew" in crystal("score", "results").out


def test_a_dataset_of_format_2():
    row = datasets.load_dataset("2/dataset")["test"][0]
    assert (len(row["images"]), row["context"], row["answer_type"], row["team"]) == (2, "A hint.", "integer", "north")
    assert row["other_references"] == [["By eye, it is 17."]]


@pytest.mark.parametrize("folder", ["2/run", "2/results"])
def test_a_run_and_results_of_format_2(crystal, folder):
    summary = crystal("score", folder, "--json").json()
    assert (summary["samples"], summary["questions"], summary["exact_accuracy"], summary["pass_at_k"]) == (
        4,
        2,
        0.5,
        0.5,
    )


def test_results_of_format_2_keep_their_checks(crystal):
    stored = json.loads(Path("2/results/summary.json").read_text())
    run = crystal("compare", "2/results", "2/results", "--verify", "--json").json()["runs"][0]
    assert run["verified_f1"] == stored["verified_f1"]
    assert {key: run["errors"][key] for key in stored["errors"]} == stored["errors"]


def test_drafts_of_format_2():
    workspace = Workspace(Path("2/drafts"))
    entry = workspace.entries()["a"]
    assert (entry.state, entry.steps, entry.row.context) == ("approved by a person", ["A scripted edit."], "A hint.")
    assert len(entry.row.pictures()) == 2


def test_a_judges_replies_to_an_earlier_prompt_are_kept_and_asked_anew():
    replies = Path("2/judge-replies.jsonl")
    earlier = replies.read_text()
    with mock_api(verdicts) as api:
        scorer = Scorer(step_judge=StepJudge("scripted", api.url, replies=replies))
        report = scorer.score(["The gate is open. Answer: yes"], [{"reference_steps": ["The gate is open."]}])
    assert (len(api.requests), report.summary["verified_f1"]) == (1, 1)
    assert replies.read_text().startswith(earlier)


def test_a_stored_diagnosis_that_rested_on_topics_alone_is_not_shown():
    assert any(row["diagnosis"] for row in read_jsonl("2/run/samples.jsonl"))
    report = load_results("2/run")
    assert (report.summary["diagnoses"], {one.diagnosis for one in report.samples}) == ({}, {None})


def test_results_that_the_earlier_checker_made_keep_their_verdicts(crystal):
    report = load_results("2/rules-4/results")
    assert report.summary["signature"].endswith("rules:4")
    assert [(one.first_error, one.cause, one.checks) for one in report.samples] == [
        (0, "calculation", {}),
        (0, None, {"Loose": "done"}),
    ]
    assert list(report.to_pandas()["diagnosis"]) == ["failure"] * 2
    assert crystal("report", "2/rules-4/results").code == 0


def test_a_dataset_whose_table_column_meant_something_else(crystal):
    write_jsonl("p.jsonl", [{"id": name, "response": "Answer: 29"} for name in "ab"])
    summary = crystal(
        "score", "p.jsonl", "--references", "2/rules-4/dataset", "--by", "table_original", "--json"
    ).json()
    assert (summary["accuracy"], list(summary["by_column"]["table_original"])) == (1, ["north", "south"])
