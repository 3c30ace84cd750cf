"""Resolve this package beside each trainer, for Linux and Python 3.11. Nothing is installed. It needs uv."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from common import print_table

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
# EasyR1 is not on PyPI. This is its requirements.txt, without flash-attn, whose metadata needs a CUDA build.
EASYR1 = [
    *("accelerate", "codetiming", "datasets", "liger-kernel", "mathruler", "numpy", "omegaconf", "pandas", "peft"),
    *("pillow", "pyarrow>=15.0.0", "pylatexenc", "qwen-vl-utils", "ray[default]", "tensordict", "torchdata"),
    *("transformers>=4.54.0,<5.0.0", "vllm>=0.8.0", "wandb"),
]
TRAINERS = {
    "verl 0.9.1": ["verl==0.9.1"],
    "verl 0.9.1 with its vLLM": ["verl[vllm]==0.9.1"],
    "ms-swift 4.6.0": ["ms-swift==4.6.0"],
    "vLLM 0.35": ["vllm==0.35.*"],
    # Its config does not load under omegaconf 2.4.
    "EasyR1": [*EASYR1, "omegaconf<2.4"],
}
SHOWN = ("transformers", "sentence-transformers", "datasets", "huggingface-hub", "numpy", "torch", "vllm")


def resolve(uv: str, requirements: list[str]) -> dict[str, str] | None:
    target = ("--python-version", "3.11", "--python-platform", "x86_64-manylinux_2_39")
    done = subprocess.run(
        [uv, "pip", "compile", "--quiet", *target, PYPROJECT, "-"],
        input="\n".join(requirements),
        stdout=subprocess.PIPE,
        text=True,
    )
    return None if done.returncode else dict(re.findall(r"^([\w.-]+)==(\S+)", done.stdout, re.MULTILINE))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    if not uv:
        sys.exit("This needs uv. Run: pip install uv")
    picked = {name: resolve(uv, requirements) for name, requirements in TRAINERS.items()}
    rows = [[name, *(versions.get(one, "") for one in SHOWN)] for name, versions in picked.items() if versions]
    print_table(["Beside", *SHOWN], rows)
    if failed := [name for name, versions in picked.items() if not versions]:
        sys.exit(f"No resolution beside: {', '.join(failed)}")


if __name__ == "__main__":
    main()
