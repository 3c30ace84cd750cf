"""A command never drops or replaces what a user has without saying so."""

from pathlib import Path

import pytest
from support.commands import SMALL_ENCODER, write_jsonl
from support.servers import Handler, serving

from crystal_bench.io.config_file import parse_setting
from crystal_bench.llm.keys import secrets_in

ROWS = [{"id": n, "question": "How high?", "answer": "7", "reference_steps": ["The bar is at 7."]} for n in range(2)]
SCORE = ("score", "p.jsonl", "--references", "r.jsonl", "--encoder", SMALL_ENCODER)


@pytest.fixture
def files(crystal):
    write_jsonl("r.jsonl", ROWS)
    write_jsonl("p.jsonl", [{"id": n, "response": f"The bar is at {7 + n}. Answer: {7 + n}"} for n in range(2)])


def test_a_second_split_keeps_the_first_ones_renamed_columns(crystal):
    from datasets import load_dataset

    write_jsonl("q.jsonl", [row | {"label": "7", "answer": "It is seven."} for row in ROWS])
    for split in ("test", "train"):
        assert (
            crystal("dataset", "build", "q.jsonl", "--column", "answer=label", "--out", "d", "--split", split).code == 0
        )
    assert [rows[0]["answer_original"] for rows in load_dataset("./d").values()] == ["It is seven."] * 2


def test_the_judge_leaves_another_programs_one_line_file_whole(crystal, files):
    Path("mine.json").write_text('{"my": "data"}')
    with serving(Handler) as address:
        outcome = crystal(*SCORE, "--step-judge", "j", "--judge-url", address, "--judge-replies", "mine.json")
    assert "holds something else" in outcome.err
    assert Path("mine.json").read_text() == '{"my": "data"}'


def test_stored_results_that_lost_a_sample_are_refused(crystal, files):
    assert crystal(*SCORE, "--out", "kept").code == 0
    samples = Path("kept/samples.jsonl")
    samples.write_text(samples.read_text().rstrip("\n"))
    outcome = crystal("gate", "kept", "--min", "exact_accuracy=0.9")
    assert outcome.code == 2
    assert "its summary counts 2 samples" in " ".join(outcome.err.split())


def test_a_sweep_picks_the_best_chain_at_each_threshold(crystal):
    steps = ["The bar for May is tall.", "A ship sails on the sea."]
    loose = ["One of the bars is high.", "A boat is on the water."]
    write_jsonl("r.jsonl", [{"id": 0, "reference_steps": loose, "other_references": [steps[:1]]}])
    write_jsonl("p.jsonl", [{"id": 0, "reasoning_steps": steps, "answer": "7"}])
    cells = crystal("sweep", *SCORE[1:], "--threshold", 0.3, "--threshold", 0.95, "--json").json()["cells"]
    assert [cell["match_f1"]["p"] for cell in cells] == pytest.approx([1, 2 / 3])


def test_one_column_for_two_fields_is_refused(crystal, files):
    outcome = crystal(*SCORE, "--reference-column", "question=q", "--reference-column", "id=q")
    assert outcome.code == 2
    assert "one column for two fields" in outcome.err


@pytest.mark.parametrize("text", ["###", "Answer:", "1.2.3e4"])
def test_an_option_that_only_looks_like_yaml_stays_text(text):
    assert parse_setting(f"stop={text}") == {"stop": text}


def test_a_key_inside_a_list_is_a_secret_too():
    assert list(secrets_in({"sources": [{"authentication": {"api_key": "sk-1"}}]})) == ["sk-1"]
