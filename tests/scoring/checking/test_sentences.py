from crystal_bench import parse
from crystal_bench.scoring.checking.sentences import cut_into_sentences

TABLE = ["| Claim | Signed by | Sum |", "|---|---|---|", "| Hotel | M. Ortiz | $90.00 |"]


def sentences(steps):
    return [(one.step, one.claim.text) for one in cut_into_sentences(steps)]


def test_a_row_is_one_step_with_its_column_names_and_a_header_is_none():
    steps = parse("\n".join(["**Expense claims**", "", *TABLE, "", "Answer: 90"])).steps
    assert steps == ["Expense claims: Claim: Hotel | Signed by: M. Ortiz | Sum: $90.00"]
    assert [text for _, text in sentences(steps)] == [
        "Expense claims: For Hotel, Signed by is M. Ortiz.",
        "Expense claims: For Hotel, Sum is $90.00.",
    ]


def test_a_table_that_comes_as_listed_steps_is_read_the_same():
    assert sentences(TABLE) == [(2, "For Hotel, Signed by is M. Ortiz."), (2, "For Hotel, Sum is $90.00.")]


def test_a_bullet_takes_the_formula_below_it_only_after_a_colon():
    assert parse("- Paid: 360\n\\[ 360 / 2400 = 0.15 \\]\nAnswer: 1").steps == [
        "Paid: 360",
        "\\[ 360 / 2400 = 0.15 \\]",
    ]
    assert parse("- **Rate:**\n\\[ 360 / 2400 = 0.15 \\]\nAnswer: 1").steps == ["Rate: \\[ 360 / 2400 = 0.15 \\]"]
