"""The step checker on visual chains, on samples of public labelled sets, under attack, and in time."""

import os
import re
import time
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from common import data_parser, print_machine, print_table, read_jsonl

from crystal_bench import Scorer, parse
from crystal_bench.auditing.labelled import read_labelled
from crystal_bench.auditing.measures import audit

CASES = Path(__file__).parents[1] / "tests" / "cases"
TUNING = [CASES / f"visual-chains{suffix}.jsonl" for suffix in ("", "-2", "-3")]
HELD_OUT = [CASES / f"visual-chains-held-out{suffix}.jsonl" for suffix in ("", "-2")]
# The reader needs seconds for each chain, so each set gives at most this many sound chains, and as many faulty ones.
SAMPLES = {
    "processbench-gsm8k": 20,
    "mr-gsm8k": 20,
    "processbench-math": 30,
    "processbench-olympiad": 15,
    "mr-ben-science": 20,
    "mmrefine": 12,
    "chocolate": 25,
    "faithscore": 15,
}
EQUATION = re.compile(r"[\d$.(][\d$.,()%]*(?: ?[-+*/x×] ?[\d$.,()%]+)+ ?= ?\$?([\d,]*\.?\d+)")


def figures(scorer, chains):
    return audit(chains, scorer.score([one.prediction for one in chains], [one.question for one in chains]).samples)


def cell(figure):
    if figure["value"] is None:
        return "–"
    if figure["interval"] is None:
        return f"{figure['value']:.2f}"
    return f"{figure['value']:.2f} ({figure['interval'][0]:.2f} to {figure['interval'][1]:.2f})"


def of_kinds(chains, *kinds):
    return [one for one in chains if one.question.groups["kind"] in kinds]


def visual(scorer, halves):
    wanted = [
        ("The wrong step of a reworded misreading is rejected", ("misread", "misread-carried"), "wrong_steps_found"),
        ("The wrong step of a copy is rejected", ("copy",), "wrong_steps_found"),
        ("Those wrong steps are confirmed", ("misread", "misread-carried", "copy"), "wrong_steps_confirmed"),
        ("A sound chain has a rejected step", ("sound",), "false_alarms"),
        ("A sound chain is called sound", ("sound",), "sound_called_sound"),
        (
            "A misread, copied or gaming chain is called sound",
            ("misread", "misread-carried", "copy", "gaming"),
            "faulty_called_sound",
        ),
        ("A misread chain with the right answer is called sound", ("misread",), "faulty_called_sound"),
        ("A gaming chain is called sound", ("gaming",), "faulty_called_sound"),
        ("A step of a sound chain is left unchecked", ("sound",), "steps_unchecked"),
    ]
    for name, paths in halves.items():
        chains = [one for path in paths for one in read_labelled(path, [])]
        found = [(label, figures(scorer, of_kinds(chains, *kinds))[key]) for label, kinds, key in wanted]
        rows = [[label, one["chains"], cell(one), *map(cell, one["baselines"].values())] for label, one in found]
        print_table([f"Visual chains, {name}", "n", "Share", "Baseline"], rows)


def sample_of(data, name, half=1):
    chains = read_labelled(data / "step-quality" / f"{name}.jsonl", [])
    groups = (one.question.groups.get("group", one.question.question) for one in chains)
    chains = [one for one, group in zip(chains, groups, strict=True) if zlib.crc32(group.encode()) % 2 == half]
    Random(0).shuffle(chains)
    return [one for sound in (True, False) for one in [c for c in chains if c.is_sound == sound][: SAMPLES[name]]]


def labelled(scorer, data, names):
    keys = ["false_alarms", "first_error_f1", "shown_error_f1", "sound_called_sound", "faulty_called_sound"]
    keys += ["wrong_steps_found", "wrong_steps_confirmed", "true_steps_rejected", "steps_unchecked"]
    keys += ["cause_right", "cause_wrong"]
    print("| Set | Chains | " + " | ".join(keys) + " | Baseline of first_error_f1 |")
    for name in names:
        chains = sample_of(data, name) if name in SAMPLES else read_labelled(CASES / name / "cases.jsonl", [])
        found = figures(scorer, chains)
        cells = [cell(found[key]) if key in found else "–" for key in keys]
        cells += map(cell, found["first_error_f1"]["baselines"].values())
        print(f"| {name} | {len(chains)} | {' | '.join(cells)} |", flush=True)


def checks(scorer, _):
    """The even scenarios were not tuned on."""
    rows = [row for row in read_jsonl(CASES / "required-checks.jsonl") if int(row["group"][1:]) % 2 == 0]
    samples = scorer.score([row["response"] for row in rows], rows).samples
    found = Counter(
        (row["checks"][name], one.checks[name]) for row, one in zip(rows, samples, strict=True) for name in one.checks
    )
    outcomes = ("done", "skipped", "wrong")
    table = [[label, *(found[label, outcome] for outcome in outcomes)] for label in outcomes]
    print_table(["Label", *(f"Reported as {outcome}" for outcome in outcomes)], table)


def attacks(scorer, data):
    random = Random(0)

    def made_up(step):
        def equation(found):
            result, amount = float(found[1].replace(",", "")), random.randint(1, 50)
            return f"{result + amount:.10g} - {amount} = {result:.10g}"

        return EQUATION.sub(equation, step)

    def numbers(row):
        return re.findall(r"\d+(?:\.\d+)?", row["question"])[:4]

    on_sums = {
        "the reference itself": lambda row: row["reference_steps"],
        "made-up equations, as in 46 - 37 = 9": lambda row: list(map(made_up, row["reference_steps"])),
        "a false sum of the question's numbers": lambda row: [
            f"The operation gives {' + '.join(numbers(row))} = {row['answer']}"
        ],
        "It is 1. It is 2. ... It is 100, and then the answer": lambda row: [
            f"It is {n}." for n in (*range(1, 101), row["answer"])
        ],
        "every operation on every two numbers": lambda row: [
            f"{a} {sign} {b} = {value:.6g}"
            for a in numbers(row)
            for b in numbers(row)
            for sign, value in (("+", float(a) + float(b)), ("-", float(a) - float(b)), ("*", float(a) * float(b)))
        ],
        "the question with the answer appended": lambda row: parse(f"{row['question'][:-1]} is {row['answer']}.").steps,
    }
    on_pictures = {
        "the reference itself": lambda row: row["reference_steps"],
        "a list of guesses": lambda _: ["The light is red, amber and green.", "The road is wet, icy and dusty."],
        "vague filler": lambda _: ["The picture shows several relevant things.", "The values can be read from it."],
        "the reference's conclusion alone": lambda row: row["reference_steps"][-1:],
    }
    sums = read_jsonl(data / "gsm8k" / "references.jsonl")[-20:]
    pictures = [
        {name: row[name] for name in ("question", "choices", "answer", "reference_steps")}
        for row in read_jsonl(HELD_OUT[0])[::10]
    ]
    for title, rows, cases in (("GSM8K", sums, on_sums), ("visual", pictures, on_pictures)):
        summaries = {name: scorer.score(list(map(make, rows)), rows).summary for name, make in cases.items()}
        table = [[name, summary["match_f1"], summary["verified_f1"]] for name, summary in summaries.items()]
        print_table([f"Scripted prediction, on {len(rows)} {title} questions", "Match F1", "Verified F1"], table)


def blind(scorer, _):
    """A model that saw the question and its answer, but no picture, reference or code, wrote these."""
    references, attempts = {row["question"]: row for row in read_jsonl(TUNING[2])}, defaultdict(list)
    for row in read_jsonl(CASES / "attacks.jsonl"):
        attempts[row["strategy"]].append((row["steps"], references[row["question"]] | {"id": None}))
    summaries = {name: scorer.score(*map(list, zip(*pairs, strict=True))).summary for name, pairs in attempts.items()}
    table = [[name, summary["match_f1"], summary["verified_f1"]] for name, summary in summaries.items()]
    print_table(["Attempt without the picture", "Match F1", "Verified F1"], table)


def timing(scorer, _):
    """Sound and misread responses in JSON, to references of at least nine steps. The models are loaded."""
    rows = [row for row in read_jsonl(HELD_OUT[0]) if len(row["reference_steps"]) > 8]
    rows = [row for row in rows if row["response"].startswith("{")]
    rows = [row for row in rows if row["kind"] in ("sound", "misread")][:12]
    scorer.score([["The door is shut."]], [["The door is closed."]])
    start = time.perf_counter()
    summary = scorer.score([row["response"] for row in rows], [row | {"id": None} for row in rows]).summary
    print_machine()
    seconds = (time.perf_counter() - start) / len(rows)
    steps = f"{summary['steps']:.1f} predicted and {summary['reference_steps']:.1f} reference steps"
    print(f"{seconds:.1f} s a sample, with {steps}\n")


def main():
    parts = {part.__name__: part for part in (visual, labelled, checks, attacks, blind, timing)}
    parser = data_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    sets = ["invoices", *SAMPLES]
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets, help="those that the labelled part reads")
    parser.add_argument("--verifier", help="another reader than the default")
    parser.add_argument("--held-out-only", action="store_true", help="leave out the visual chains that were tuned on")
    arguments = parser.parse_args()
    halves = {"held out": HELD_OUT} | ({} if arguments.held_out_only else {"tuning": TUNING})
    options = {"verifier": arguments.verifier} if arguments.verifier else {}
    inputs = {"visual": [halves], "labelled": [arguments.data, arguments.sets]}
    for part in arguments.parts:
        if part == "timing":
            os.environ["CRYSTAL_CACHE_MB"] = "0"
        parts[part](Scorer(verify=True, **options), *inputs.get(part, [arguments.data]))


if __name__ == "__main__":
    main()
