"""Merged chains against people's GSM8K solutions, on the questions that at least three of four models solved."""

from statistics import fmean

from common import data_parser, print_table, read_jsonl

from crystal_bench import Scorer, parse
from crystal_bench.running.drafting.merge import Merger

SETTINGS = [("components", 0.45), ("components", 0.7), ("components", 0.85)] + [
    ("average", t) for t in (0.3, 0.45, 0.6, 0.75)
]


def main():
    data = data_parser(__doc__).parse_args().data / "gsm8k"
    replies = {
        path.stem: {row["id"]: row["response"] for row in read_jsonl(path)}
        for path in sorted(data.glob("predictions/*"))
    }
    solvers = {
        row["id"]: [name for name in replies if row["correct"][name]] for row in read_jsonl(data / "labels.jsonl")
    }
    rows = [row for row in read_jsonl(data / "references.jsonl") if len(solvers[row["id"]]) >= 3]
    candidates = [[parse(replies[name][row["id"]]).steps for name in solvers[row["id"]]] for row in rows]
    scorer = Scorer()

    def cells(chains_by_row):
        pairs = [
            (chain, row["reference_steps"]) for chains, row in zip(chains_by_row, rows, strict=True) for chain in chains
        ]
        samples = iter(scorer.score(*zip(*pairs, strict=True)).samples)
        groups = [[next(samples) for _ in chains] for chains in chains_by_row]
        values = (lambda s: s.match_f1, lambda s: len(s.alignment.predicted))
        return [fmean(fmean(map(value, group)) for group in groups) for value in values]

    table = [["the average single candidate", *cells(candidates)]]
    for method, threshold in SETTINGS:
        merged = Merger(method, threshold).merge(candidates)
        table.append([f"{method} at {threshold}", *cells([[[step.text for step in chain]] for chain in merged])])
    print(
        f"{len(rows)} questions, whose references have {fmean(len(row['reference_steps']) for row in rows):.1f} steps\n"
    )
    print_table(["Chain", "Match F1", "Steps"], table)


if __name__ == "__main__":
    main()
