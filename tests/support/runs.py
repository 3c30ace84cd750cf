"""Numbered questions, for tests of `crystal run`."""

import re
from collections import Counter
from pathlib import Path

from crystal_bench.files import Journal
from crystal_bench.prompt import format_reply

STEPS = ["The bar is tall.", "It stands on the left."]
REPLY = format_reply(STEPS, "7")
KEY = "sk-made-up-for-this-test"


def rows(count):
    return [
        {"id": f"q{n}", "question": f"Question {n}?", "answer": "7", "reference_steps": STEPS, "source": "ab"[n >= 9]}
        for n in range(count)
    ]


def arguments(api, *more):
    return ["run", "--model", "m", "--base-url", api.url, "--references", "r.jsonl", "--out", "out", *map(str, more)]


def number(request):
    return int(re.search(r"Question (\d+)", request.text)[1])


def saved(folder="out"):
    return Counter(record["id"] for record in Journal(Path(folder, "replies.jsonl")) if "reply" in record)
