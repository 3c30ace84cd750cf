"""A gate does not pass on what was not measured."""

from pathlib import Path

import pytest
from support.commands import SMALL_READER, write_jsonl
from support.mock_api import mock_api
from support.runs import REPLY, arguments, rows
from support.scripted_judge import verdicts

GATE = ("gate", "p.jsonl", "--references", "r.jsonl")


@pytest.fixture(autouse=True)
def files(crystal):
    write_jsonl("r.jsonl", rows(4))
    write_jsonl("p.jsonl", [{"id": f"q{n}", "response": REPLY} for n in range(4)])


def test_a_judge_that_failed(crystal):
    with mock_api(lambda request: verdicts(request) if "Question 0" in request.text else (400, {})) as api:
        judge = ("--step-judge", "j", "--judge-url", api.url, "--judge-replies", "kept.jsonl")
        outcome = crystal(*GATE, *judge, "--min", "verified_f1=0.5")
        assert (outcome.code, "no Verified F1 for 3 of 4" in outcome.out) == (1, True)
        assert crystal(*GATE, *judge, "--min", "verified_f1=0.5", "--max-missing", 0.75).code == 0
        assert crystal("score", *GATE[1:], *judge).code == 1


def test_unusable_gold(crystal):
    write_jsonl("r.jsonl", [row | {"answer": "#DIV/0!"} if n else row for n, row in enumerate(rows(4))])
    assert [crystal(*GATE, "--min", "exact_accuracy=1", "--max-missing", share).code for share in (0.7, 0.75)] == [1, 0]


def test_a_baseline_whose_calls_failed(crystal):
    write_jsonl("old.jsonl", [{"id": f"q{n}", "error": "timeout"} for n in range(4)])
    outcome = crystal(*GATE, "--baseline", "old.jsonl", "--max-drop", "exact_accuracy=0")
    assert (outcome.code, "failed or missing call for 4 of 4" in outcome.out) == (1, True)


def test_stored_verified_results_need_no_second_flag(crystal):
    crystal("score", *GATE[1:], "--verifier", SMALL_READER, "--out", "stored")
    with mock_api(lambda _: REPLY) as api:
        crystal(*arguments(api, "--verifier", SMALL_READER))
    assert crystal("gate", "out", "--baseline", "stored", "--max-drop", "verified_f1=0").code == 0
    assert "Verified F1" in crystal("compare", "out", "stored").out
    write_jsonl("r.jsonl", [row | {"answer": "8"} for row in rows(4)])
    assert "r.jsonl has changed" in crystal("gate", "out", "--min", "exact_accuracy=1").err
    assert crystal("gate", "out", "--references", "r.jsonl", "--min", "exact_accuracy=1").code == 1


def test_markdown_leaves_no_link_or_mention_live(crystal):
    live = ("https://evil.example", "www.evil.example", "#12", "@name", "GH-3")
    write_jsonl(
        "@name#12.jsonl", [{"id": f"q{n}", "reasoning_steps": ["."], "answer": " ".join(live)} for n in range(4)]
    )
    gate = crystal("gate", "@name#12.jsonl", *GATE[2:], "--baseline", "p.jsonl", "--max-drop", "exact_accuracy=0")
    table = crystal("compare", "@name#12.jsonl", *GATE[1:], "--format", "markdown")
    assert "evil" in gate.out and not [text for text in live if text in gate.out + table.out]


def test_a_full_disk_is_reported_with_the_path(crystal, monkeypatch):
    opened = Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, mode="r", *a, **k: opened(Path("/dev/full") if mode == "wb" else path, mode, *a, **k)
    )
    outcome = crystal("score", *GATE[1:], "--out", "out")
    assert (outcome.code, "No space left on device: 'out/samples.jsonl'" in outcome.err) == (2, True)
