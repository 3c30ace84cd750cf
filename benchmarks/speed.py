"""Scoring speed beside crystal-metrics 0.2.0, in one process and on the same step lists. Model loading is excluded."""

import os
import tempfile
import time
from functools import partial
from random import Random
from statistics import fmean, median

import crystal_metrics
import torch
from common import data_parser, print_machine, print_table, read_jsonl
from sentence_transformers import SentenceTransformer

from crystal_bench import Scorer, parse
from crystal_bench.prompt import format_reply
from crystal_bench.scoring.encoding import PAPER_ENCODER, embedder
from crystal_bench.scoring.encoding.shortcuts import pack_linear_layers
from crystal_bench.training import CPRReward

GROUP = 8


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def gsm8k_runs(data, count):
    rows = read_jsonl(data / "gsm8k" / "references.jsonl")[:count]
    runs = [
        [parse(row["response"]).steps for row in read_jsonl(path)[:count]]
        for path in sorted(data.glob("gsm8k/predictions/*"))
    ]
    return [row["reference_steps"] for row in rows], runs


def crystal_shaped(data, count):
    """11.6 reference steps and 6 predicted ones, each a short clause cut from GSM8K's text, none repeated."""
    references, runs = gsm8k_runs(data, None)
    clauses = list(dict.fromkeys(" ".join(step.split()[:10]) for steps in (*references, *runs[0]) for step in steps))
    Random(0).shuffle(clauses)
    pool = iter(clauses)
    references = [[next(pool) for _ in range(11 + (position % 5 < 3))] for position in range(count)]
    return references, [[[next(pool) for _ in range(6)] for _ in range(count)] for _ in range(2)]


def scoring_round(peer, references, runs):
    """Return each case's (peer seconds, our seconds), and the mean F1 of the peer, of exact and of int8."""
    cases, means = {}, {"peer": []}
    theirs = []
    for run in runs[:2]:
        seconds, results = timed(
            lambda run=run: [
                peer.evaluate_single(*pair, alpha=0.3, order_metric="lis") for pair in zip(run, references, strict=True)
            ]
        )
        theirs.append(seconds)
        means["peer"].append(fmean(result.match_f1 for result in results))
    for name, int8 in (("exact", False), ("int8", True)):
        Scorer(int8=int8).score([[f"Load the model at {time.time()}."]], [["Now."]])
        kept = os.environ["CRYSTAL_CACHE"]
        with tempfile.TemporaryDirectory() as os.environ["CRYSTAL_CACHE"]:
            for case, run, peer_seconds in zip(("empty cache", "a second model"), runs, theirs, strict=False):
                seconds, report = timed(Scorer(int8=int8).score, run, references)
                cases[f"{name}, {case}"] = (peer_seconds, seconds)
                means.setdefault(name, []).append(report.summary["match_f1"])
            if not int8:
                loads = embedder._load.cache_info()
                cases["again with another τ"] = (theirs[0], timed(Scorer(threshold=0.5).score, runs[0], references)[0])
                assert embedder._load.cache_info() == loads, "the model was asked for"
        os.environ["CRYSTAL_CACHE"] = kept
    assert all(abs(one - other) < 1e-9 for one, other in zip(means["peer"], means["exact"], strict=True))
    return cases


def reward_round(model, references, runs, groups):
    """No completion is repeated: four are the models' own for the question, and four belong to other questions."""
    batches = []
    for position in range(groups):
        chains = [run[row] for row in (position, len(references) - 1 - position) for run in runs]
        completions = [[{"role": "assistant", "content": format_reply(steps, "1")}] for steps in chains]
        batches.append({"completions": completions, "reference_steps": [references[position]] * GROUP})
    theirs = timed(
        lambda: [crystal_metrics.semantic_reasoning_reward(**batch, threshold=0.35, model=model) for batch in batches]
    )[0]
    kept = os.environ["CRYSTAL_CACHE"]
    with tempfile.TemporaryDirectory() as os.environ["CRYSTAL_CACHE"]:
        reward = CPRReward()
        ours = timed(lambda: [reward(**batch, answer=["1"] * GROUP) for batch in batches])[0]
    os.environ["CRYSTAL_CACHE"] = kept
    return {f"CPR on groups of {GROUP}": (theirs, ours)}


def share_of_limit(model, texts, seconds):
    """The encoder's matrix products alone, at the best rate that this machine gives for their largest shape."""
    layers = [layer for layer in model[0].auto_model.encoder.modules() if isinstance(layer, torch.nn.Linear)]
    operations = 2 * sum(layer.weight.numel() for layer in layers) * sum(map(len, model.tokenizer(texts)["input_ids"]))
    rows, rates = torch.randn(1_024, 768), []
    for packed in (False, True):
        layer = torch.nn.Sequential(torch.nn.Linear(768, 3_072)).requires_grad_(False)
        if packed:
            pack_linear_layers(layer, torch.device("cpu"), partial(layer, rows), layer(rows))
        rates.append(2 * 1_024 * 768 * 3_072 / median(timed(layer, rows)[0] for _ in range(40)))
    print(f"float32 matrix products: {rates[0] / 1e9:.0f} GFLOP/s by default, {rates[1] / 1e9:.0f} through oneDNN.")
    print(f"Exact scoring on an empty cache runs at {operations / seconds / max(rates):.0%} of the better rate.\n")


def int8_shift(data):
    references, runs = gsm8k_runs(data, None)
    means = [[Scorer(int8=int8).score(run, references).summary["match_f1"] for int8 in (False, True)] for run in runs]
    print("Mean F1 with int8, minus exact, for each whole run:", *(f"{fast - exact:+.4f}" for exact, fast in means))


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--samples", type=int, default=150)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--int8-shift", action="store_true", help="measure only how far int8 moves F1")
    arguments = parser.parse_args()
    if arguments.int8_shift:
        return int8_shift(arguments.data)
    os.environ.setdefault("CRYSTAL_CACHE", "")
    peer, model = crystal_metrics.MLLMReasoningEvaluator(device="cpu"), SentenceTransformer(PAPER_ENCODER, device="cpu")
    peer.evaluate_single(["Warm up."], ["Now."])
    print_machine()
    references, runs = gsm8k_runs(arguments.data, arguments.samples)
    rounds = [
        scoring_round(peer, references, runs) | reward_round(model, references, runs, 15)
        for _ in range(arguments.rounds)
    ]
    shaped = scoring_round(peer, *crystal_shaped(arguments.data, arguments.samples * 2 // 3))
    table = []
    for case in rounds[0]:
        ratios = sorted(theirs / ours for theirs, ours in (one[case] for one in rounds))
        seconds = (f"{median(one[case][side] for one in rounds):.2f} s" for side in (0, 1))
        other_shape = f"{shaped[case][0] / shaped[case][1]:.1f}" if case in shaped else "–"
        table.append([case, *seconds, f"{median(ratios):.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f})", other_shape])
    print_table(["Case", "Peer", "Ours", "Times faster", "At CRYSTAL's shape"], table)
    texts = list({step for steps in (*references, *runs[0]) for step in steps})
    return share_of_limit(model, texts, median(one["exact, empty cache"][1] for one in rounds))


if __name__ == "__main__":
    main()
