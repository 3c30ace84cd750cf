"""Reward time on hostile completions of growing length, and agreement with crystal-metrics 0.2.0 on clean ones."""

import time

import crystal_metrics
from common import data_parser, print_machine, print_table, read_jsonl

from crystal_bench import parse
from crystal_bench.prompt import format_reply
from crystal_bench.training import AnswerReward, CPRReward, FormatReward

SIZES = (4_000, 62_500, 250_000, 1_000_000)
# Each is an opening, and a piece that fills the rest.
HOSTILE = {
    "unclosed fence, then newlines": ("```json\n", "\n"),
    "opening braces": ("", "{"),
    "unclosed objects": ("", '{"answer": '),
    "quotes in a step": ('{"reasoning_steps": ["', 'a" b '),
    "backslashes": ('{"reasoning_steps": ["', "\\"),
    "unclosed boxes": ("", "\\boxed{"),
    "unclosed maths": ("", "\\[ $ \\("),
    "think tags": ("", "<think>"),
    "answer tags": ("", "<answer>"),
    "answer labels": ("", "Answer: A\n"),
    "spaces": ("A", " "),
    "stars": ("A\n", "*"),
    "digits": ("Answer: ", "9"),
    "sentences": ("", "It is red. "),
}


def milliseconds(completion):
    start = time.perf_counter()
    for reward in (FormatReward(), AnswerReward(), CPRReward(steps="overlap")):
        reward(completions=[completion], answer=["B"], reference_steps=[["It is red.", "It is round."]])
    return round(1000 * (time.perf_counter() - start))


def overlap_agreement(data):
    """The answer is a letter, so that only the step matching can differ."""
    references = {row["id"]: row["reference_steps"] for row in read_jsonl(data / "gsm8k" / "references.jsonl")}
    rows = read_jsonl(data / "gsm8k" / "predictions" / "175b_verification.jsonl")
    texts = [format_reply(parse(row["response"]).steps, "BC"[position % 2]) for position, row in enumerate(rows)]
    completions = [[{"role": "assistant", "content": text}] for text in texts]
    steps, gold = [references[row["id"]] for row in rows], ["B"] * len(rows)
    ours = CPRReward(0.6, 0.4, steps="overlap")(completions=completions, answer=gold, reference_steps=steps)
    theirs = crystal_metrics.causal_process_reward(completions, ground_truths=gold, reference_steps=steps)
    return sum(abs(one - other) < 1e-9 for one, other in zip(ours, theirs, strict=True)), len(rows)


def main():
    data = data_parser(__doc__).parse_args().data
    print_machine()
    table = [
        [name, *(milliseconds((opening + piece * size)[:size]) for size in SIZES)]
        for name, (opening, piece) in HOSTILE.items()
    ]
    print_table(["Milliseconds at characters", *(f"{size:,}" for size in SIZES)], table)
    print("Overlap rewards equal to the peer's: {} of {}".format(*overlap_agreement(data)))


if __name__ == "__main__":
    main()
