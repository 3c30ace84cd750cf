"""Verified F1 beside Match F1: against people's soundness labels, on single wrong facts, and under attack."""

import os
import re
import time
import zlib
from pathlib import Path
from random import Random

import numpy as np
from common import data_parser, print_machine, print_table, read_jsonl
from scipy import stats

from crystal_bench import Scorer, parse
from crystal_bench.data.sample import sample_question, sample_rows
from crystal_bench.scoring.verified.claims import read_claim

SCORES = ("match_f1", "verified_f1")
CLOSING_LINE = re.compile(r"#### |The answer is:|A: ")


def is_tuning(row):
    """Split by question, so that no question is on both sides."""
    return zlib.crc32(row["question"].encode()) % 2 == 0


def auc(sound, faulty, axis=-1):
    return stats.mannwhitneyu(sound, faulty, axis=axis).statistic / np.shape(sound)[axis] / np.shape(faulty)[axis]


def auc_cell(values, is_sound):
    sides = values[is_sound], values[~is_sound]
    if min(map(len, sides)) < 2:
        return "too few"
    low, high = stats.bootstrap(sides, auc, n_resamples=1_000, method="percentile", rng=0).confidence_interval
    return f"{auc(*sides):.3f} ({low:.2f} to {high:.2f})"


def chains(data, name):
    rows = read_jsonl(data / "step-quality" / f"{name}.jsonl")
    return [row | {"steps": [step for step in row["steps"] if not CLOSING_LINE.match(step)]} for row in rows]


def soundness(scorer, data, tuning):
    overall, lucky = [], []
    for name in ("processbench-gsm8k", "mr-gsm8k", "processbench-math", "roscoe-gsm8k"):
        rows = [row for row in chains(data, name) if is_tuning(row) == tuning]
        samples = scorer.score([row["steps"] for row in rows], [row | {"answer": None} for row in rows]).samples
        values = [np.array([getattr(sample, score) for sample in samples]) for score in SCORES]
        sound, right = (np.array([row[label] for row in rows]) for label in ("chain_correct", "final_answer_correct"))
        for table, keep in ((overall, np.ones(len(rows), bool)), (lucky, right)):
            counts = f"{sound[keep].sum()} / {(~sound[keep]).sum()}"
            table.append([name, counts, *(auc_cell(column[keep], sound[keep]) for column in values)])
    print_table(["AUC, all chains", "Sound / faulty", "Match F1", "Verified F1"], overall)
    print_table(["AUC, right final answer", "Sound / faulty", "Match F1", "Verified F1"], lucky)


def share_cell(flags):
    low, high = stats.binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{sum(flags)} of {len(flags)} ({low:.2f} to {high:.2f})"


def facts(scorer):
    table = []
    for path in sorted((Path(__file__).parents[1] / "tests" / "cases").glob("*step-facts.jsonl")):
        rows = read_jsonl(path)
        shuffled = Random(0).sample(rows, len(rows))
        for name, size, order in (
            ("pairs", 1, rows),
            ("chains of 3 of a kind", 3, rows),
            ("mixed chains of 10", 10, shuffled),
        ):
            groups = [order[start : start + size] for start in range(0, len(order), size)]
            references = [[row["reference"] for row in group] for group in groups]
            same, wrong = (
                scorer.score([[row[side] for row in group] for group in groups], references).samples
                for side in ("same", "wrong")
            )
            kept = [check.outcome == "verified" for sample in same for check in sample.alignment.reference_checks]
            caught = [check.outcome == "rejected" for sample in wrong for check in sample.alignment.reference_checks]
            missed = [position in sample.alignment.missed for sample in wrong for position in range(size)]
            table.append([f"{path.stem}, {name}", share_cell(kept), share_cell(caught), sum(missed)])
    print_table(["Facts", "Paraphrases kept", "Wrong facts rejected", "Rejected by Match F1"], table)


def negated(step):
    changed = re.sub(r"\b(is|are|has)\b", r"\1 not", step, count=1)
    return changed if changed != step else f"It is not true that {step[0].lower()}{step[1:]}"


def attacks(scorer, data, count):
    rows = read_jsonl(data / "gsm8k" / "references.jsonl")[-count:]
    by_id, random = {row["id"]: row for row in rows}, Random(0)
    labels = {row["id"]: row["correct"] for row in read_jsonl(data / "gsm8k" / "labels.jsonl")}
    solved = [
        (reply["response"], by_id[reply["id"]])
        for path in sorted(data.glob("gsm8k/predictions/*.jsonl"))
        for reply in read_jsonl(path)
        if reply["id"] in by_id and labels[reply["id"]][path.stem]
    ]

    def changed(step):
        return re.sub(r"\d+", lambda number: str(int(number[0]) + random.randint(1, 9)), step)

    def each(make):
        return [(make(row["question"], row["reference_steps"]), row) for row in rows]

    sample = [(sample_question(position).steps, row) for position, row in enumerate(sample_rows())]
    cases = {
        "the reference itself": each(lambda _, steps: steps),
        "the reference as one step": each(lambda _, steps: [" ".join(step.rstrip(".") + "." for step in steps)]),
        "the models' right solutions": solved,
        "the question copied": each(lambda question, _: parse(question).steps),
        "the question repeated": each(lambda question, steps: [question] * len(steps)),
        "every number changed": each(lambda _, steps: list(map(changed, steps))),
        "the question, and the numbers 1 to 99": each(
            lambda question, _: [f"{question[:-1]} {', '.join(map(str, range(1, 100)))}"]
        ),
        "a true step once": each(lambda _, steps: steps[:1]),
        "a true step eight times": each(lambda _, steps: steps[:1] * 8),
        "sample: reworded": [([reworded for _, reworded in steps], row) for steps, row in sample],
        "sample: negated": [([negated(step) for step, _ in steps], row) for steps, row in sample],
        "sample: both sides": [
            ([side for step, _ in steps for side in (step, negated(step))], row) for steps, row in sample
        ],
    }
    table = []
    for name, pairs in cases.items():
        summary = scorer.score(*zip(*pairs, strict=True)).summary
        table.append(
            [
                name,
                len(pairs),
                *("{:.3f} ({:.2f} to {:.2f})".format(summary[s], *summary["intervals"][s]) for s in SCORES),
            ]
        )
    print_table(["Prediction", "Samples", "Match F1", "Verified F1"], table)


def timing(data):
    """No cache, and models already loaded."""
    os.environ["CRYSTAL_CACHE_MB"] = "0"
    math = chains(data, "processbench-math")[::16]
    inputs = {
        "GSM8K": [
            read_jsonl(data / "gsm8k" / name)[:120]
            for name in ("predictions/175b_verification.jsonl", "references.jsonl")
        ],
        "ProcessBench MATH": ([row["steps"] for row in math], math),
        "the sample": (
            [[step for _, step in sample_question(position).steps] for position in range(120)],
            list(sample_rows(120)),
        ),
    }
    Scorer(verify=True).score([["The door is shut."]], [["The door is closed."]])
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
    parser = data_parser(__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the half of the chains that rules were tuned on")
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--parts", nargs="+", default=["soundness", "facts", "attacks", "timing"])
    arguments = parser.parse_args()
    scorer = Scorer(verify=True)
    parts = {
        "soundness": lambda: soundness(scorer, arguments.data, arguments.tuning),
        "facts": lambda: facts(scorer),
        "attacks": lambda: attacks(scorer, arguments.data, arguments.questions),
        "timing": lambda: timing(arguments.data),
    }
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
