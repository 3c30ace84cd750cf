"""Does the reward shape the reasoning? A tiny model, four rewards, three seeds, scored on unseen questions.

The task is counting by colour in a list of shapes. The warm start mixes thorough, cherry-picking and guessing replies,
so the model can already write each, and the reward decides which of them grows.
"""

import argparse
import json
from pathlib import Path
from random import Random

import datasets
import numpy as np
import torch
import transformers
from common import print_machine, print_table
from matplotlib.figure import Figure
from trl import GRPOConfig, GRPOTrainer

from crystal_bench import Scorer
from crystal_bench.prompt import format_reply
from crystal_bench.training import AnswerReward, CPRReward, Curriculum, FormatReward, StepReward
from crystal_bench.training.tiny import tiny_model, warm_start

METHODS = ("answer-only", "composite", "CPR", "CPR-Curriculum")
RATES = {"exact_accuracy": "Accuracy", "match_f1": "Match F1", "recall": "Recall", "steps": "Steps"}
SEEDS = (0, 1, 2)
STEPS, STEPS_BETWEEN_SCORES = 60, 20
# The paper's ratios: a third of the steps in phase 1, and learning rates of 3 to 5.
RATE, PHASE2_RATE = 1.5e-4, 2.5e-4


def tasks(count):
    random, found = Random(0), {}
    while len(found) < count:
        size = random.choice((2, 3, 3, 4, 4, 5))
        shapes = [
            (random.choice(("red", "blue", "green")), random.choice(("circle", "square", "star"))) for _ in range(size)
        ]
        colour = random.choice(shapes)[0]
        total = sum(own == colour for own, _ in shapes)
        question = f"Shapes: {', '.join(map(' '.join, shapes))}. How many are {colour}?"
        places = ("first", "second", "third", "fourth", "fifth")
        steps = [f"The {place} is a {' '.join(shape)}." for place, shape in zip(places, shapes, strict=False)]
        found[question] = {
            "prompt": [{"role": "user", "content": question}],
            "question": question,
            "answer": str(total),
            "reference_steps": [*steps, f"The {colour} ones number {total}."],
        }
    rows = list(found.values())
    random.shuffle(rows)
    return rows


def scripted(row, random):
    steps, style = row["reference_steps"], random.random()
    if style < 0.3:
        return format_reply(steps, row["answer"])
    if style < 0.7:
        return format_reply(steps[-1:], row["answer"])
    return format_reply(["I will trust my instinct."], random.choice("123"))


def held_out_scores(model, tokenizer, rows, scorer):
    """Replies are sampled, as in training: greedy decoding would show the most likely style alone."""
    prompts = [row["prompt"] for row in rows]
    inputs = tokenizer.apply_chat_template(prompts, add_generation_prompt=True, padding=True, return_tensors="pt")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        tokens = model.generate(**inputs, max_new_tokens=64, do_sample=True, top_k=0, use_cache=True)
    replies = tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    summary = scorer.score(replies, rows).summary
    return {rate: summary[rate] for rate in RATES}


def train(method, seed, folder, training, unseen, scorer):
    tokenizer, curve = transformers.AutoTokenizer.from_pretrained(folder), []

    class Scores(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, model, **_):
            if state.global_step % STEPS_BETWEEN_SCORES == 0:
                curve.append(held_out_scores(model, tokenizer, unseen, scorer))

        on_train_begin = on_step_end

    args = GRPOConfig(
        folder / "scratch", use_cpu=True, bf16=False, gradient_checkpointing=False, seed=seed, max_steps=STEPS,
        num_generations=5, per_device_train_batch_size=20, max_completion_length=64, beta=0.04, loss_type="grpo",
        learning_rate=RATE, lr_scheduler_type="constant", save_strategy="no", logging_strategy="no", report_to="none",
        disable_tqdm=True,
    )  # fmt: skip
    if method == "CPR-Curriculum":
        parts = Curriculum(STEPS // 3, STEPS - STEPS // 3, RATE, PHASE2_RATE).trainer_arguments(training, args)
    else:
        third = {"answer-only": [], "composite": [StepReward()], "CPR": [CPRReward()]}[method]
        parts = {"args": args, "train_dataset": training, "reward_funcs": [FormatReward(), AnswerReward(), *third]}
    trainer = GRPOTrainer(model=str(folder), processing_class=tokenizer, **parts)
    trainer.add_callback(Scores())
    trainer.train()
    return curve


def draw(curves, path):
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    steps = range(0, STEPS + 1, STEPS_BETWEEN_SCORES)
    for axes, rate in zip(figure.subplots(1, 2), RATES, strict=False):
        for method, marker in zip(METHODS, "os^D", strict=True):
            values = np.array([[point[rate] for point in curve] for curve in curves[method]])
            axes.plot(steps, values.mean(axis=0), marker=marker, label=method)
            axes.fill_between(steps, values.min(axis=0), values.max(axis=0), alpha=0.15)
        axes.set(xlabel="GRPO step", ylabel=f"{RATES[rate]} on unseen questions", xticks=steps)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the warm start, finished runs and learning.png")
    folder = parser.parse_args().work
    rows, scorer, random = tasks(3_200), Scorer(), Random(1)
    unseen, training = rows[:200], rows[200:]
    if not (folder / "model.safetensors").exists():
        examples = [(row["question"], scripted(row, random)) for row in training * 3]
        model, tokenizer = tiny_model(examples, vision=False, width=96)
        warm_start(model, tokenizer, examples, steps=1_200, batch_size=24)
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)
    curves = {method: [] for method in METHODS}
    for seed in SEEDS:
        for method in METHODS:
            stored = folder / f"{method}-{seed}.json"
            if not stored.exists():
                stored.write_text(
                    json.dumps(train(method, seed, folder, datasets.Dataset.from_list(training), unseen, scorer))
                )
            curves[method].append(json.loads(stored.read_text()))
    draw(curves, folder / "learning.png")
    table = [["warm start", *(f"{curves['CPR'][0][0][rate]:.3f}" for rate in RATES)]]
    for method in METHODS:
        finals = [[curve[-1][rate] for curve in curves[method]] for rate in RATES]
        table.append([method, *(f"{np.mean(final):.3f} ± {np.std(final, ddof=1):.3f}" for final in finals)])
    print_machine()
    print_table(["Reward", *RATES.values()], table)


if __name__ == "__main__":
    main()
