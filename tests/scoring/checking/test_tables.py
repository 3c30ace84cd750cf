"""Steps of rows that have no reference solution: with nothing, with facts, and with the table behind a chart."""

import json
import re
from pathlib import Path

import datasets
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import ROOT, write_jsonl
from support.mock_api import mock_api
from support.scripted_judge import shown

from crystal_bench import Scorer, StepJudge
from crystal_bench.datasets.location import Location
from crystal_bench.datasets.references import load_references
from crystal_bench.errors import InputError
from crystal_bench.prompt import format_reply
from crystal_bench.reporting.report import load_results
from crystal_bench.training import CPRReward, check_reward, compute_score

SALES = "Month,Sales\nMarch,90\nApril,48\nMay,312.4\nJune,7\n"
WIDE = 'Year,Zoo (thousands),Museum (thousands),Share abroad\n2021,"2,400",310,12%\n2022,2650,280,62.9%\n'
ROW = {"question": "By how much did sales fall from March to April?", "answer": "42", "table": SALES}
SOLUTION = ["March is 90.", "April is 48.", "90 - 48 = 42."]


def scored(steps, said="42", **row):
    return Scorer(verify=True).score([format_reply(steps, said)], [row]).samples[0]


def finding(sentence, table=SALES, **row):
    return scored([sentence], table=table, **row).alignment.predicted_checks[0]


def test_arithmetic_is_checked_with_only_an_answer_and_makes_no_chain_sound():
    false, true = scored(["90 - 48 = 43."], "43", answer="42"), scored(["90 - 48 = 42."], answer="42")
    assert (false.first_error, false.cause, false.diagnosis) == (0, "calculation", "failure")
    assert (true.verified_precision, true.verified_f1, true.diagnosis) == (1, None, "partial")


@pytest.mark.parametrize(
    "steps", [["April is 7.", "90 - 7 = 83."], ["April is 100.", "100 - 90 = 10."], ["90 - 5 = 85."]]
)
def test_a_calculation_from_a_misread_or_unknown_value_is_not_confirmed(steps):
    assert scored(steps, **ROW).alignment.predicted_checks[-1].outcome == "ignored"


@pytest.mark.parametrize(
    "table",
    [
        "Sales,Month\n90,March\n48,April",
        ",Month,Sales\n0,March,90\n1,April,48",
        ",Shop\nMonth,Sales\nMarch,90\nApril,48",
        "Month,Sales\nMarch,#DIV/0!\nApril,48",
    ],
)
def test_a_table_is_read_as_people_save_it(table):
    assert finding("April is 38.", table).reason == "April is 48, and was read as 38"
    assert finding("March is 90.", table).outcome != "rejected"


def test_the_question_may_name_the_row_of_a_wide_table():
    assert finding("Museum: 380", WIDE, question="How many came in 2022?").outcome == "rejected"
    assert finding("Museum: 380", WIDE, question="How many came in 2021 and 2022?").outcome == "ignored"


def test_facts_are_read_and_not_owed():
    facts = ["The traffic light is red.", "A cyclist waits at the kerb.", "The sky is cloudy."]
    assert scored(["The traffic light is green."], "stop", answer="stop", facts=facts).diagnosis == "lucky guess"
    assert scored(["The traffic light is red"], "stop", answer="stop", facts=facts).diagnosis == "sound"
    beside = scored(facts[:1], "stop", answer="stop", reference_steps=facts[:1], facts=facts[1:], table=SALES)
    assert beside.verified_f1 == 1


@pytest.mark.parametrize(
    ("sentence", "outcome"),
    [
        ("The bar for April reaches 48.", "verified"),
        ("Sales were 90 in March and 48 in April.", "verified"),
        ("March and April are 48 and 90.", "rejected"),
        ("In April, the value is 38.", "rejected"),
        ("April = 38", "rejected"),
        ("It is followed by April (38).", "rejected"),
        ("April is 1950.", "rejected"),
        ("In April 1950, sales were 48.", "verified"),
        ("May is about 312.", "verified"),
        ("May is the highest, at 312.4.", "verified"),
        ("The lowest bar is April.", "rejected"),
        ("March is the second highest.", "verified"),
        ("April has the second-highest bar.", "rejected"),
        ("March is higher than April.", "verified"),
        ("April sold more than March.", "rejected"),
        ("Of March and April, March is the highest.", "ignored"),
        ("April has 30 days.", "ignored"),
        ("April is 42 less than March.", "ignored"),
        ("Sales fell by 42 in April.", "ignored"),
        ("April is above 10.", "ignored"),
        ("April is not 38.", "ignored"),
        ("The bar may be 38.", "ignored"),
        ("One bar is at 38.", "ignored"),
    ],
)
def test_one_series(sentence, outcome):
    assert finding(sentence).outcome == outcome


@pytest.mark.parametrize(
    ("sentence", "outcome"),
    [
        ("In 2021 the zoo had 2.4 million visitors.", "verified"),
        ("In 2021 the zoo had 2.4 billion visitors.", "rejected"),
        ("In 2022, the zoo had 2,650 and the museum 280,000.", "verified"),
        ("The museum had 280 in 2021.", "rejected"),
        ("The share abroad in 2022 is 0.629.", "verified"),
        ("The museum was highest in 2022.", "rejected"),
        ("In 2021 it was 999.", "ignored"),
    ],
)
def test_several_series_with_scales_and_percentages(sentence, outcome):
    assert finding(sentence, WIDE).outcome == outcome


def test_units_are_converted_and_bars_may_be_named_by_letters():
    for table in ("Rod,Length\nA,1.5 m\nB,2 m", "Rod,Length (m)\nA,1.5\nB,2"):
        assert [finding(f"Rod A is {size} cm.", table).outcome for size in (150, 15)] == ["verified", "rejected"]
    assert finding("It is a rod of 15 cm.", table).outcome == "ignored"


def test_a_misreading_is_named_counted_and_forgiven_if_corrected():
    sample = scored(["March is 90.", "April is 38.", "90 - 38 = 52."], "52", **ROW)
    assert sample.alignment.predicted_checks[1].reason == "April is 48, and was read as 38"
    assert (sample.first_error, sample.cause) == (1, "perception")
    assert scored(["April is 38.", "Wait, that is wrong.", *SOLUTION], **ROW).diagnosis == "sound"


def test_the_tolerance_is_a_share_of_the_charts_range_and_reaches_the_sum():
    steps, row = ["May is about 310.", "June is about 10.", "310 + 10 = 320."], {"answer": "319.4", "table": SALES}
    assert scored(steps, "320", tolerance=0.02, **row).diagnosis == "sound"
    assert scored(steps, "320", **row).first_error == 0


@given(st.dictionaries(st.sampled_from(["Oak", "Elm", "New Ash", "2019"]), st.integers(-500, 500), min_size=2))
def test_a_cell_is_confirmed_with_its_own_value_and_false_with_another(values):
    table = [["Name", "Count"], *map(list, values.items())]
    steps = [f"{name} is {value + shift}." for shift in (0, 1) for name, value in values.items()]
    outcomes = [check.outcome for check in scored(steps, table=table).alignment.predicted_checks]
    assert outcomes == ["verified"] * len(values) + ["rejected"] * len(values)


@pytest.mark.parametrize(
    "table",
    [
        "Sales by month\n\nMonth;Sales\r\nMarch;90\r\n\r\nApril;48,5\r\n",
        "| Month | Sales |\n|---|---|\n| March | 90 |\n| April | 48.5 |",
        "March\t90\nApril\t48.5",
        [{"Month": "March", "Sales": 90}, {"Month": "April", "Sales": 48.5}],
        '[["Month", "Sales"], ["March", 90], ["April", 48.5]]',
        pandas.DataFrame({"Month": ["March", "April"], "Sales": [90, 48.5]}),
    ],
)
def test_a_table_as_people_write_it(table):
    assert finding("March is 90 and April is 48.5.", table).outcome == "verified"


def test_a_tables_file_is_read_only_where_the_row_is_trusted(crystal):
    Path("inner").mkdir()
    Path("sales.csv").write_text(SALES)
    assert finding("April is 48.", "sales.csv").outcome == "verified"
    with pytest.raises(InputError, match="is outside"):
        load_references(Location(str(write_jsonl("inner/q.jsonl", [ROW | {"table": "../sales.csv"}]))))
    with pytest.raises(InputError, match="cannot name a file"):
        load_references(Location(str(write_jsonl("q.jsonl", [ROW | {"table": "sales.csv"}]))), is_an_upload=True)


def test_the_docs_lead_from_csv_files_to_the_misread_values(crystal):
    page = (ROOT / "docs" / "tables.md").read_text()
    names = ("sales.csv", "questions.csv", "responses.csv")
    for name, text in zip(names, re.findall(r"```csv\n(.*?)```", page, re.DOTALL), strict=True):
        Path(name).write_text(text)
    outcomes = [crystal(*line.split()[1:]) for line in re.findall(r"^crystal (?:score|report) .*", page, re.MULTILINE)]
    assert [outcome.code for outcome in outcomes] == [0, 0]
    assert "Values read: 4, and 3 of them rightly" in outcomes[0].out
    assert "<td>April</td><td>48</td><td>38</td>" in Path("report.html").read_text()
    assert load_results("results").samples[0].diagnosis == "failure"

    assert crystal("dataset", "build", "questions.csv", "--out", "ours").code == 0
    assert datasets.load_dataset("ours")["test"][0]["table"][2] == ["April", "48"]
    summary = crystal("score", "responses.csv", "--references", "ours", "--verify", "--json").json()
    assert summary["readings"] == {"read": 4, "right": 3}


def test_a_judge_is_shown_the_table_and_needs_no_reference(tmp_path):
    steps = [{"step": 1, "reason": "The chart shows it.", "outcome": "verified", "kind": None}]
    with mock_api(lambda _: json.dumps({"steps": steps, "reference": 1, "stated": [], "complete": True})) as api:
        scorer = Scorer(step_judge=StepJudge("j", api.url, replies=tmp_path / "replies.jsonl"))
        rows = [ROW | {"facts": ["It is a bar chart."]}, {"answer": "42"}]
        report = scorer.score([format_reply(["The second bar is short."], "42")] * 2, rows)
    assert [(one.diagnosis, one.verified_f1) for one in report.samples] == [("sound", None)] * 2
    data = next(one for one in map(shown, api.requests) if "table" in one)
    assert (data["table"][2], data["facts"]) == (["April", "48"], ["It is a bar chart."])


def test_the_reward_pays_for_the_readings_that_are_used():
    chains = {
        "needed": SOLUTION,
        "recited": ["May is 312.4.", "June is 7.", *SOLUTION],
        "one of two": SOLUTION[1:],
        "also false": ["June is 70.", *SOLUTION],
        "irrelevant": ["May is 312.4.", "June is 7."],
        "made-up sum": ["May is 312.4.", "312.4 - 270.4 = 42."],
    }
    replies = [format_reply(steps, "42") for steps in chains.values()]
    columns = {name: [cell] * len(replies) for name, cell in ROW.items()}
    paid = dict(zip(chains, CPRReward(steps="verified")(replies, **columns), strict=True))
    assert 1 == paid["needed"] > paid["recited"] > paid["one of two"] > paid["also false"] > 0.65
    assert paid["irrelevant"] == paid["made-up sum"] == 0.65
    assert compute_score("any", replies[0], "42", ROW, steps="verified")["score"] == 1
    table = check_reward(CPRReward(steps="verified"), [ROW]).set_index("completion")["reward"]
    assert 1 == table["the reference"] > table["the whole table recited"] > table["the reference with one change"]


def test_dataset_check_finds_slips_in_the_references(crystal):
    row = {"question": "How many?", "answer": 24, "reference_steps": ["4 * 6 = 25", "So the answer is 31"]}
    outcome = crystal("dataset", "check", write_jsonl("q.jsonl", [row]))
    assert outcome.code == 2
    assert "step 1 is false: 4 * 6 is 24, not 25." in outcome.out
    assert "its steps end in '31', and its answer is '24'." in outcome.out
