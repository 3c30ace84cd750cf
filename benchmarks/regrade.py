"""Grade every public response with an earlier commit and with the working tree, and print each verdict that moved."""

import json
import os
import subprocess
import sys

from common import ROOT, data_parser, print_table, read_jsonl, source_at

CASES = ROOT / "tests" / "cases"
# Only the released interface is used, so that any commit can run it.
GRADE = """
import json, sys
import numpy as np
from crystal_bench import Scorer

class Unused:
    def encode(self, texts):
        return np.eye(4)[: len(texts)]

rows = json.load(sys.stdin)
references = [{"answer": row["gold"], "choices": row["choices"], "question": row["question"]} for row in rows]
samples = Scorer(Unused()).score([row["response"] for row in rows], references).samples
json.dump([[bool(one.exact_correct), one.answer] for one in samples], sys.stdout)
"""


def labelled_sets(data):
    for path in sorted((data / "grading").glob("*.jsonl")):
        # hardverify-math holds bare answers, so there is nothing to parse.
        bare = path.stem == "hardverify-math"
        yield path.stem, [row | {"response": {"answer": row["response"]}} if bare else row for row in read_jsonl(path)]
    for name in ("gsm8k", "mathvision", "mathvision-60"):
        questions = {row["id"]: row | {"gold": row["answer"]} for row in read_jsonl(data / name / "references.jsonl")}
        labels = {row["id"]: row["correct"] for row in read_jsonl(data / name / "labels.jsonl")}
        runs = ((path.stem, row) for path in sorted((data / name).glob("predictions/*")) for row in read_jsonl(path))
        yield f"{name} runs", [questions[row["id"]] | row | {"correct": labels[row["id"]][run]} for run, row in runs]
    for name in ("verdicts", "endings", "endings-held-out", "prose-held-out"):
        yield name, read_jsonl(CASES / f"{name}.jsonl")
    for name in sorted(path.stem for path in CASES.glob("visual-chains*.jsonl")):
        rows = [row for row in read_jsonl(CASES / f"{name}.jsonl") if row["kind"] in ("sound", "misread", "copy")]
        yield name, [row | {"gold": row["answer"], "correct": True} for row in rows if len(row["answer"].split()) < 5]


def verdicts(source, rows):
    rows = [{name: row.get(name) for name in ("gold", "choices", "question", "response")} for row in rows]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(
        subprocess.check_output([sys.executable, "-c", GRADE], input=json.dumps(rows).encode(), env=environment)
    )


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--against", default="HEAD", help="the earlier commit")
    parser.add_argument("--show", default="", help="also print the disagreements of the set with this name")
    arguments = parser.parse_args()
    sets = dict(labelled_sets(arguments.data))
    rows = [row for some in sets.values() for row in some]
    with source_at(arguments.against) as earlier:
        outcomes = zip(rows, verdicts(earlier, rows), verdicts(ROOT / "src", rows), strict=True)
    table = []
    for name, some in sets.items():
        own = [next(outcomes) for _ in some]
        for row, old, new in own:
            # A held-out set stays unread.
            if "held-out" not in name and (old[0] != new[0] or (name == arguments.show and new[0] != row["correct"])):
                print(f"{name}: label {row['correct']}, gold {str(row['gold'])[:80]!r}\n  was {old}\n  now {new}")
        labels = [row["correct"] for row in some]
        shares = [sum(one[side][0] == one[0]["correct"] for one in own) / len(own) for side in (1, 2)]
        lenient = sum(new[0] > row["correct"] for row, _, new in own)
        strict = sum(new[0] < row["correct"] for row, _, new in own)
        table.append([name, len(own), max(sum(labels), labels.count(False)) / len(own), *shares, lenient, strict])
    print_table(["Set", "Rows", "Commonest label", "Before", "Now", "We accept, label rejects", "The reverse"], table)


if __name__ == "__main__":
    main()
