"""The app's /score route: a warm single score, then 20 clients at once, each checked against the library."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from subprocess import DEVNULL

from common import print_machine, print_table
from gradio_client import Client

from crystal_bench import Scorer
from crystal_bench.datasets.sample import STYLES, sample_question, scripted_response

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.browser import running

CLIENTS = 20


def case(position):
    question = sample_question(position, seed=7)
    return (
        scripted_response(question, STYLES[position % 4]),
        "\n".join(step for step, _ in question.steps),
        question.answer,
    )


def ask(client, position):
    start = time.perf_counter()
    result = client.predict(*case(position), api_name="/score")
    return time.perf_counter() - start, result


def main():
    os.environ["CRYSTAL_CACHE_MB"] = "0"
    with running(Path(sys.executable).with_name("crystal"), "app", stdout=DEVNULL) as address:
        clients = [Client(address, verbose=False) for _ in range(CLIENTS)]
        ask(clients[0], 2 * CLIENTS)
        alone = [ask(clients[0], position) for position in range(CLIENTS)]
        with ThreadPoolExecutor(CLIENTS) as pool:
            together = list(pool.map(ask, clients, range(CLIENTS, 2 * CLIENTS)))
    cases = list(map(case, range(2 * CLIENTS)))
    expected = Scorer(verify=True).score(
        [one[0] for one in cases], [{"reference_steps": one[1], "answer": one[2]} for one in cases]
    )
    table = []
    for name, results, samples in (
        ("one client", alone, expected.samples),
        (f"{CLIENTS} at once", together, expected.samples[CLIENTS:]),
    ):
        right = sum(
            (result["match_f1"], result["verified_f1"], tuple(result["alignment"]["predicted"]))
            == (s.match_f1, s.verified_f1, s.alignment.predicted)
            for (_, result), s in zip(results, samples, strict=False)
        )
        seconds = [one for one, _ in results]
        table.append([name, f"{right} of {len(results)}", f"{median(seconds):.2f} s", f"{max(seconds):.2f} s"])
    print_machine()
    print_table(["Clients", "Own right result", "Median", "Slowest"], table)


if __name__ == "__main__":
    main()
