"""Results as tables, views and comparisons in Python."""

import json
import pickle

import datasets
import pytest
from support.commands import ROOT, read_jsonl, write_jsonl

from crystal_bench import Scorer, compare
from crystal_bench.datasets.sample import sample_question, sample_rows, scripted_response
from crystal_bench.errors import InputError
from crystal_bench.reporting.report import load_results

ROWS = [row | {"answer_page": "7", "status": "mine"} for row in sample_rows(6)]


def responses(style):
    return [scripted_response(sample_question(position), style) for position in range(len(ROWS))]


def test_a_table_has_the_stored_columns_and_survives_parquet(crystal, scorer):
    write_jsonl("p.jsonl", [{"id": n, "response": text} for n, text in enumerate(responses("cherry-picking"))])
    summary = crystal("score", "p.jsonl", "--references", write_jsonl("r.jsonl", ROWS), "--out", "out", "--json").json()
    report, stored = scorer.score(responses("cherry-picking"), ROWS), load_results("out")
    table = report.to_pandas()
    assert set(read_jsonl("out/samples.jsonl")[0]) <= set(table.columns)
    assert (table.match_f1.mean(), stored.summary) == (pytest.approx(summary["match_f1"]), summary)
    assert (table["answer_page"][0], table["columns.status"][0], table["status"][0]) == ("7", "mine", "ok")
    assert stored.to_pandas()[["id", "match_f1", "reason"]].equals(table[["id", "match_f1", "reason"]])
    report.to_dataset().to_parquet("details.parquet")
    assert datasets.Dataset.from_parquet("details.parquet")[5]["steps"] == table.steps[5]


@pytest.mark.parametrize("folder", ["1/results", "1/run", "2/results", "2/run"])
def test_results_of_earlier_releases_open_and_show(folder):
    path = ROOT / "tests" / "formats" / folder
    report = load_results(path)
    assert report.summary["match_f1"] == json.loads((path / "summary.json").read_text())["match_f1"]
    assert len(report.to_dataset()) == len(read_jsonl(path / "samples.jsonl"))
    assert "Match F1" in report._repr_html_() and "Reference steps" in report.samples[0]._repr_html_()


def test_views_have_the_picture_keep_text_as_text_and_claim_no_check(scorer):
    rows = datasets.Dataset.from_list(list(sample_rows(2, images=True)))
    report = scorer.score([responses("thorough")[0], "<script>x</script> I guess.\nAnswer: " + rows[1]["answer"]], rows)
    views = [
        one._repr_html_().rpartition("</style>")[2] for one in (report, *pickle.loads(pickle.dumps(report)).samples)
    ]
    assert [sample.diagnosis for sample in report.samples] == [None, None]
    assert not [word for word in ("sound", "lucky", "<script>") if word in "".join(views).lower()]
    assert '<img class="picture"' in views[1]
    assert repr(report).startswith("Report(2 samples, exact_accuracy=1.0") and len(repr(report.samples[0])) < 100
    assert {type(value) for value in report.metrics.values()} == {int, float}


def test_a_comparison_is_a_table_of_paired_tests(scorer):
    few, full = (scorer.score(responses(style), ROWS) for style in ("cherry-picking", "thorough"))
    (row,) = compare({"few": few, "full": full}).query("metric == 'match_f1'").itertuples()
    assert (row.a, row.mean_a, row.p_value) == ("full", full.summary["match_f1"], 2 / 2**6)
    assert row.low <= row.difference == pytest.approx(row.mean_a - row.mean_b)
    with pytest.raises(InputError, match="another signature"):
        compare({"few": few, "strict": Scorer(threshold=0.9).score(responses("thorough"), ROWS)})
    with pytest.raises(InputError, match="different sample sets"):
        compare({"few": few, "half": scorer.score(responses("thorough")[:3], ROWS[:3])})
