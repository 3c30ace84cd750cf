"""Time and peak memory of `crystal setup` on a generated stand-in of the benchmark's size."""

import io
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from common import measured, print_machine, print_table
from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.stand_in import write_stand_in

SPLITS = {
    "test": {"realwordqa": 765, "mathvision": 3_040, "scienceqa": 2_017, "mmvp": 300, "plotqa": 250},
    "train": {"scienceqa": 10_000, "textvqa": 20_312},
}


@cache
def noise(seed):
    buffer = io.BytesIO()
    Image.fromarray(np.random.default_rng(seed).integers(256, size=(360, 400, 3), dtype=np.uint8)).save(buffer, "JPEG")
    return buffer.getvalue()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        copy = write_stand_in(Path(scratch) / "copy", SPLITS, lambda _, position: noise(position % 500), 2_000)
        seconds, megabytes = measured("crystal", "setup", "--source", copy, "--out", Path(scratch) / "crystal")
        size = sum(path.stat().st_size for path in Path(scratch).glob("crystal/data/*"))
    print_machine()
    print_table(
        ["Rows", "Size", "Time", "Peak memory"],
        [["36,684", f"{size / 1e9:.1f} GB", f"{seconds:.0f} s", f"{megabytes:.0f} MB"]],
    )


if __name__ == "__main__":
    main()
