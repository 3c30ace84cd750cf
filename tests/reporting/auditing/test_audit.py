import pytest
from support.commands import write_jsonl


def chain(number, steps, first_error, right):
    row = {"question": f"Ann has {number} pens and gets 70. How many has she?", "answer": number + 70}
    labels = {"first_error": first_error, "final_answer_correct": right}
    return row | {"reference_steps": [f"She has {number} + 70 = {number + 70} pens."], "steps": steps, **labels}


# Scripted: a sound chain, a lucky one with a false sum, and one with a wrong answer.
CHAINS = [
    one
    for n in range(20, 30)
    for one in (
        chain(n, ["Add them.", f"{n} + 70 = {n + 70}."], None, True),
        chain(n, [f"{n} * 70 = {n + 70}.", "Done."], 0, True),
        chain(n, ["Subtract.", f"70 - {n} = {70 - n}."], 1, False),
    )
]


def test_figures_stand_beside_their_baselines(crystal):
    figures = crystal("audit", write_jsonl("pens.jsonl", CHAINS), "--json").json()["sets"]["pens"]
    values = {name: figure["value"] for name, figure in figures.items()}
    assert (values["false_alarms"], values["auc_right_answers"]) == (0, 1)
    # The false sum is found. The wrong method's sum is true, so no step of it is blamed.
    assert values["first_error_f1"] == pytest.approx(2 / 3)
    assert figures["false_alarms"]["interval"][1] > 0.2
    assert figures["first_error_f1"]["baselines"]["blaming step 2 of a wrong answer"]["value"] == pytest.approx(2 / 3)
    answer_alone = [
        figures[name]["baselines"]["the answer alone"]["value"] for name in ("auc_right_answers", "auc_all")
    ]
    assert answer_alone == [0.5, 0.75]
    assert "the chain's length" in crystal("audit", "pens.jsonl").out


def test_an_interval_is_drawn_over_pictures_that_share_one_question(crystal):
    rows = [row | {"question": "How many pens?"} for row in CHAINS]
    rows[1]["first_error"] = rows[4]["first_error"] = 1
    low, high = first_error_f1(crystal, rows)["interval"]
    assert low < high
    assert first_error_f1(crystal, rows[:3])["interval"] is None
    assert "(no interval)" in crystal("audit", "pens.jsonl").out


def first_error_f1(crystal, rows):
    return crystal("audit", write_jsonl("pens.jsonl", rows), "--json").json()["sets"]["pens"]["first_error_f1"]


def test_chains_without_a_gold_answer_are_not_counted_as_called_anything(crystal):
    rows = [row | {"answer": None, "final_answer_correct": None} for row in CHAINS]
    figures = crystal("audit", write_jsonl("pens.jsonl", rows), "--json").json()["sets"]["pens"]
    assert [figures[f"{kind}_called_sound"]["value"] for kind in ("sound", "faulty")] == [None, None]


def test_the_halves_share_no_question(crystal):
    write_jsonl("pens.jsonl", CHAINS)
    halves = (crystal("audit", "pens.jsonl", "--half", half, "--json").json() for half in ("tuning", "held-out"))
    assert sum(half["sets"]["pens"]["false_alarms"]["chains"] for half in halves) == 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"first_error": 2}, "Count steps from 0"),
        ({"chain_correct": "maybe"}, "Use true or false"),
        ({"chain_correct": "YES"}, "Keep one"),
        ({"cause": "misread fact"}, "Use one of: perception"),
    ],
)
def test_a_bad_label_is_named(crystal, change, message):
    outcome = crystal("audit", write_jsonl("pens.jsonl", [CHAINS[0] | {"first_error": -1}, CHAINS[1] | change]))
    assert (outcome.code, "pens.jsonl: line 2" in outcome.err, message in outcome.err) == (2, True, True)


def test_steps_are_counted_from_a_quote_or_from_a_label_for_each(crystal):
    row = chain(20, None, None, None)
    quoted = row | {"response": "Add **them**. 20 + 70 = 95.", "wrong": "70 = 95", "sound": False}
    listed = row | {"steps": ["20 + 70 = 90.", "20 * 70 = 90.", "Cats purr."], "step_labels": [True, False, False]}
    figures = crystal("audit", write_jsonl("pens.jsonl", [quoted, listed]), "--json").json()["sets"]["pens"]
    names = ("wrong_steps_found", "wrong_steps_confirmed", "true_steps_rejected", "steps_unchecked")
    assert [(figures[name]["value"], figures[name]["chains"]) for name in names] == [
        (2 / 3, 3),
        (0, 3),
        (0, 2),
        (0.4, 5),
    ]


def test_a_quote_that_no_step_has_still_marks_a_faulty_chain(crystal):
    row = chain(20, ["20 + 70 = 95."], None, None) | {"wrong": "bananas are blue"}
    outcome = crystal("audit", write_jsonl("pens.jsonl", [row]), "--json")
    assert outcome.json()["sets"]["pens"]["false_alarms"]["chains"] == 0
    assert "no step has the text" in outcome.err


def test_a_blank_label_is_no_label_beside_rows_that_have_one(crystal):
    rows = [CHAINS[0] | {"chain_correct": True}, CHAINS[0] | {"chain_correct": ""}]
    outcome = crystal("audit", write_jsonl("pens.jsonl", rows))
    assert (outcome.code, "line 2: it has no label" in outcome.err) == (2, True)
