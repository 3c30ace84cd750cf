"""`crystal run` and the step judge against a real llama.cpp server. It needs `llama-server` and a GGUF model."""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from common import print_table

from crystal_bench.datasets.sample import sample_question, sample_rows, scripted_response

ROWS = 4


def crystal(work, *arguments):
    command = [Path(sys.executable).with_name("crystal"), *map(str, arguments)]
    return subprocess.run(command, cwd=work, capture_output=True, text=True)


def wait_for(server, address):
    while server.poll() is None:
        with suppress(OSError):
            return urlopen(f"{address}/health").close()
        time.sleep(1)
    sys.exit("llama-server ended before it answered.")


def trials(work, url):
    (work / "r.jsonl").write_text("".join(json.dumps(row) + "\n" for row in sample_rows(ROWS)))
    responses = [{"id": n, "response": scripted_response(sample_question(n), "thorough")} for n in range(ROWS)]
    (work / "p.jsonl").write_text("".join(json.dumps(row) + "\n" for row in responses))
    crystal(work, "setup", "--sample", "--rows", ROWS)
    ask = ("run", "--model", "m", "--base-url", url, "--references", "crystal", "--max-tokens", 100, "--json")
    text_only = crystal(work, *ask, "--no-images", "--out", "text")
    yield "run, without pictures", text_only.returncode, json.loads(text_only.stdout)["statuses"]
    pictured = crystal(work, *ask, "--out", "pictures")
    yield "run, with pictures", pictured.returncode, pictured.stderr.strip()[-300:] or "answered"
    judge = ("--step-judge", "m", "--judge-url", url, "--judge-replies", "replies.jsonl", "--judge-concurrency", 1)
    # A small model may loop inside a reason.
    judge += ("--judge-option", "max_tokens=700")
    judged = crystal(work, "score", "p.jsonl", "--references", "r.jsonl", *judge, "--json")
    yield "step judge", judged.returncode, json.loads(judged.stdout)["step_judge"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a GGUF file")
    parser.add_argument("--server", default="llama-server")
    arguments = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [arguments.server, "-m", arguments.model, "--host", "127.0.0.1", "--port", str(port), "-c", "4096"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory() as work, subprocess.Popen([*command, "-t", "1", "-np", "1"], **quiet) as server:
        try:
            wait_for(server, f"http://127.0.0.1:{port}")
            print_table(["Trial", "Exit code", "Result"], list(trials(Path(work), f"http://127.0.0.1:{port}/v1")))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
