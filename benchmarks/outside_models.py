"""Scoring time outside the models' forward passes, at the benchmark's size, beside an earlier commit.

That is the time for which a GPU would wait. The real models and tokenizers load, batches have a GPU's size, and then a
cheap stand-in takes the place of each forward pass. Its own time is taken off.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median
from types import SimpleNamespace
from unittest.mock import patch

from common import ROOT, print_machine, print_table, source_at

COLOURS = ("red", "blue", "green", "yellow", "grey", "black", "white", "brown", "purple", "orange")
LOOKS = ("small", "large", "wooden", "metal", "striped", "round", "narrow", "shiny", "old", "plain", "tall", "soft")
THINGS = ("box", "chair", "lamp", "cup", "sign", "bag", "ball", "kite", "boat", "vase", "book", "clock", "flag", "hat")
PLACES = ("next to", "behind", "in front of", "above", "below", "to the left of", "to the right of")
MONTHS = ("January", "March", "April", "June", "July", "September", "October", "December")


def sample(position, random):
    """11.6 reference steps and 6 predicted ones. One fact in four is a number, and hardly any step is repeated."""

    def thing():
        return f"{random.choice(LOOKS)} {random.choice(COLOURS)} {random.choice(THINGS)}"

    placed = [(thing(), random.choice(PLACES), thing()) for _ in range(8 + (position % 5 < 3))]
    (first, second), low, gap = random.sample(MONTHS, 2), random.randrange(20, 9_000), random.randrange(20, 900)
    steps = [f"The {one} is {place} the {other}." for one, place, other in placed]
    steps += [f"The bar for {first} reaches {low + gap}.", f"The bar for {second} reaches {low}."]
    steps.append(f"The difference is {low + gap} - {low} = {gap}.")
    said = [f"There is a {one} {place} the {other}." for one, place, other in random.sample(placed, 3)]
    read = low + (position % 3 == 0)
    said += [f"{first} shows a value of {low + gap}.", f"{second} shows a value of {read}."]
    said.append(f"Subtracting gives {low + gap} - {read} = {low + gap - read}.")
    question = f"How much higher is the bar for {first} than the bar for {second}?"
    reply = json.dumps({"reasoning_steps": said, "answer": str(low + gap - read)})
    return reply, {"question": question, "answer": str(gap), "reference_steps": steps}


def use_stand_ins():
    """Return a list that gets the seconds of each stand-in's call."""
    import torch
    from transformers import DebertaV2ForSequenceClassification

    from crystal_bench.encoding import batches, transformer

    words, spent = torch.randn(60_000, 768, generator=torch.Generator().manual_seed(0)), []

    def bag_of_tokens(_encoder, features):
        start, weights = time.perf_counter(), features["attention_mask"].float()
        vectors = torch.nn.functional.embedding_bag(
            features["input_ids"], words, per_sample_weights=weights, mode="sum"
        )
        spent.append(time.perf_counter() - start)
        return {"sentence_embedding": vectors}

    def shared_tokens(model, input_ids, attention_mask, **_):
        """A premise entails a hypothesis if it has most of its tokens."""
        start = time.perf_counter()
        in_premise = (input_ids == 2).cumsum(dim=1) == 0
        in_hypothesis = attention_mask.bool() & ~in_premise
        is_shared = ((input_ids[:, :, None] == input_ids[:, None, :]) & in_premise[:, None, :]).any(dim=2)
        entails = (is_shared & in_hypothesis).sum(dim=1) > 0.65 * in_hypothesis.sum(dim=1)
        labels = model.config.label2id
        logits = 9.0 * torch.nn.functional.one_hot(torch.where(entails, labels["entailment"], labels["neutral"]), 3)
        spent.append(time.perf_counter() - start)
        return SimpleNamespace(logits=logits)

    transformer.TransformerEncoder._forward = bag_of_tokens
    DebertaV2ForSequenceClassification.forward = shared_tokens
    batches.BATCH_TOKENS["cpu"] = batches.BATCH_TOKENS["cuda"]
    return spent


def measure(count, verify):
    """Return each case's seconds and each sample's Match F1, with whichever `crystal_bench` is first on the path."""
    from crystal_bench import Scorer

    random = Random(0)
    replies, rows = zip(*(sample(position, random) for position in range(count + 1)), strict=True)
    Scorer(verify=verify, device="cpu").score(list(replies[count:]), list(rows[count:]))
    spent, seconds = use_stand_ins(), {}
    for case in ("empty cache",) if verify else ("empty cache", "every vector cached"):
        spent.clear()
        start = time.perf_counter()
        report = Scorer(verify=verify, device="cpu").score(list(replies[:count]), list(rows[:count]))
        seconds[case] = time.perf_counter() - start - sum(spent)
        scores = [(one.match_f1, one.ordered_f1, one.correct) for one in report.samples]
        del report
    return {"seconds": seconds, "scores": scores, "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3}


def measured_apart(source, count, *options):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).resolve(), "--samples", str(count), "--one-side", *options]
        environment = os.environ | {"PYTHONPATH": str(source), "CRYSTAL_CACHE": folder}
        return json.loads(subprocess.check_output(command, cwd=folder, env=environment))


def growth_with_checks(source):
    found = {count: measured_apart(source, count, "--verify") for count in (600, 6_000)}
    rows = [[n, f"{one['seconds']['empty cache']:.1f} s", f"{one['megabytes']:,.0f} MB"] for n, one in found.items()]
    print_table(["Samples, with facts checked", "Time", "Peak memory"], rows)


def gain_of_bulk_tokenising(count, rounds):
    ways = {"in bulk": (), "the library's own": ("--no-bulk",)}
    found = [{way: measured_apart(ROOT / "src", count, *flags) for way, flags in ways.items()} for _ in range(rounds)]
    rows = [[way, f"{median(one[way]['seconds']['empty cache'] for one in found):.1f} s"] for way in ways]
    print_table(["Tokenising, with an empty cache", "Time"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="bbdc8e5", help="the commit to compare with")
    parser.add_argument("--samples", type=int, default=6_372)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--verify", action="store_true", help="measure only how checking facts grows with the rows")
    parser.add_argument("--tokenising", action="store_true", help="measure only what bulk tokenising gains")
    parser.add_argument("--one-side", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--no-bulk", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.no_bulk:
        patch("crystal_bench.encoding.transformer.checked_tokenizer", return_value=None).start()
    if arguments.one_side:
        print(json.dumps(measure(arguments.samples, arguments.verify)))
        return
    if arguments.verify:
        growth_with_checks(ROOT / "src")
        return
    if arguments.tokenising:
        gain_of_bulk_tokenising(arguments.samples, arguments.rounds)
        return
    with source_at(arguments.against) as earlier:
        rounds = [
            [measured_apart(source, arguments.samples) for source in (earlier, ROOT / "src")]
            for _ in range(arguments.rounds)
        ]
    table = []
    for case in rounds[0][0]["seconds"]:
        before, now = (median(one[side]["seconds"][case] for one in rounds) for side in (0, 1))
        table.append([case, f"{before:.1f} s", f"{now:.1f} s", f"{before / now:.1f}"])
    print_machine()
    print_table(["Case", arguments.against, "Now", "Times shorter"], table)
    equal = sum(one == other for one, other in zip(*(side["scores"] for side in rounds[0]), strict=True))
    print(f"Match F1, Ordered F1 and the verdict are equal on {equal} of {arguments.samples} samples.")


if __name__ == "__main__":
    main()
