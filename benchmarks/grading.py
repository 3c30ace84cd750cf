"""How often the parser and grader agree with published labels."""

from common import data_parser, print_table, read_jsonl

from crystal_bench import grade, parse

# hardverify-math holds bare answers, so there is nothing to parse.
SETS = {"hardverify-math": False, "mathvision": True, "mmmu-pro": True, "evouna-triviaqa": True}


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--show", choices=SETS, help="print this set's disagreements")
    arguments = parser.parse_args()
    table = []
    for name, whole_responses in SETS.items():
        rows = read_jsonl(arguments.data / "grading" / f"{name}.jsonl")
        lenient = strict = 0
        for row in rows:
            answer = parse(row["response"]).answer if whole_responses else row["response"]
            verdict = grade(answer, row["gold"], row["choices"], row["question"])
            lenient += verdict.correct and not row["correct"]
            strict += row["correct"] and not verdict.correct
            if name == arguments.show and verdict.correct != row["correct"]:
                print(verdict, repr(answer[:150]), "| gold", str(row["gold"])[:90], str(row["choices"] or "")[:110])
        table.append([name, len(rows), f"{1 - (lenient + strict) / len(rows):.1%}", lenient, strict])
    print_table(["Set", "Rows", "Agreement", "We accept, label rejects", "We reject, label accepts"], table)


if __name__ == "__main__":
    main()
