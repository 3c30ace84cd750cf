"""A command never drops or replaces what a user has stored."""

from pathlib import Path

from support.commands import write_jsonl
from support.scoring_files import ROWS, SCORE
from support.servers import Handler, serving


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
