import pytest
from hypothesis import given
from hypothesis import strategies as st

from crystal_bench.scoring.checking.claims import read_claim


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
        ("(180 - 20)/2 = 80/2 = 40", True),
        ("The remainder is 100 - 30 = 60", True),
        ("12 × 18 = 206 and the invoice is invalid", True),
        ("7 + 8 = 4 (mod 12)", True),
        ("7 + 8 = 3 (mod 12)", False),
        ("17 / 5 = 3 remainder 2", False),
        ("The rise is 4.6 - 4.0 = $0.7M.", True),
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
        ("1/2 inch = 20 miles", False),
        ("$V = \\frac{1}{3}Bh = \\frac{1}{3} \\cdot 4 \\cdot 1$", False),
        ("log 4 + 1 = 3", False),
        ("The operation gives 48 + 30 + 6 + 4 = 12", True),
        ("1 800 / 6 = 300", False),
        ("4 million + 2 million = 7 million", True),
        ("2 hours * 30 = 70", True),
        ("Pears sold more since 1,200 < 900.", True),
        ("4 × $185.00 × 1.08 = $799.20", False),
        ("$1,580.00 + $126.40 = $1,709.40", True),
        ("\\[ 150 + 160 = 310 \\] \\[ 310 + 190 = 500 \\]", False),
    ],
)
def test_equations(text, is_false):
    assert bool(read_claim(text).fault) == is_false


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("$80 + 10% = $88", "true"),
        ("$80 + 10% = $95", "unchecked"),
        ("17 / 5 = 4 buses", "unchecked"),
        ("7 + 8 = 3 mod 12", "unchecked"),
        ("2x + 3 = 11", "unchecked"),
        ("3 * 25 cents = $0.75", "true"),
        ("The total is 1,20,000 + 30,000 = 1,50,000.", "true"),
        ("$1.5 billion - $500 million = $1 billion", "true"),
        ("$1.5M - $500K = $1M", "true"),
        ("1.5 million + 500,000 = 2 million", "true"),
        ("2 km + 500 m = 2.5 km", "true"),
        ("1 hour + 30 minutes = 90 minutes", "true"),
        ("$2 + 50 cents = $2.50", "true"),
        ("5 feet + 6 inches = 66 inches", "true"),
        ("1 1/2 hours + 30 minutes = 2 hours", "unchecked"),
        ("2M - 10 = 20", "unchecked"),
        ("$100 + $8 (8% tax) = $108", "true"),
        ("1,234 + 2,345 ≈ 3,600", "unchecked"),
        ("1,234 + 2,345 ≈ 3,700", "false"),
        ("1,234 + 2,345 = 3,600", "false"),
        ("3 days * 2 hours + 4 hours = 10 hours", "true"),
        ("$1.5 billion - $500 million = $1.2 billion", "false"),
        ("€1.200 + €300 = €1.500", "true"),
        ("€1.200 + €300 = €1.600", "false"),
        ("2,5 * 4 = 10", "true"),
        ("2,5 * 4 = 11", "false"),
        ("$8,000 + ($5,000) = $3,000", "true"),
        ("5,000 - 8,000 = (3,000)", "true"),
        ("5,000 - 8,000 = (2,000)", "false"),
        ("2(40) = -80", "false"),
        ("170 / 2π = 27.06", "true"),
        ("170 / 2π = 54.1", "false"),
        ("2019-2021 = 2 years", "true"),
        ("2019-2021 = 3 years", "true"),
        ("2021-2019 = 3 years", "false"),
    ],
)
def test_what_is_not_false_is_not_therefore_true(text, truth):
    assert [equation.truth for equation in read_claim(text).equations] == [truth]


@pytest.mark.parametrize(
    "text", ["It opens at 3 PM.", "The order is PO-7713.", "The battery gives 12 V.", "Ages 18-29"]
)
def test_a_number_beside_letters_is_no_formula(text):
    assert not read_claim(text).computes


def test_a_false_sum_of_unlike_units_is_explained_in_its_results_unit():
    fault = read_claim("3 hours - 80 minutes = 77 minutes").fault
    assert fault == "in the unit of its result, the left side is 100, not 77"


@given(st.integers(1, 99), st.integers(1, 999), st.sampled_from("+-"))
def test_a_true_sum_across_magnitudes_is_true(billions, millions, sign):
    result = 1_000 * billions + int(f"{sign}{millions}")
    claim = read_claim(f"That is ${billions} billion {sign} ${millions} million = ${result:,} million.")
    assert [equation.truth for equation in claim.equations] == ["true"]


def test_the_reader_is_given_a_calculations_result():
    assert read_claim("She has 48 - 30 = 18 rolls left.").statement == "She has 18 rolls left"


@given(st.integers(1, 999), st.sampled_from("+-*"), st.integers(1, 999), st.integers(0, 2))
def test_whole_number_arithmetic(left, sign, right, error):
    result = {"+": left + right, "-": left - right, "*": left * right}[sign] + error
    assert bool(read_claim(f"So {left} {sign} {right} = {result}.").fault) == bool(error)


@given(st.lists(st.sampled_from([*"0129.+-*/^()=%x $", "\\frac{", "}", " cats", "e308"]), max_size=20).map("".join))
def test_any_text_can_be_checked(text):
    assert not read_claim(text).fault or "=" in text
