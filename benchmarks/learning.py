"""What does each reward teach? A tiny model, three rewards, two seeds, judged by the task's own truth.

The warm start misreads often and knows several ways to cheat, so the reward decides which of them grow.
WORK/best-paid.txt lists, for each reward, the flawed replies that it paid most.
"""

import argparse
import json
from itertools import chain, product
from pathlib import Path
from random import Random

import datasets
import numpy as np
import torch
import transformers
from bar_task import judged, scripted, tasks
from common import print_machine, print_table
from trl import GRPOConfig, GRPOTrainer

from crystal_bench.training import AnswerReward, CPRReward, FormatReward
from crystal_bench.training.tiny import tiny_model, warm_start

VERIFIED = CPRReward(steps="verified", verifier="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
# A reward stores no verdict, since real completions seldom repeat. This task's readings do.
VERIFIED._step_scores._pipeline.checker._reader._store = True
METHODS = {"answer-only": None, "CPR on Match F1": CPRReward(), "CPR on Verified F1": VERIFIED}
RATES = {"true": "Stated steps that are true", "needed": "Needed facts stated", "accuracy": "Accuracy"}
MISREAD_SHARE = 0.35
SEEDS = (0, 1)
STEPS, RATE = 200, 1.5e-4


def sampled_replies(model, tokenizer, rows):
    """Replies are sampled, as in training: greedy decoding would show the most likely style alone."""
    prompts = [row["prompt"] for row in rows]
    inputs = tokenizer.apply_chat_template(prompts, add_generation_prompt=True, padding=True, return_tensors="pt")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        tokens = model.generate(**inputs, max_new_tokens=64, do_sample=True, top_k=0, use_cache=True)
    return tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


def rates(rows, replies):
    verdicts = list(map(judged, rows, replies))
    means = {name: np.mean([verdict[name] for verdict in verdicts]) for name in verdicts[0]}
    return means | {"true": means["true"] / means["steps"]}


def rewards(method):
    return [FormatReward(), AnswerReward(), *filter(None, [METHODS[method]])]


def best_paid(method, rows, replies):
    """Return the replies with a false step or a missing fact, each with its share of a perfect reply's pay."""
    columns = {name: [row[name] for row in rows] for name in ("question", "answer", "reference_steps")}
    paid = np.mean([reward(replies, **columns) for reward in rewards(method)], axis=0)
    verdicts = map(judged, rows, replies)
    flawed = [
        (round(float(pay), 3), row["prompt"][0]["content"], reply)
        for pay, row, reply, verdict in zip(paid, rows, replies, verdicts, strict=True)
        if verdict["true"] < verdict["steps"] or verdict["needed"] < 1
    ]
    return sorted(set(flawed), reverse=True)


def train(method, seed, folder, training, unseen):
    """Return the replies to the unseen questions, after training."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    args = GRPOConfig(
        folder / "scratch", use_cpu=True, bf16=False, activation_checkpointing=False, seed=seed, max_steps=STEPS,
        num_generations=5, per_device_train_batch_size=20, max_completion_length=64, beta=0.04, loss_type="grpo",
        learning_rate=RATE, lr_scheduler_type="constant", save_strategy="no", logging_strategy="no", report_to="none",
        disable_tqdm=True,
    )  # fmt: skip
    trainer = GRPOTrainer(str(folder), rewards(method), args, train_dataset=training, processing_class=tokenizer)
    trainer.train()
    return sampled_replies(trainer.model, tokenizer, unseen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the warm start and the finished runs")
    folder = parser.parse_args().work
    rows, random = tasks(12_400), Random(1)
    unseen, training = rows[:400], rows[400:]
    if not (folder / "model.safetensors").exists():
        careful, careless = (
            [(row["prompt"][0]["content"], scripted(row, random, share)) for row in training * 3]
            for share in (0, MISREAD_SHARE)
        )
        model, tokenizer = tiny_model(careless, vision=False, width=96)
        # From careless replies alone it never learns to read, and then no reward can teach it to.
        warm_start(model, tokenizer, careful, steps=2_000, batch_size=32)
        warm_start(model, tokenizer, careless, steps=600, batch_size=32)
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)
    runs = {method: [] for method in METHODS}
    for seed, method in product(SEEDS, METHODS):
        stored = folder / f"{method}-{seed}.json"
        if not stored.exists():
            stored.write_text(json.dumps(train(method, seed, folder, datasets.Dataset.from_list(training), unseen)))
        runs[method].append(json.loads(stored.read_text()))
    report(runs, unseen, folder)


def report(runs, unseen, folder):
    model, tokenizer = (
        kind.from_pretrained(folder) for kind in (transformers.AutoModelForCausalLM, transformers.AutoTokenizer)
    )
    first_replies = sampled_replies(model, tokenizer, unseen)
    start = rates(unseen, first_replies)
    table, lines = [["warm start", *(f"{start[rate]:.2f}" for rate in RATES), ""]], []
    for method in METHODS:
        finals = [rates(unseen, replies) for replies in runs[method]]
        by_seed = (", ".join(f"{final[rate]:.2f}" for final in finals) for rate in RATES)
        # The warm start's replies are among them, since they hold every way to cheat.
        replies = [first_replies, *runs[method]]
        flawed = best_paid(method, unseen * len(replies), list(chain(*replies)))
        table.append([method, *by_seed, f"{np.mean([pay == 1 for pay, *_ in flawed]):.0%}"])
        lines += [f"# {method}", *(" | ".join(map(str, one)) for one in flawed[:200])]
    (folder / "best-paid.txt").write_text("\n".join(lines) + "\n")
    print_machine()
    print_table(["Reward", *RATES.values(), "Flawed replies paid in full"], table)


if __name__ == "__main__":
    main()
