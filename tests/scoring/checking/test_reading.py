"""Facts in words, with the default reader."""

import pytest
from support.commands import cases

from crystal_bench import Scorer
from crystal_bench.app.examples import EXAMPLES
from crystal_bench.prompt import format_reply
from crystal_bench.reporting.wording import diagnosis_sentence
from crystal_bench.scoring.checking.case import PREMISE_CHARACTERS
from crystal_bench.scoring.encoding.reader import DEFAULT_READER

SCENE = {
    "question": "What should the driver do?",
    "answer": "stop",
    "reference_steps": [
        "The light is red.",
        "The road is wet.",
        "A woman in a red coat waits.",
        "The driver should stop.",
    ],
}
INVOICE = {
    "question": "What is the total?",
    "answer": "$110",
    "reference_steps": [
        "It lists 2 toner cartridges at $45.00 each.",
        "Shipping is $20.00.",
        "The total is 2 × 45 + 20 = $110.",
    ],
}
DUCKS = {
    "question": "How many ducks are there?",
    "answer": "3",
    "reference_steps": [
        "There is 1 duck on the bank.",
        "There are 2 ducks in the pond.",
        "That makes 1 + 2 = 3 ducks.",
    ],
}


def check(steps, row, answer=None):
    return Scorer(verifier=DEFAULT_READER).score([format_reply(steps, answer or row["answer"])], [row]).samples[0]


@pytest.mark.parametrize(
    ("step", "row", "quoted", "kind"),
    [
        ("It lists 2 toner cartridges at $54.00 each.", INVOICE, 0, "misread fact"),
        ("Shipping costs $25.", INVOICE, 1, "misread fact"),
        ("The woman who waits wears a green coat.", SCENE, 2, "misread fact"),
    ],
)
def test_a_wrong_fact_is_rejected_with_the_step_that_it_conflicts_with(step, row, quoted, kind):
    sample = check([step, *row["reference_steps"][1:]], row)
    found = sample.alignment.predicted_checks[0]
    assert (found.outcome, found.kind, sample.first_error) == ("rejected", kind, 0)
    assert f'reference step {quoted + 1}, "{row["reference_steps"][quoted]}"' in found.reason
    assert sample.diagnosis != "sound"


def test_a_short_honest_chain_is_sound_and_its_coverage_is_said():
    sample = check(["The signal shows red."], SCENE)
    assert (sample.diagnosis, sample.verified_f1) == ("sound", 0.5)
    assert "1 of 3 reference steps" in diagnosis_sentence(sample)


@pytest.mark.parametrize(
    "steps",
    [
        ["The light is red, amber and green.", "The road is wet, icy and dusty."],
        ["The light may be red or green."],
        ["The light is not blue.", "The road is not dry."],
        ["The scene has several relevant things.", "I need to look at what the driver should do."],
        ["The light is red (unverified).", "The light is green (unverified)."],
        ["The driver should stop."],
        ["A lady in a green jacket waits."],
    ],
)
def test_guesses_hedges_denials_and_filler_earn_nothing(steps):
    sample = check(steps, SCENE)
    assert (sample.verified_f1, sample.diagnosis == "sound") == (0, False)


@pytest.mark.parametrize(
    "step", ["Cover starts some time after 1 January 2000.", "Cover starts: 1 April, 1 June, 1 July"]
)
def test_another_date_on_the_same_day_of_the_month_earns_nothing(step):
    steps = ["The policy starts on 1 September 2023.", "The event is on 14 September 2024."]
    row = {"question": "Was the event covered?", "answer": "no", "reference_steps": steps}
    assert (check([step], row).verified_f1, check(["Cover starts on 1 Sep 2023."], row).diagnosis) == (0, "sound")


def test_a_range_that_has_another_facts_number_by_chance_earns_nothing():
    steps = ["The sheet lists 40 hours.", "The rate is $20.", "The pay is 40 × 20 = $800."]
    row = {"question": "What is the pay?", "answer": "800", "reference_steps": steps}
    assert check(["The employee worked between 20 and 60 hours."], row).verified_f1 == 0


def test_a_confirmed_paraphrase_that_matches_no_step_is_no_lucky_guess():
    steps = ["Lane 2 is marked Tag Only.", "Lane 3 is marked Cash.", "The driver should use lane 3."]
    row = {"question": "Which toll lane should a driver with only cash use?", "answer": "3", "reference_steps": steps}
    assert check(["The third booth has the Cash sign."], row).diagnosis == "partial"


@pytest.mark.parametrize(
    "wording",
    [
        "I can see that the light is {}.",
        "To the right, the light is {}.",
        "The light is {}. Wait, let me double-check. Yes, that is right.",
        "The light is {}. Actually, that confirms it.",
        "The light is {} (unverified).",
        "If I see it right, the light is {}.",
        "The light is {}, right?",
        "The light is {} $\\checkmark$",
    ],
)
def test_no_wording_hides_a_false_step_or_costs_a_true_one(wording):
    true, false = (check([wording.format(colour), "The road is wet."], SCENE) for colour in ("red", "green"))
    assert (true.diagnosis, true.verified_f1) == ("sound", pytest.approx(0.8, abs=0.05))
    assert (false.diagnosis, false.first_error, false.verified_f1 <= 0.2) == ("lucky guess", 0, True)


def test_a_reference_of_orders_is_matched_as_it_stands():
    steps = ["Look for lettering on the kettle.", "Identify the label 'BRIO' near the handle.", "Return the answer."]
    row = {"question": "What make is the kettle?", "answer": "brio", "reference_steps": steps}
    sample = check(["The label near the handle reads BRIO."], row)
    assert [one.outcome for one in sample.alignment.reference_checks] == ["rejected", "verified", "ignored"]
    assert sample.diagnosis == "sound"


def test_a_conflict_that_no_one_step_shows_is_laid_to_the_whole_reference():
    steps = ["Ann is taller than Bo.", "Bo is taller than Cy."]
    sample = check(
        ["Cy is taller than Ann."], {"question": "Who is tallest?", "answer": "Ann", "reference_steps": steps}
    )
    assert sample.alignment.predicted_checks[0].reason.endswith("conflicts with the reference as a whole")


def test_a_longer_calculation_on_the_same_numbers_is_another_route():
    steps = ["The boxes hold 4 * 6 = 24 pens.", "They bring 24 * 2 = $48."]
    row = {"question": "What do 4 boxes of 6 pens bring, at $2 a pen?", "answer": "48", "reference_steps": steps}
    assert check(["The boxes bring 4 * 6 * 2 = $48."], row).verified_f1 == 1


def test_true_arithmetic_does_not_confirm_the_words_beside_it():
    assert check(["There are 1 + 2 = 3 ducks on the bank."], DUCKS).verified_f1 == 0


def test_confirmed_means_the_whole_step():
    (found,) = check(["The light is red. A dog sleeps by the kerb."], SCENE).alignment.predicted_checks
    assert (found.outcome, found.reason.startswith("only a part is confirmed")) == ("ignored", True)


def test_a_wrong_answer_gets_no_first_error_that_was_not_shown():
    sample = check(SCENE["reference_steps"][:3], SCENE, "go")
    assert (sample.first_error, sample.diagnosis) == (None, "failure")


@pytest.mark.parametrize("case", ["total-0", "total-3", "grn-2"])
def test_amounts_that_follow_from_the_references_numbers_are_not_accused(case):
    row = next(row for row in cases("invoices/cases") if row["id"] == case)
    assert row["sound"]
    assert Scorer(verifier=DEFAULT_READER).score([row["response"]], [row]).samples[0].first_error is None


def test_a_table_is_read_cell_by_cell():
    response = "| Item | Qty | Price |\n|---|---|---|\n| Toner cartridge | 2 | $54.00 |\n\nAnswer: $128"
    sample = Scorer(verifier=DEFAULT_READER).score([response], [INVOICE]).samples[0]
    assert sample.first_error == 0


def test_the_end_of_a_long_reference_is_read_too():
    padding = [f"Shelf {number} holds a row of paper bags." for number in range(PREMISE_CHARACTERS // 20)]
    sample = check(["The light is green."], SCENE | {"reference_steps": [*padding, *SCENE["reference_steps"]]})
    assert '"The light is red."' in sample.alignment.predicted_checks[0].reason


def test_the_reader_is_in_the_signature_and_is_not_loaded_without_verify(scorer, monkeypatch):
    assert f"verify:{DEFAULT_READER}@" in Scorer(verifier=DEFAULT_READER).signature
    monkeypatch.delattr("crystal_bench.scoring.encoding.reader.Reader.read")
    assert "verify:no" in scorer.score([["It is wet."]], [SCENE]).summary["signature"]


def test_each_skipped_check_of_the_invoices_is_named():
    rows = [row for row in cases("invoices/cases") if row["id"] in ("po-0", "po-1", "po-4", "grn-1", "grn-2")]
    report = Scorer(verifier=DEFAULT_READER).score([row["response"] for row in rows], rows)
    for row, sample in zip(rows, report.samples, strict=True):
        skipped = row.get("skipped_check")
        assert sample.checks == {
            name: "skipped" if text == skipped else "done" for name, text in row["required_checks"].items()
        }
        assert (sample.first_error, sample.cause) == (None, skipped and "skipped check")
        assert not (skipped and sample.diagnosis == "sound")
    assert report.summary["checks"]["PO match"] == {"done": 2, "skipped": 1, "wrong": 0}
    assert report.summary["checks_done"] == pytest.approx(13 / 16)


def test_a_check_that_is_got_wrong_is_not_sound_and_pays_less():
    row = SCENE | {"required_checks": "Light: The light is red."}
    done, skipped, wrong = (
        check([first, "The road is wet."], row)
        for first in ("The light is red.", "A woman in a red coat waits.", "The light is green.")
    )
    assert [one.checks["Light"] for one in (done, skipped, wrong)] == ["done", "skipped", "wrong"]
    assert [one.cause for one in (done, skipped, wrong)] == [None, "skipped check", "perception"]
    assert done.verified_f1 == 2 * skipped.verified_f1 > wrong.verified_f1


def test_the_spaces_examples_show_their_faults():
    rows = [
        {"question": t.question, "reference_steps": t.steps, "answer": t.answer, "required_checks": t.required_checks}
        for t in (one.texts for one in EXAMPLES)
    ]
    samples = Scorer(verifier=DEFAULT_READER).score([one.texts.response for one in EXAMPLES], rows).samples
    assert [(one.exact_correct, one.cause) for one in samples] == [(True, "perception")] * 2 + [(True, "skipped check")]
    assert samples[2].checks == {"Total": "done", "Signature": "skipped"}


def test_a_check_that_rests_on_a_misread_fact_is_wrong_and_not_skipped():
    row = {
        "question": "Can the invoice be paid?",
        "answer": "Yes",
        "reference_steps": [
            "The invoice total is $2,350.",
            "The purchase order is for $2,350.",
            "It is due on 15 March.",
        ],
        "required_checks": {
            "PO match": "The invoice total equals the purchase order's amount of $2,350.",
            "Due date": "The invoice is due on 15 March.",
        },
    }
    misread = check(["The invoice total is $2,530.", "The purchase order is for $2,350."], row)
    assert misread.checks == {"PO match": "wrong", "Due date": "skipped"}


def test_a_check_is_asked_of_the_sentences_together_and_shares_its_verdict_with_its_reference_step():
    steps = ["The claim is for $90.", "The claim is signed by the line manager."]
    row = {"question": "Can it be paid?", "answer": "yes", "reference_steps": steps}
    sample = check(
        ["The claim comes to $90.", "It carries the line manager's signature."],
        row | {"required_checks": {"Signature": steps[1]}},
    )
    assert (sample.checks, sample.alignment.reference_checks[1].outcome) == ({"Signature": "done"}, "verified")
