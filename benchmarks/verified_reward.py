"""The time that the verified reward takes with its real models, on real completions and on hostile ones."""

import itertools
import os
import time
from random import Random

from common import data_parser, print_machine, print_table, read_jsonl

from crystal_bench.training import CPRReward

SIZES = (4_000, 16_000, 64_000)
ROW = {
    "question": "How much longer is the red rod than the blue rod?",
    "answer": "17",
    "reference_steps": [
        "The red rod lies above the blue rod.",
        "The red rod is 73 cm long.",
        "The blue rod is 56 cm long.",
        "73 - 56 = 17 cm.",
    ],
}
WORDS = ("red", "blue", "rod", "lies", "above", "below", "long", "short", "the", "left", "thin", "bent", "grey")
# Each makes a piece from a number that is never used again, so that no cache helps.
HOSTILE = {
    "lengths in two units": lambda n: f"{n} cm, {n} m, ",
    "a reading in each sentence": lambda n: f"The red rod in the picture is {n} cm long. ",
    "true sums": lambda n: f"Adding them up gives {n} + 17 = {n + 17}. ",
    "one long sum": lambda n: f"{n} + ",
    "equations with variables": lambda n: f"x^2 + {n}x = y - {n}. ",
    "nested fractions": lambda n: f"\\frac{{{n}}}{{",
    "a wide table": lambda n: f"| rod {n} | {n} " + "|\n" * (n % 40 == 0),
    "the reference's words, shuffled": lambda n: f"The {' '.join(Random(n).sample(WORDS, 7))}. ",
    "rival facts": lambda n: f"The red rod lies above the {''.join(Random(n).sample('aeioubcdfgklmnprst', 6))} rod. ",
}
NUMBERS = itertools.count(1_000)


def seconds(reward, completions, rows):
    columns = {name: [row.get(name) for row in rows] for name in (*ROW, "choices")}
    start = time.perf_counter()
    reward(completions, **columns)
    return time.perf_counter() - start


def hostile(piece, size):
    text = ""
    while len(text) < size:
        text += piece(next(NUMBERS))
    return f"{text[:size]}\nAnswer: 17"


def real_batches(data):
    """Yield batches of 64 completions, as a trainer has them: 16 questions, each answered by four models."""
    rows = {row["id"]: row for row in read_jsonl(data / "mathvision" / "references.jsonl")}
    runs = [
        {one["id"]: one["response"] for one in read_jsonl(path)}
        for path in sorted(data.glob("mathvision/predictions/*"))
    ]
    answered = {key: [run[key] for run in runs if run.get(key)] for key in rows}
    keys, random = [key for key in rows if len(answered[key]) >= 4], Random(0)
    random.shuffle(keys)
    for start in range(0, len(keys), 16):
        batch = [(text, rows[key]) for key in keys[start : start + 16] for text in random.sample(answered[key], 4)]
        yield tuple(map(list, zip(*batch, strict=True)))


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--verifier", help="another reader than the default")
    arguments = parser.parse_args()
    os.environ["CRYSTAL_CACHE_MB"] = "0"
    embedding, verified, batches = (
        CPRReward(),
        CPRReward(steps="verified", verifier=arguments.verifier),
        real_batches(arguments.data),
    )
    warm_up = next(batches)
    for reward in (embedding, verified):
        seconds(reward, *warm_up)
    table = []
    for position, batch in enumerate(itertools.islice(batches, 2), 1):
        # The verified reward goes first, so that it is the one to pay for the grading that the two share.
        slower, faster = seconds(verified, *batch), seconds(embedding, *batch)
        table.append([position, f"{faster:.1f} s", f"{slower:.1f} s", f"{slower / faster:.2f}"])
    print_machine()
    print_table(["Batch of 64", "Embedding", "Verified", "Ratio"], table)
    table = []
    for name, piece in HOSTILE.items():
        times = [seconds(verified, [hostile(piece, size)], [ROW]) for size in SIZES]
        table.append([name, *(f"{one:.2f}" for one in times), f"{times[-1] / times[0]:.0f}"])
    print_table(["Seconds at characters", *(f"{size:,}" for size in SIZES), "Growth (16 is linear)"], table)


if __name__ == "__main__":
    main()
