import csv
import io

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from support.commands import SMALL_ENCODER, write_jsonl

from crystal_bench import Scorer, plot
from crystal_bench.datasets.sample import sample_question, sample_rows, scripted_response
from crystal_bench.errors import InputError
from crystal_bench.reporting.report import load_results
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


def test_compare_says_each_thing_once_and_lists_tests_on_request(crystal, runs):
    printed = crystal("compare", *runs, *runs, *REFERENCES).out
    assert (printed.count(SAMPLE_NOTE), "Paired test" in printed) == (1, False)
    assert "no clear difference between full (2) and full (4)" in printed
    assert "Paired test" in crystal("compare", *runs, *REFERENCES, "--all-tests").out


def test_chance_stands_beside_accuracy(crystal):
    rows = [
        {"answer": "A", "choices": list("wxyz"), "source": "a"},
        {"answer": "no", "source": "b"},
        {"answer": "7", "source": "b"},
    ]
    write_jsonl("r.jsonl", rows)
    write_jsonl("p.jsonl", [{"id": n, "response": "A"} for n in range(3)])
    printed = crystal("compare", "p.jsonl", "p.jsonl", *REFERENCES, "--format", "markdown").out
    assert "| chance | 0.250 |" in printed
    assert "| b | p (1) | 2 | 0.000 | 0.250 |" in printed.replace("\\", "")


def test_the_papers_figures_come_from_python(crystal, runs):
    crystal("score", runs[0], *REFERENCES, "--out", "few")
    summary = load_results("few").summary
    figures = plot({"few": "few"})
    assert list(figures) == ["accuracy_against_match_f1", "precision_against_recall"]
    own, *baselines = figures["precision_against_recall"].axes[0].containers
    assert own[0].get_xydata().tolist() == [[summary["recall"], summary["precision"]]]
    assert own[2][0].get_segments()[0][:, 0] == pytest.approx(summary["intervals"]["recall"])
    assert len(baselines) == 2
    with pytest.raises(InputError, match="Pass that scorer"):
        plot({"few": "few"}, Scorer(threshold=0.5))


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


@pytest.fixture
def invoices(crystal):
    """The new model is within the paper's tolerance on every year, and wrong on eight."""
    write_jsonl("r.jsonl", [{"id": n, "answer": "2021", "source": f"shop {n % 2}"} for n in range(12)])
    write_jsonl("old.jsonl", [{"id": n, "response": "Answer: 2021"} for n in range(12)])
    write_jsonl("new.jsonl", [{"id": n, "response": f"Answer: {2019 if n < 8 else 2021}"} for n in range(12)])


def test_accuracy_leads_and_latex_marks_what_differs(crystal, invoices):
    latex = crystal("compare", "new.jsonl", "old.jsonl", *REFERENCES, "--format", "latex", "--all-metrics").out
    assert "Run & Exact accuracy & Steps" in latex
    assert "old & \\textbf{1.000" in latex
    assert "new & 0.333 (0.138 to 0.609)$^\\dagger$" in latex
    assert "shop 1 & new & 6 & 0.333" in latex
    assert "Compared with new, old is higher in Exact accuracy by 0.667." in latex
    assert "new is below the baseline" in latex


def test_rank_by(crystal, runs):
    def first(*options):
        return crystal("compare", *runs, *REFERENCES, "--json", *options).json()["runs"][0]["name"]

    assert (first(), first("--rank-by", "exact_accuracy")) == ("full", "=few_&")
    assert "Add --verify" in crystal("compare", *runs, *REFERENCES, "--rank-by", "verified_f1").err


def test_the_gate_fails_on_a_drop_and_lists_what_regressed(crystal, invoices, tmp_path):
    command = ("gate", "new.jsonl", *REFERENCES, "--baseline", "old.jsonl")
    outcome = crystal(*command, "--max-drop", "exact_accuracy=0.1", "--min", "accuracy=0.3", "--markdown", "gate.md")
    assert (outcome.code, outcome.out) == (1, (tmp_path / "gate.md").read_text())
    assert "| Exact accuracy | 0.3333 | 1.0000 | 0.9000 | FAILED |" in outcome.out
    assert "| Accuracy | 0.3333 | – | 0.3000 | passed |" in outcome.out
    assert "| 7 | Exact accuracy | 1.00 | 0.00 | 2021 | 2019 |" in outcome.out
    result = crystal(*command, "--max-drop", "exact_accuracy=0.7", "--json").json()
    assert (result["passed"], [one["id"] for one in result["regressions"]]) == (True, list("01234567"))


@pytest.mark.parametrize("limits", [[], ["--min", "accuracy=90"], ["--min", "f1=0.5"], ["--max-drop", "accuracy=0"]])
def test_a_gate_that_could_check_nothing_is_refused(crystal, invoices, limits):
    assert crystal("gate", "new.jsonl", *REFERENCES, *limits).code == 2
