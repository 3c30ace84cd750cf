"""Run commands, and read and write the files they use."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
SMALL_READER = "cross-encoder/nli-deberta-v3-xsmall"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def run_process(*command, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=600
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def run_python(code, cwd=None, **environment):
    outcome = run_process(sys.executable, "-c", code, cwd=cwd, **environment)
    assert outcome.code == 0, outcome.err[-3000:]
    return outcome


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line]


def cases(name):
    return read_jsonl(ROOT / "tests" / "cases" / f"{name}.jsonl")
