"""A row's other columns are kept, and can be used."""

import pickle

import datasets
import evaluate
import pytest
from support.commands import ROOT
from support.rows import ROW, TWO_CHAINS, questions, samples

from crystal_bench.scoring.metrics import METRICS
from crystal_bench.scoring.summary import Summary
from crystal_bench.training import with_prompts


def test_text_usage_and_other_columns_are_kept(scorer):
    rows = [row | {"Vendor": "ab"[n % 2]} for n, row in enumerate(questions(4))]
    usage = {"prompt_tokens": 10, "completion_tokens": 3}
    replies = [{"response": f"Answer: {250 * (n % 2)}", "usage": usage, "latency": 0.5} for n in range(4)]
    report = scorer.score(replies, datasets.Dataset.from_list(rows), by=["vendor"])
    assert {name: means["accuracy"] for name, means in report.summary["by_column"]["Vendor"].items()} == {
        "a": 0,
        "b": 1,
    }
    assert report.summary["tokens"] == {"prompt_tokens": 40, "completion_tokens": 12}
    assert (report.samples[1].response, report.samples[1].usage.latency) == ("Answer: 250", 0.5)
    assert report.summary.keys() <= Summary.__annotations__.keys() >= METRICS.keys()
    assert pickle.loads(pickle.dumps(report)) == report
    with pytest.raises(ValueError, match=r"no 'seller' column.*'Vendor'"):
        scorer.score(replies, rows, by=["seller"])


def test_the_metric_takes_all_of_it(scorer):
    given = (samples("250", "7", "7"), [TWO_CHAINS | {"vendor": "x"}, {"id": "b", "answer": "1"}])
    result = evaluate.load(str(ROOT / "metric")).compute(predictions=given[0], references=given[1], by=["vendor"])
    assert result == scorer.score(*given, by=["vendor"]).summary


def test_the_context_is_in_the_training_prompt():
    rows = with_prompts(datasets.Dataset.from_list([ROW | {"context": "Prices are net."}]))
    assert rows[0]["prompt"][0]["content"].startswith("Prices are net.\n\nWhat is due?")
