"""The size of a report on three runs of CRYSTAL's shape, and how long a browser takes to open it."""

import shutil
import tempfile
import time
import zlib
from pathlib import Path
from random import Random

import numpy as np
from common import data_parser, print_machine, print_table, read_jsonl
from playwright.sync_api import sync_playwright

from crystal_bench import Scorer
from crystal_bench.inputs.questions import to_questions
from crystal_bench.prompt import format_reply
from crystal_bench.reporting.comparison import compare
from crystal_bench.reporting.explorer import explorer_page

QUESTIONS = 6_372


class RandomVectors:
    """The page's size does not depend on what the cosines mean."""

    def encode(self, texts):
        return np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(0.3, 1, 16) for text in texts])


def main():
    real = read_jsonl(data_parser(__doc__).parse_args().data / "gsm8k" / "references.jsonl")
    sentences, random = [step for row in real for step in row["reference_steps"]], Random(0)
    rows = [
        random.choice(real) | {"id": row, "reference_steps": random.sample(sentences, 11 + (row % 5 < 3))}
        for row in range(QUESTIONS)
    ]
    scorer, questions = Scorer(RandomVectors()), to_questions(rows, print)[0]
    reports = {
        name: scorer.score([format_reply(random.sample(sentences, 6), row["answer"]) for row in rows], questions)
        for name in "abc"
    }
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        path = Path(scratch) / "report.html"
        path.write_text(explorer_page(reports, compare(reports, scorer, questions), ()))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(f"{path.as_uri()}#tab=samples&open={QUESTIONS - 1}")
        page.wait_for_selector("#sides .diagnosis")
        figures = [f"{path.stat().st_size / 1e6:.1f} MB", f"{time.perf_counter() - start:.1f} s"]
    print_machine()
    print_table(["Size, without pictures", "Time to show the last sample"], [figures])


if __name__ == "__main__":
    main()
