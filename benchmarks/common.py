"""What the benchmark scripts share."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def data_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data described in docs/benchmarks.md")
    return parser


def read_jsonl(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@contextmanager
def source_at(commit: str) -> Iterator[Path]:
    """A temporary copy of the `src` folder as that commit has it."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder, "src")


def print_table(header: list[str], rows: list[list]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |")
    print(flush=True)


def print_machine() -> None:
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")


def measured(program: str, *arguments: object) -> tuple[float, float]:
    """Run one of this environment's programs, and return its seconds and its peak memory in megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name(program), *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    peak = 0
    # The kernel's own high-water mark: a child's `ru_maxrss` starts at its parent's size.
    while process.poll() is None:
        mark = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(mark[1]) if mark else peak
        time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1000
