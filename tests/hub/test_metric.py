import json
import subprocess
import sys

import datasets
import evaluate
import pytest
from support.commands import ROOT

from crystal_bench.datasets.sample import sample_question, sample_rows, scripted_response
from crystal_bench.hub.metric import METRIC_SCRIPT

ROWS = list(sample_rows(4))
TEXTS = [scripted_response(sample_question(position), "cherry-picking") for position in range(4)]


@pytest.fixture
def metric():
    return evaluate.load(str(ROOT / "metric"))


def test_the_folder_holds_the_script_that_setup_registers():
    assert (ROOT / "metric" / "crystal.py").read_text() == METRIC_SCRIPT


def test_every_way_of_adding_gives_the_scorers_summary(metric, scorer):
    expected = scorer.score(TEXTS, ROWS).summary
    dataset = datasets.Dataset.from_list(list(sample_rows(4, images=True)))
    assert metric.compute(predictions=TEXTS, references=dataset) == expected
    metric.add(prediction=json.loads(TEXTS[0]), reference=dataset[0])
    metric.add_batch(predictions=[TEXTS[1], {"response": TEXTS[2]}], references=dataset[1:3])
    assert metric.compute(predictions=TEXTS[3:], references=ROWS[3:]) == expected


def test_step_lists_and_ids(metric):
    steps = [row["reference_steps"] for row in ROWS]
    assert metric.compute(predictions=steps, references=steps)["match_f1"] == 1
    keyed = [{"id": 3, "reasoning_steps": steps[3]}]
    assert metric.compute(predictions=keyed, references=ROWS)["match_f1"] == 0.25


def test_options_reach_the_scorer():
    metric = evaluate.load(str(ROOT / "metric" / "crystal.py"), threshold=0.5)
    assert "tau:0.5|alpha:0.1" in metric.compute(predictions=TEXTS, references=ROWS, alpha=0.1)["signature"]
    with pytest.raises(ValueError, match="treshold"):
        evaluate.load(str(ROOT / "metric"), treshold=0.5)


def test_combine(metric):
    both = evaluate.combine({"paper": metric, "strict": evaluate.load(str(ROOT / "metric"), threshold=0.999)})
    both.add(prediction=TEXTS[0], reference=ROWS[0])
    both.add_batch(predictions=TEXTS[1:], references=ROWS[1:])
    result = both.compute()
    assert result["paper_samples"] == 4
    assert result["paper_match_f1"] > result["strict_match_f1"] == 0


def test_two_processes(scorer, tmp_path):
    expected = scorer.score(TEXTS, ROWS).summary
    code = f"""
import evaluate, json, sys
rank = int(sys.argv[1])
metric = evaluate.load({str(ROOT / "metric")!r}, num_process=2, process_id=rank, cache_dir={str(tmp_path)!r})
part = slice(2 * rank, 2 * rank + 2)
print(json.dumps(metric.compute(predictions={TEXTS!r}[part], references={ROWS!r}[part])))
"""
    ranks = [subprocess.Popen([sys.executable, "-c", code, rank], stdout=subprocess.PIPE) for rank in "01"]
    assert [json.loads(rank.communicate()[0]) for rank in ranks] == [expected, None]
