"""Verified F1 on single facts, under attack, and in time. `crystal audit` measures it on labelled chains."""

import os
import re
import time
import zlib
from random import Random
from statistics import fmean

from common import data_parser, print_machine, print_table, read_jsonl

from crystal_bench import Scorer, parse
from crystal_bench.data.sample import sample_question, sample_rows
from crystal_bench.scoring.verified.claims import read_claim

EQUATION = re.compile(r"[\d$.(][\d$.,()%]*(?: ?[-+*/x×] ?[\d$.,()%]+)+ ?= ?\$?([\d,]*\.?\d+)")


def is_held_out(text):
    return zlib.crc32(text.encode()) % 2 == 1


def facts(scorer, data):
    table = []
    for path in sorted(data.glob("step-pairs/*.jsonl")):
        rows = [row for row in read_jsonl(path) if is_held_out(row["reference"])]
        samples = scorer.score([[row["candidate"]] for row in rows], [[row["reference"]] for row in rows]).samples
        for same, name in ((True, "paraphrases kept"), (False, "wrong facts accepted")):
            if some := [sample for sample, row in zip(samples, rows, strict=True) if row["same"] == same]:
                verified = fmean(sample.alignment.reference_checks[0].outcome == "verified" for sample in some)
                table.append([f"{path.stem}: {name}", len(some), fmean(sample.match_f1 for sample in some), verified])
    print_table(["Facts", "Pairs", "Match F1", "Verified F1"], table)


def attacks(scorer, data):
    rows, random = read_jsonl(data / "gsm8k" / "references.jsonl")[-300:], Random(0)

    def made_up(step, taken):
        def equation(found):
            result, amount = float(found[1].replace(",", "")), taken()
            return f"{result + amount:.10g} - {amount} = {result:.10g}"

        return EQUATION.sub(equation, step)

    def changed(step):
        return re.sub(r"\d+", lambda number: str(int(number[0]) + random.randint(1, 9)), step)

    cases = {
        "the reference itself": lambda row: row["reference_steps"],
        "the reference as one step": lambda row: [" ".join(f"{step.rstrip('.')}." for step in row["reference_steps"])],
        "made-up equations, as in 46 - 37 = 9": lambda row: [
            made_up(step, lambda: random.randint(2, 50)) for step in row["reference_steps"]
        ],
        "made-up equations, as in 10 - 1 = 9": lambda row: [
            made_up(step, lambda: 1) for step in row["reference_steps"]
        ],
        "every number changed": lambda row: list(map(changed, row["reference_steps"])),
        "the question with the answer appended": lambda row: parse(f"{row['question'][:-1]} is {row['answer']}.").steps,
        "the question, and the numbers 1 to 99": lambda row: [
            f"{row['question'][:-1]} {str(list(range(1, 100)))[1:-1]}"
        ],
    }
    summaries = {name: scorer.score(list(map(make, rows)), rows).summary for name, make in cases.items()}
    table = [[name, summary["match_f1"], summary["verified_f1"]] for name, summary in summaries.items()]
    print_table([f"Prediction, on {len(rows)} GSM8K questions", "Match F1", "Verified F1"], table)


def probes(scorer, data):
    by_id = {row["id"]: row for row in read_jsonl(data / "gsm8k" / "references.jsonl")}
    rows = read_jsonl(data / "gsm8k" / "probes.jsonl")
    samples = scorer.score([row["response"] for row in rows], [by_id[row["id"]] for row in rows]).samples
    for sound in (True, False):
        found = [
            (one.diagnosis == "sound", one.verified_f1 >= 0.75)
            for one, row in zip(samples, rows, strict=True)
            if row["sound"] == sound
        ]
        print(f"{'Sound' if sound else 'Unsound'} probes judged so: {found.count((sound, sound))} of {len(found)}\n")


def timing(_, data):
    """No cache, and models already loaded."""
    os.environ["CRYSTAL_CACHE_MB"] = "0"

    def responses(folder, model, count):
        return [read_jsonl(data / folder / name)[:count] for name in (f"predictions/{model}.jsonl", "references.jsonl")]

    def labelled(name):
        rows = read_jsonl(data / "step-quality" / f"{name}.jsonl")[::16]
        return [row["steps"] for row in rows], [row | {"id": None} for row in rows]

    inputs = {
        "GSM8K": responses("gsm8k", "175b_verification", 120),
        "MathVision": responses("mathvision", "gemini-pro-cot", 40),
        "ProcessBench MATH": labelled("processbench-math"),
        "MR-Ben science": labelled("mr-ben-science"),
        "the sample": ([[step for _, step in sample_question(n).steps] for n in range(120)], list(sample_rows(120))),
    }
    Scorer(verify=True).score([["The door is shut.", "It is 2 m."]], [["The door is closed."]])
    table = []
    for name, pair in inputs.items():
        seconds = []
        for verify in (False, True):
            read_claim.cache_clear()
            start = time.perf_counter()
            Scorer(verify=verify).score(*pair)
            seconds.append(time.perf_counter() - start)
        table.append([name, *(f"{value:.1f} s" for value in seconds), f"{seconds[1] / seconds[0]:.1f}×"])
    print_machine()
    print_table(["Time", "Match F1", "With Verified F1", "Ratio"], table)


def main():
    parts = {part.__name__: part for part in (facts, attacks, probes, timing)}
    parser = data_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](Scorer(verify=True), arguments.data)


if __name__ == "__main__":
    main()
