"""A local model's generation, one question at a time and in batches."""

import time

from common import print_machine, print_table

from crystal_bench.datasets.sample import sample_question
from crystal_bench.llm.asking import Call, ask_all
from crystal_bench.llm.backend import Request, Sampling
from crystal_bench.llm.local import BATCHES_UNDER_WAY, DEFAULT_BATCH_SIZE, LocalModel
from crystal_bench.prompt import build_prompt

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS, MOST_TOKENS = 32, 128


def replies(model, prompts):
    kept = {}
    calls = [Call(n, str(n), model, lambda prompt=prompt: Request(prompt)) for n, prompt in enumerate(prompts)]
    ask_all(calls, kept.__setitem__, BATCHES_UNDER_WAY, "Asking")
    return [kept[n].reply for n in range(len(prompts))]


def main():
    questions = map(sample_question, range(QUESTIONS))
    prompts = sorted((build_prompt(one.text, one.choices) for one in questions), key=len, reverse=True)
    table, single = [], None
    for size in (1, DEFAULT_BATCH_SIZE):
        model = LocalModel(MODEL, Sampling(0, MOST_TOKENS), seed=0, device="cpu", batch_size=size)
        replies(model, prompts[:1])
        start = time.perf_counter()
        given = replies(model, prompts)
        seconds = time.perf_counter() - start
        single = single or (seconds, given)
        tokens = sum(reply["usage"]["completion_tokens"] for reply in given)
        same = sum(one == other for one, other in zip(given, single[1], strict=True))
        table.append([size, f"{seconds:.1f} s", f"{tokens / seconds:.0f}", f"{single[0] / seconds:.1f}x", same])
    print_machine()
    print_table(["Batch", f"{QUESTIONS} questions", "Tokens a second", "Speed", "Same replies"], table)


if __name__ == "__main__":
    main()
