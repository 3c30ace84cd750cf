"""`crystal run` against a loopback mock that answers in 200 ms, with 32 requests under way."""

import sys
import tempfile
import time
from pathlib import Path

from common import measured, print_machine, print_table

from crystal_bench import Scorer
from crystal_bench.datasets.benchmark import sample_dataset_rows
from crystal_bench.datasets.schema import Layout
from crystal_bench.datasets.writer import Origin, write_dataset

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.mock_api import mock_api

LATENCY, CONCURRENCY = 0.2, 32
REPLY = "It is red.\nAnswer: 7"
SIZES = (1_593, 6_372)


def main():
    table, pictured = [], list(sample_dataset_rows(240, seed=0))
    # With every vector cached, the encoder's memory does not hide the run's.
    Scorer().score([REPLY] * len(pictured), pictured)
    for count in SIZES:
        arrivals = []

        def respond(_, arrivals=arrivals):
            arrivals.append(time.perf_counter())
            time.sleep(LATENCY)
            return REPLY

        with tempfile.TemporaryDirectory() as scratch, mock_api(respond, keep_requests=False) as api:
            rows = (pictured[row % len(pictured)] | {"id": str(row)} for row in range(count))
            write_dataset({"test": rows}, Path(scratch) / "data", Origin("sample", "the built-in sample"), Layout())
            command = (
                "crystal",
                "run",
                "--model",
                "m",
                "--base-url",
                api.url,
                "--references",
                f"{scratch}/data",
                "--concurrency",
                CONCURRENCY,
            )
            _, megabytes = measured(*command, "--out", f"{scratch}/run")
        assert len(arrivals) == count
        rate = count / (arrivals[-1] + LATENCY - arrivals[0])
        table.append([f"{count:,}", f"{rate:.0f}", f"{rate * LATENCY / CONCURRENCY:.0%}", f"{megabytes:,.0f} MB"])
    print_machine()
    print_table(["Rows with images", "Requests a second", "Share of the ideal rate", "Peak memory"], table)


if __name__ == "__main__":
    main()
