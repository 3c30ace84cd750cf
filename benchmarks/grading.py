"""How often the parser and grader agree with published labels."""

from common import data_parser, print_table, read_jsonl

from crystal_bench.inputs.questions import read_question
from crystal_bench.parsing import from_fields
from crystal_bench.records import Prediction
from crystal_bench.scoring.attempts import to_attempt

# hardverify-math holds bare answers, so there is nothing to parse.
SETS = {"hardverify-math": False, "mathvision": True, "mathvista": True, "mmmu-pro": True, "evouna-triviaqa": True}


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--show", choices=SETS, help="print this set's disagreements")
    arguments = parser.parse_args()
    table = []
    for name, whole_responses in SETS.items():
        rows = read_jsonl(arguments.data / "grading" / f"{name}.jsonl")
        lenient = strict = 0
        for row in rows:
            question = read_question(
                {"answer": row["gold"], "choices": row["choices"], "question": row["question"]}, ""
            )
            prediction = (
                Prediction(text=row["response"])
                if whole_responses
                else Prediction(parsed=from_fields([], row["response"]))
            )
            attempt = to_attempt((question, prediction))
            is_right = bool(attempt.graded.exact_correct)
            lenient += is_right and not row["correct"]
            strict += row["correct"] and not is_right
            if name == arguments.show and is_right != row["correct"]:
                print(
                    attempt.graded,
                    repr(attempt.parsed.answer[:150]),
                    "| gold",
                    str(row["gold"])[:90],
                    row["choices"] or "",
                )
        table.append([name, len(rows), f"{1 - (lenient + strict) / len(rows):.1%}", lenient, strict])
    print_table(["Set", "Rows", "Agreement", "We accept, label rejects", "We reject, label accepts"], table)


if __name__ == "__main__":
    main()
