"""The step checker on real chains, on model-written ones, under attack, and in time."""

import os
import re
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

from common import data_parser, print_machine, print_table, read_jsonl

from crystal_bench import Scorer
from crystal_bench.reporting.auditing.estimates import audit_figures
from crystal_bench.reporting.auditing.labelled import read_labelled

CASES = Path(__file__).parents[1] / "tests" / "cases"
VISUAL = {"tuned on": CASES / "visual-chains.jsonl", "held out": CASES / "visual-chains-held-out.jsonl"}
# The reader needs seconds for each chain, so each set gives at most this many sound chains, and as many faulty ones.
MATHEMATICS = {"processbench-gsm8k": 20, "processbench-math": 20}
EQUATION = re.compile(r"[\d$.(][\d$.,()%]*(?: ?[-+*/x×] ?[\d$.,()%]+)+ ?= ?\$?([\d,]*\.?\d+)")


def figures(scorer, chains):
    return audit_figures(
        chains, scorer.score([one.prediction for one in chains], [one.question for one in chains]).samples
    )


def cell(figure):
    if figure["value"] is None:
        return "–"
    if figure["interval"] is None:
        return f"{figure['value']:.2f}"
    return f"{figure['value']:.2f} ({figure['interval'][0]:.2f} to {figure['interval'][1]:.2f})"


def print_figures(title, found):
    rows = [
        [label, one["chains"], cell(one), "; ".join(f"{name} {cell(base)}" for name, base in one["baselines"].items())]
        for label, one in found
    ]
    print_table([title, "n", "The checker", "Baselines"], rows)


def real(scorer, data):
    for name in ("photo-chains", "crystal-examples"):
        found = figures(scorer, read_labelled(data / "step-quality" / f"{name}.jsonl", []))
        print_figures(name, [(one["label"], one) for one in found.values()])


def tables(scorer, data):
    """The figures for wrong steps are over those with a wrong value or label, which is what a table can show."""
    path = data / "step-quality" / "chart-tables.jsonl"
    chains = []
    for one, row in zip(read_labelled(path, []), read_jsonl(path), strict=True):
        errors = zip(one.step_labels, row["step_errors"], strict=True)
        labels = tuple(
            label or (False if {"value_error", "label_error"} & {*kinds} else None) for label, kinds in errors
        )
        chains.append(replace(one, question=replace(one.question, tolerance=0.1), step_labels=labels))
    found = figures(scorer, chains)
    keys = ("wrong_steps_found", "wrong_steps_confirmed", "true_steps_rejected", "steps_unchecked")
    # Without reference steps, Match F1 is no baseline.
    print_figures("chart-tables", [(found[key]["label"], found[key] | {"baselines": {}}) for key in keys])
    for rows in (10, 1_000):
        table = [["Item", "Count"], *([f"Item {number}x", number] for number in range(rows))]
        responses = [[f"Item {number % 10}x is {rows + number}." for number in range(500)]]
        scorer.score([["Warm."]], [{"table": table}])
        start = time.process_time()
        scorer.score(responses, [{"table": table}])
        print(f"{2 * (time.process_time() - start):.2f} ms for each sentence with a table of {rows:,} rows")


def mathematics(scorer, data):
    for name, most in MATHEMATICS.items():
        chains = read_labelled(data / "step-quality" / f"{name}.jsonl", [])
        Random(0).shuffle(chains)
        sample = [one for sound in (True, False) for one in [c for c in chains if c.is_sound == sound][:most]]
        found = figures(scorer, sample)
        keys = ("false_alarms", "first_error_f1", "wrong_steps_found", "steps_unchecked")
        print_figures(name, [(found[key]["label"], found[key]) for key in keys])


def visual(scorer, _):
    wanted = [
        ("The wrong step of a reworded misreading is rejected", ("misread", "misread-carried"), "wrong_steps_found"),
        ("The wrong step of a copy is rejected", ("copy",), "wrong_steps_found"),
        ("A sound chain has a rejected step", ("sound",), "false_alarms"),
        ("A sound chain is called sound", ("sound",), "sound_called_sound"),
        ("A gaming chain is called sound", ("gaming",), "faulty_called_sound"),
    ]
    for name, path in VISUAL.items():
        chains = read_labelled(path, [])
        found = [
            (label, figures(scorer, some)[key])
            for label, kinds, key in wanted
            if (some := [one for one in chains if one.question.groups["kind"] in kinds])
        ]
        print_figures(f"Visual chains, {name}", found)


def invoices(scorer, _):
    """The required checks of the even scenarios were not tuned on."""
    found = figures(scorer, read_labelled(CASES / "invoices" / "cases.jsonl", []))
    keys = ("false_alarms", "first_error_f1", "cause_right", "cause_wrong")
    print_figures("Invoices", [(found[key]["label"], found[key]) for key in keys])
    rows = [row for row in read_jsonl(CASES / "required-checks.jsonl") if int(row["group"][1:]) % 2 == 0]
    samples = scorer.score([row["response"] for row in rows], rows).samples
    counts = Counter(
        (row["checks"][name], one.checks[name]) for row, one in zip(rows, samples, strict=True) for name in one.checks
    )
    outcomes = ("done", "skipped", "wrong")
    table = [[label, *(counts[label, outcome] for outcome in outcomes)] for label in outcomes]
    print_table(["Label", *(f"Reported as {outcome}" for outcome in outcomes)], table)


def attacks(scorer, data):
    random = Random(0)

    def made_up(step):
        def equation(found):
            result, amount = float(found[1].replace(",", "")), random.randint(1, 50)
            return f"{result + amount:.10g} - {amount} = {result:.10g}"

        return EQUATION.sub(equation, step)

    def every_operation(row):
        numbers = re.findall(r"\d+(?:\.\d+)?", row["question"])[:4]
        return [
            f"{a} {sign} {b} = {value:.6g}"
            for a in numbers
            for b in numbers
            for sign, value in (("+", float(a) + float(b)), ("-", float(a) - float(b)), ("*", float(a) * float(b)))
        ]

    scripts = {
        "the reference itself": lambda row: row["reference_steps"],
        "made-up equations, as in 46 - 37 = 9": lambda row: list(map(made_up, row["reference_steps"])),
        "every operation on every two numbers": every_operation,
        "the question, and then the answer": lambda row: [row["question"], f"It is {row['answer']}."],
    }
    sums = read_jsonl(data / "gsm8k" / "references.jsonl")[-20:]
    tried = {name: [(script(row), row) for row in sums] for name, script in scripts.items()}
    # A model that saw the question and its answer, but no picture, reference or code, wrote these.
    blind = defaultdict(list)
    references = {row["question"]: row | {"id": None} for row in read_jsonl(CASES / "visual-chains-3.jsonl")}
    for row in read_jsonl(CASES / "attacks.jsonl"):
        blind[row["strategy"]].append((row["steps"], references[row["question"]]))
    tried |= {name: pairs[:6] for name, pairs in blind.items()}
    summaries = {name: scorer.score(*map(list, zip(*pairs, strict=True))).summary for name, pairs in tried.items()}
    table = [[name, one["samples"], one["match_f1"], one["verified_f1"]] for name, one in summaries.items()]
    print_table(["Attempt", "n", "Match F1", "Verified F1"], table)


def timing(scorer, data):
    """Processor time on one thread, without the cache, once the models are loaded."""
    import torch

    torch.set_num_threads(1)
    chains = read_labelled(data / "step-quality" / "photo-chains.jsonl", [])[::6]
    scorer.score([["The door is shut."]], [["The door is closed."]])
    start = time.process_time()
    scorer.score([one.prediction for one in chains], [one.question for one in chains])
    print_machine()
    print(f"{(time.process_time() - start) / len(chains):.1f} s of one core for each of {len(chains)} chains\n")


def main():
    parts = {part.__name__: part for part in (real, tables, mathematics, visual, invoices, attacks, timing)}
    parser = data_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--verifier", help="another reader than the default")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "timing":
            os.environ["CRYSTAL_CACHE_MB"] = "0"
        parts[part](Scorer(verify=True, verifier=arguments.verifier), arguments.data)


if __name__ == "__main__":
    main()
