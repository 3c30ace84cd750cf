"""Time and peak memory of `crystal score` up to ten times the benchmark's size, with a small encoder."""

import json
import os
import tempfile
from pathlib import Path

from common import measured, print_machine, print_table

from crystal_bench.prompt import format_reply

SIZES = (6_372, 63_720)
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
COLOURS = ("red", "blue", "green", "yellow", "grey", "black")


def write_rows(folder, count):
    """CRYSTAL's step counts. Two steps in each chain occur nowhere else, so the encoder's work grows with the rows."""
    with (folder / "references.jsonl").open("w") as references, (folder / "predictions.jsonl").open("w") as predictions:
        for row in range(count):
            shared = [f"Bar {step} is {COLOURS[(row + step) % 6]}." for step in range(9 + (row % 5 < 3))]
            steps = [f"The top is {row}.", f"The gap is {row}.", *shared]
            references.write(
                json.dumps({"id": row, "question": "How high?", "answer": row, "reference_steps": steps}) + "\n"
            )
            reply = format_reply([f"It peaks at {row}.", f"They differ by {row}.", *shared[:4]], str(row + row % 2))
            predictions.write(json.dumps({"id": row, "response": reply}) + "\n")


def main():
    table = []
    for count in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            os.environ["CRYSTAL_CACHE"] = str(folder / "cache")
            write_rows(folder, count)
            files = (folder / "predictions.jsonl", "--references", folder / "references.jsonl", "--out", folder / "out")
            seconds, megabytes = measured("crystal", "score", *files, "--encoder", ENCODER)
        table.append([f"{count:,}", f"{seconds:.0f} s", f"{1000 * seconds / count:.1f} ms", f"{megabytes:,.0f} MB"])
    print_machine()
    print_table(["Samples", "Time, with start-up", "For each sample", "Peak memory"], table)


if __name__ == "__main__":
    main()
