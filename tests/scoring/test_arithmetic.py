import pytest
from hypothesis import given
from hypothesis import strategies as st

from crystal_bench.scoring.verified.claims import read_claim


@pytest.mark.parametrize(
    ("text", "is_false"),
    [
        ("It is 7 x 8 = 54.", True),
        ("6 girls + 12 boys = 19 kids", True),
        ("So $\\frac{3}{4} \\times 8 = 5$.", True),
        ("The total is 1,200 + 300 = $1,600", True),
        ("40 times 2 is 125.", True),
        ("The gap is 65 plus 40, which equals 25.", True),
        ("Pears sold more since 50 < 30.", True),
        ("5 plus 3 is 2 more than 6", False),
        ("The total is $80 + 10% = $88.", False),
        ("2 + 3 = 5 * 2 = 10", False),
        ("10 / 3 = 3.33", False),
        ("20% of 50 + 3 = 13", False),
        ("2x + 3 + 1 = 11", False),
        ("x - 3 + 1 = 11", False),
        ("3 + 1 = 2x", False),
        ("2 hours * 3 = 360 minutes", False),
        ("3 / 4 * 100 = 75%", False),
        ("6 / 1/2 = 12", False),
        ("9^9^9^9 = 1", False),
        ("1 / 0 = 2", False),
        ("The adjacent angle is 180 - 50 = 120 degrees.", True),
        ("The percentage of the centre is 3 * 4 = 13.", True),
        ("One plus two is four cubes.", True),
        ("16 + 3 -> 9 eggs", True),
        ("So 2(40) = 42.", True),
        ("$\\binom{5}{2} \\cdot 3! = 50$", True),
        ("$\\sqrt{3^2 + 4^2} = 7$", True),
        ("3 (boxes) * 4 (in each) = 13", True),
        ("(1.5 m/s)(4 s) = 6 m", False),
        ("3 * 25 cents = $0.75", False),
        ("1 1/2 * 4 = 6", False),
        ("7 + 8 = 3 \\pmod{12}", False),
        ("That gives 2 + 1 = 1, which is impossible.", False),
        ("1/2 inch = 20 miles", False),
        ("$V = \\frac{1}{3}Bh = \\frac{1}{3} \\cdot 4 \\cdot 1$", False),
        ("log 4 + 1 = 3", False),
    ],
)
def test_equations(text, is_false):
    assert (read_claim(text).fault is not None) == is_false


@given(st.integers(1, 999), st.sampled_from("+-*"), st.integers(1, 999), st.integers(0, 2))
def test_whole_number_arithmetic(left, sign, right, error):
    result = {"+": left + right, "-": left - right, "*": left * right}[sign] + error
    assert (read_claim(f"So {left} {sign} {right} = {result}.").fault is not None) == bool(error)


@given(st.lists(st.sampled_from([*"0129.+-*/^()=%x $", "\\frac{", "}", " cats", "e308"]), max_size=20).map("".join))
def test_any_text_can_be_checked(text):
    assert read_claim(text).fault is None or "=" in text
