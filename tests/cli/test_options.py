"""Options that are easy to get wrong."""

import pytest
from support.commands import write_jsonl
from support.scoring_files import SCORE

from crystal_bench.datasets.config_file import parse_setting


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
