import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import cases

from crystal_bench import grade
from crystal_bench.scoring.grading import symbolic

PLURALS = [(one, one + "s") for one in ("horse", "house", "vase", "shoe", "canoe", "color")]
PLURALS += [(one, one + "es") for one in ("tomato", "bus", "gas", "glass", "box", "bench")]
TOOLS = ["hammer", "wrench", "pliers", "chisel"]


@pytest.mark.parametrize("case", cases("answers"), ids=lambda case: case["kind"])
def test_labelled_answers(case):
    assert grade(case["answer"], case["gold"], case["choices"], case["question"]).correct == case["correct"]


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        ("3.14159", ["3.14", "3.1", "about 3.142"], ["3", "3.15", "3.14 or 2.72"]),
        ("0.003", ["3e-3", "0.3%"], ["0", "0.0", "0.004"]),
        (
            "12",
            ["twelve", "a dozen", "x = 12", "12.0", "24/2"],
            ["12.4", "not 12", "11 or 12", "11, 12", "11-12", "12x", "more than 12", "A12"],
        ),
        ("$86.40", ["86.4", "86.40 dollars", "8640 cents"], ["$86", "€86.40"]),
        ("$1,284,500", ["$1.3 million", "$1.28M"], ["$1 million"]),
        ("-5", ["minus five", "-5°C", "-$5"], ["5", "5 - 5"]),
        ("90 minutes", ["1.5 hours", "90 min", "1 hour 30 minutes", "90"], ["90 seconds", "90 kg"]),
        ("45 cm^2", ["45 cm²", "45 square centimetres", "4500 mm^2"], ["45 cm", "45 m^2"]),
        ("100 °C", ["212 °F", "100 degrees"], ["100 °F"]),
        ("35%", ["35", "0.35", "35 per cent"], ["0.35%", "3.5%"]),
        ("5 kPa", ["0.005 MPa", "50 hPa", "5000 Pa"], ["5 MPa", "5 GPa"]),
        ("5 m/s", ["18 Km Per Hour"], ["5 Km Per Hour"]),
        ("-3", ["负3", "负三"], ["3"]),
        ("2/9", ["two ninths"], ["two sevenths"]),
        *((one, [many], ["cats"]) for one, many in PLURALS),
        ("121", ["one hundred and twenty-one"], ["one hundred"]),
        ("6.46", ["\\frac{84}{13}"], ["6.468"]),
        (
            "2\\sqrt{3}",
            ["\\sqrt{12}", "3.46", "2 sqrt(3)", "The side is 2√3 cm"],
            ["3", "2\\sqrt{3} or 4", "\\sqrt{3}"],
        ),
        ("1 \\pm \\sqrt{2}", ["1 - \\sqrt{2}, 1 + \\sqrt{2}"], ["1 + \\sqrt{2}"]),
        ("[0, 1)", ["0 \\leq x < 1"], ["(0, 1)"]),
        ("(2, 5)", ["P = (2, 5)", "P(2, 5)", "x=2, y=5", "It is at (2, 5)."], ["(5, 2)", "5, 2"]),
        ("\\frac{n+m}{2}", ["\\frac{1}{2}n + \\frac{1}{2}m"], ["\\frac{n}{2}"]),
        ("3:4", ["3 : 4", "3/4", "3 to 4"], ["4:3"]),
        (
            "2024-03-15",
            ["15-Mar-24", "15/03/2024", "03/15/2024", "It is due on March 15th, 2024"],
            ["before 15 March 2024", "March 2024", "2024-03-16", "15 March 2024 or 16 March 2024"],
        ),
        ("2024-03-04", ["4 Mar 2024"], ["03/04/2024"]),
        ("3:30 PM", ["15:30", "3:30 p.m."], ["3:30 AM"]),
        ("7:15", ["quarter past seven", "It is a quarter past 7.", "15 minutes past seven"], ["quarter to seven"]),
        ("12:35", ["twenty-five to one"], ["five to one", "twenty-five past one", "12:35 or half past one"]),
        ("3:00", ["three o'clock"], ["four o'clock", "half past three"]),
        ("half past three", ["3:30", "Half past three"], ["3:00"]),
        ("-1200", ["($1,200)", "$(1,200.00)"], ["$1,200"]),
        ("($1,200)", ["-1200", "($1,200)"], ["$1,200"]),
        ("5 MW", ["5000 kW", "5 megawatts", "5 mw"], ["5 mW"]),
        ("12 apples", ["12 Apples", "12apples"], ["13 apples"]),
        ("007", ["007"], ["7"]),
        ("None", ["none"], ["some"]),
        ("No", ["False", "No, there is no gate"], ["Yes, there is no gate", "not sure", "yes/no"]),
        (
            "cat",
            ["cats", "It is a cat, not a dog", "a black cat"],
            ["cat, dog", "It is a cat, dog and fish", "cat/dog", "caterpillar", "It isn't a cat"],
        ),
        (
            "red",
            ["Red.", "The kayak is red, and the paddle is black."],
            ["red blue", "The kayak is red and green", "red, I think, or blue"],
        ),
        (
            "Guinea",
            ["It is Guinea", "Guinea has the most"],
            [
                "Equatorial Guinea",
                "It is Papua New Guinea",
                "Guinea-Bissau",
                "Guinea Mali",
                "Guinea. Mali.",
                "Guinea vs Mali",
                "Mali is higher than Guinea",
                "It is Guinea. It is Mali.",
            ],
        ),
        ("triangle", ["the red triangle"], ["triangle square circle", "It is triangle square circle"]),
        ("left", ["on the left side"], ["left to right", "The cup is left. The cup is right."]),
        ("2014", ["It peaked in 2014"], ["before 2014", "2014+"]),
        ("1234567", ["1 234 567", "1.234.567"], ["1.234"]),
        ("€1.284,50", ["1284.50", "EUR 1,284.50", "It is €1,284.50, due on March 15, 2024."], ["1.284"]),
        ("Rs. 500", ["₹500", "500"], ["$500"]),
        ("3/4", ["3 out of 4"], ["0.8"]),
        ("4\\pi", ["4π cm²", "The area is 4π square units."], ["4", "(x+1)^{9999}"]),
        ("Q3 2022", ["2022 Q3"], ["2022 Q2"]),
        ("INV-20417", ["Invoice No. INV-20417 is the one"], ["INV-20417-B"]),
        ("C++", ["c++"], ["C#", "C"]),
        ("France and Spain", ["Spain, France"], ["France"]),
        ("Cannot be determined", ["cannot be determined"], ["12"]),
        ("B", ["(b)", "B. a wrench"], ["A", "A or B", "AB"]),
    ],
)
def test_spellings(gold, right, wrong):
    assert [answer for answer in right + wrong if grade(answer, gold).correct] == right


@pytest.mark.parametrize(
    "answer",
    [
        "A B C D",
        "b, c",
        "B/C",
        "B and C",
        "(B) (C)",
        "B) wrench C) pliers",
        "B. wrench, C. pliers",
        "B) pliers",
        "hammer wrench pliers chisel",
        "B, or maybe the pliers",
        "not B",
        "The answer is B. The answer is C",
    ],
)
def test_no_answer_earns_two_options(answer):
    assert not any(grade(answer, gold, TOOLS).correct for gold in ("B", "C"))


@pytest.mark.parametrize(
    "question",
    [
        "Where is it?\nA. Left\nB. Right\nAnswer with a letter.",
        "Where is it? (a) Left (b) Right",
        "Where? A) Left, B) Right",
    ],
)
def test_options_inside_the_question(question):
    assert grade("right", "B", question=question).correct
    assert grade("B", "Right", question=question).correct
    assert not grade("A", "Right", question=question).correct


@pytest.mark.parametrize(
    ("question", "choices", "answer", "right", "wrong"),
    [
        ("How many cars are there?", None, "There are three cars: two on the left and one on the right.", "3", "2"),
        ("How many cars are there?", None, "There are no cars.", "0", "1"),
        ("In which year did sales peak?", None, "Sales peaked in 2014 at 500 units.", "2014", "500"),
        ("Is the gate open?", None, "The gate is open.", "Yes", "No"),
        ("Is the gate open?", None, "The gate is not open.", "No", "Yes"),
        ("Which is hotter?", ["sample A", "sample B"], "Sample A has more energy than sample B.", "A", "B"),
        ("Which is hotter?", ["sample A", "sample B"], "Sample B has more energy than sample A.", "B", "A"),
        ("Which pulls more?", ["It is stronger in Pair 1.", "It is stronger in Pair 2."], "Pair 2", "B", "A"),
        ("Which animal?", ["cat", "dog", "horse"], "(B) dog, since a horse is much bigger", "B", "C"),
        ("Which animal?", ["cat", "dog", "horse"], "B is correct because A has whiskers.", "B", "A"),
    ],
)
def test_a_sentence_gives_one_answer(question, choices, answer, right, wrong):
    assert [grade(answer, gold, choices, question).correct for gold in (right, wrong)] == [True, False]


def test_an_option_may_be_a_refusal_or_hold_other_letters():
    choices = ["A", "B", "C or D", "cannot be determined"]
    assert grade("Cannot be determined.", "D", choices).correct
    assert grade("(C) C or D", "C", choices).correct


def test_tolerance_is_for_free_numbers_only():
    assert [grade(answer, "100", tolerance=True).correct for answer in ("110", "111", "90")] == [True, False, True]
    assert grade("0.05", "0", tolerance=True).correct
    assert not grade("110", "100").correct
    assert not grade("43", "44", ["40", "42", "44"], tolerance=True).correct
    assert not grade("42", "44", question="Seats? A) 42 B) 44", tolerance=True).correct


def test_aliases_and_gold_that_is_not_text():
    assert grade("NYC", ["New York", "NYC"]).correct
    assert grade("zero", 0).correct
    with pytest.raises(ValueError, match="gold answer is empty"):
        grade("A", " ")


def test_formulas_work_in_threads_and_towers_are_wrong():
    answers = ["\\sqrt{12}", "9^{9^{9^9}}", "(10^{10})!", "\\sqrt{12}+0"]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda answer: grade(answer, "2\\sqrt{3}").correct, answers)) == [True, False, False, True]


def test_a_formula_that_takes_too_long_is_wrong_and_the_next_is_graded(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(symbolic, "_SECONDS_TO_COMPARE", 0)
        assert grade("(x+1)^{50}(x+2)^{50}", "x^2+7").rule == "timeout"
    assert grade("7+x^2", "x^2+7").correct


def test_a_forked_process_gets_its_own_checker():
    assert grade("\\sqrt{8}", "2\\sqrt{2}").correct
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(grade, ("\\sqrt{18}", "3\\sqrt{2}")).correct
    assert grade("\\sqrt{32}", "4\\sqrt{2}").correct


GOLDS = ["B", "12", "1500 m", "Yes", "red", "2024-03-15", "7:15", "35%"]
PIECES = [*"AB()$%.,:/-e ", "12", "0", "or", "km", "per", "°", "half", "million", "March", "square", "cents", "\ud800"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join), st.sampled_from(GOLDS))
def test_whatever_is_exactly_right_is_also_right_with_tolerance(answer, gold):
    assert grade(answer, gold).correct <= grade(answer, gold, tolerance=True).correct


@given(st.integers(-(10**9), 10**9))
def test_an_integer_equals_itself_and_not_its_neighbour(number):
    assert grade(f"{number:,}", number).correct
    assert not grade(str(number + 1), number).correct
