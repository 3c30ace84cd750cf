"""Per-sample scores against crystal-metrics 0.2.0, on the same step lists."""

import random

from common import data_parser, print_table, read_jsonl
from crystal_metrics import MLLMReasoningEvaluator

from crystal_bench import Scorer, parse

FIELDS = {"match_f1": "match_f1", "precision": "precision", "recall": "recall", "ordered_f1": "ordered_match_f1"}


def real_samples(data, count):
    samples = []
    for folder in (data / "gsm8k", data / "mathvision"):
        references = {row["id"]: row["reference_steps"] for row in read_jsonl(folder / "references.jsonl")}
        rows = [row for path in sorted(folder.glob("predictions/*.jsonl")) for row in read_jsonl(path)]
        chosen = random.Random(0).sample(rows, count // 2)
        samples += [(parse(row["response"]).steps, references[row["id"]]) for row in chosen]
    return samples


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--samples", type=int, default=500)
    arguments = parser.parse_args()
    samples = real_samples(arguments.data, arguments.samples)
    peer = MLLMReasoningEvaluator(device="cpu")
    table = []
    for order, peer_order in (("lis", "lis"), ("kendall", "kendall_tau")):
        ours = Scorer(order=order, device="cpu").score(*zip(*samples, strict=True)).samples
        theirs = [peer.evaluate_single(*sample, alpha=0.3, order_metric=peer_order) for sample in samples]
        gaps = [
            max(abs(getattr(one, name) - getattr(other, peer_name)) for name, peer_name in FIELDS.items())
            for one, other in zip(ours, theirs, strict=True)
        ]
        different = [sample for sample, gap in zip(samples, gaps, strict=True) if gap > 1e-6]
        # A repeated step ties exactly. In the peer, rounding noise then picks the copy.
        tied = sum(any(len(set(steps)) < len(steps) for steps in sample) for sample in different)
        table.append([order, len(samples), len(samples) - len(different), tied, len(different) - tied])
    print_table(["Order", "Samples", "Equal to 1e-6", "Different, with a repeated step", "Different otherwise"], table)
    raise SystemExit(any(row[-1] for row in table))


if __name__ == "__main__":
    main()
