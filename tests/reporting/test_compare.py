import csv
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy import stats
from support.browser import chromium_page
from support.commands import SMALL_ENCODER, write_jsonl

from crystal_bench.data.sample import sample_question, sample_rows, scripted_response
from crystal_bench.scoring.notes import SAMPLE_NOTE
from crystal_bench.scoring.statistics import holm, paired_p_value

REFERENCES = ("--references", "r.jsonl")


def write_run(name, style, count=12):
    return write_jsonl(
        name, [{"id": n, "response": scripted_response(sample_question(n), style)} for n in range(count)]
    )


@pytest.fixture
def runs(crystal):
    write_jsonl("r.jsonl", sample_rows(12))
    return write_run("=few_&.jsonl", "cherry-picking"), write_run("full.jsonl", "thorough")


@pytest.mark.parametrize("count", [10, 300])
def test_p_values_agree_with_scipy(count):
    gaps = np.random.default_rng(0).normal(0.08, 1, count)
    expected = stats.permutation_test((gaps,), np.mean, permutation_type="samples", rng=0).pvalue
    assert paired_p_value(gaps) == pytest.approx(expected, abs=1e-9 if count == 10 else 0.02)
    signs = np.sign(gaps[:10])
    assert paired_p_value(signs) == pytest.approx(
        stats.permutation_test((signs,), np.mean, permutation_type="samples").pvalue
    )


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_the_leaderboard_ranks_tests_and_shows_baselines(crystal, runs):
    result = crystal("compare", *runs, runs[1], *REFERENCES, "--json").json()
    assert [run["name"] for run in result["runs"]] == ["full (2)", "full (3)", "=few_&"]
    assert [test["p_value"] for test in result["tests"] if test["metric"] == "match_f1"] == [1, 2 / 2**12, 2 / 2**12]
    assert [baseline["name"] for baseline in result["baselines"]] == [
        "repeats the question",
        "another question's response",
    ]
    assert all(0 < baseline["match_f1"] < 0.7 for baseline in result["baselines"])


def test_names_stay_text_in_every_format(crystal, runs):
    table, markdown, latex, sheet = (
        crystal("compare", *runs, *REFERENCES, "--format", layout).out
        for layout in ("table", "markdown", "latex", "csv")
    )
    assert all(
        name in text for name, text in (("=few_&", table), ("| =few\\_\\& |", markdown), ("=few\\_\\& &", latex))
    )
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert (rows[1]["name"], float(rows[0]["match_f1"])) == ("'=few_&", 1)


def test_other_signatures_and_sample_sets_are_refused(crystal, runs):
    crystal("score", runs[0], *REFERENCES, "--out", "paper")
    crystal("score", runs[1], *REFERENCES, "--out", "strict", "--threshold", 0.5)
    assert "another signature" in crystal("compare", "paper", "strict").err
    assert {
        test["p_value"] for test in crystal("compare", "paper", runs[0], *REFERENCES, "--json").json()["tests"]
    } == {1}
    outcome = crystal("compare", runs[0], write_run("short.jsonl", "thorough", 11), *REFERENCES)
    assert outcome.code == 2
    assert "different sample sets: '11'" in outcome.err


def test_the_sweep_equals_scoring_at_each_setting(crystal, runs):
    settings = (
        "--encoder",
        "all-distilroberta-v1",
        "--encoder",
        SMALL_ENCODER,
        "--threshold",
        0.35,
        "--threshold",
        0.9,
    )
    result = crystal("sweep", *runs, *REFERENCES, *settings, "--json").json()
    cells = result["cells"]
    assert {note.partition(": ")[2] for note in result["notes"]} == {SAMPLE_NOTE}
    direct = crystal("score", runs[1], *REFERENCES, "--encoder", SMALL_ENCODER, "--threshold", 0.9, "--json").json()
    assert cells[3]["match_f1"]["full"] == direct["match_f1"] < 1
    assert [cell["rank_agreement"] for cell in cells] == [1, 1, 1, 1]
    assert Image.open("sweep.png").width > 500


def test_the_report_works_without_a_network_and_keeps_text_as_text(crystal, runs, tmp_path):
    hostile = "</template><script>window.hacked=1</script>"
    write_jsonl("odd.jsonl", [{"id": n, "reasoning_steps": [hostile], "answer": hostile} for n in range(12)])
    assert crystal("report", runs[1], "odd.jsonl", *REFERENCES, "--verify").code == 0
    with chromium_page() as page:
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.locator("[data-score=verified_f1] b")).to_have_text(["1.000", "0.000"])
        page.get_by_label("Run").select_option(label="odd")
        page.get_by_label("Diagnosis").select_option("sound")
        expect(page.locator("details:visible")).to_have_count(0)
        page.get_by_label("Diagnosis").select_option("failure")
        page.locator("summary:visible").first.click()
        expect(page.locator(".step.ignored >> nth=-1")).to_contain_text(hostile)
        assert (page.evaluate("window.hacked"), page.outside) == (None, [])
