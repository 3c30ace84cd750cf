"""Run SmolVLM-500M on 36 built-in questions, and probe it. That takes about 45 minutes of one core, and resumes."""

import argparse
import subprocess
import sys
from pathlib import Path

MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
# Under the default prompt, this model hardly ever writes steps.
PROMPT = (
    "Question: {question}\nDescribe the image in detail, with every value that it shows. Then explain step by step how "
    'to answer the question, and end with "Answer:" and the answer.'
)
SETTINGS = ("--limit", "36", "--max-tokens", "256", "--option", "processor.do_image_splitting=false")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the questions and the replies")
    work = parser.parse_args().work
    work.mkdir(parents=True, exist_ok=True)
    (work / "steps.txt").write_text(PROMPT)
    run = ("run", "--model", MODEL, "--references", "crystal", "--out", "runs/steps", "--prompt", "steps.txt")
    for command in (("setup", "--sample"), (*run, *SETTINGS), ("probe", "runs/steps")):
        subprocess.run([Path(sys.executable).with_name("crystal"), *command], cwd=work, check=True)


if __name__ == "__main__":
    main()
