"""What each shortcut that rests on a library's internals gains on a CPU, by switching it off."""

import time
from contextlib import nullcontext
from functools import cache, partial
from random import Random
from unittest.mock import patch

from common import print_machine, print_table, read_jsonl
from outside_models import sample
from verified import TUNING

from crystal_bench import Scorer
from crystal_bench.encoding import classifier, transformer
from crystal_bench.encoding.embedder import PAPER_ENCODER
from crystal_bench.encoding.model_id import identify
from crystal_bench.encoding.reader import DEFAULT_READER, Inference, Reader


def chains(count):
    random = Random(0)
    return [sample(position, random)[1]["reference_steps"] for position in range(count)]


def encoding(rows, rows_in_a_call):
    encoder, found = transformer.TransformerEncoder(identify(PAPER_ENCODER), "cpu"), chains(rows)
    calls = [found[start : start + rows_in_a_call] for start in range(0, rows, rows_in_a_call)]
    return lambda: [encoder.encode_noting_cuts([step for chain in call for step in chain]) for call in calls]


@cache
def asked_of_the_reader():
    """The checker's own calls on four visual chains. The mix of long and short pairs decides what a shortcut gains."""
    rows, calls, read = read_jsonl(TUNING[0])[::60], [], Reader.read

    def recording(reader, pairs):
        calls.append(list(pairs))
        return read(reader, calls[-1])

    with patch.object(Reader, "read", recording):
        Scorer(verify=True).score([row["response"] for row in rows], rows)
    return list(filter(None, calls))


def reading():
    reader = classifier.PairClassifier(identify(DEFAULT_READER), Inference._fields)
    reader.move_to(transformer.pick_device("cpu"))
    return lambda: list(map(reader.probabilities, asked_of_the_reader()))


def switched_off(module, name):
    return patch.object(module, name, return_value=None)


def row(name, job, prepare, switch):
    jobs = []
    for setting in (nullcontext(), switch):
        with setting:
            jobs.append(prepare())
    rounds = [[seconds(one) for one in jobs] for _ in range(3)]
    with_it, without = map(min, zip(*rounds, strict=True))
    return [name, job, f"{without:.2f} s", f"{with_it:.2f} s", f"{1 - with_it / without:.0%}"]


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main():
    asked_of_the_reader()
    in_bulk, in_groups = partial(encoding, 40, 40), partial(encoding, 40, 4)
    table = [
        row("oneDNN", "the reader", reading, switched_off(classifier, "pack_linear_layers")),
        row("oneDNN", "the encoder", in_bulk, switched_off(transformer, "pack_linear_layers")),
        row("DeBERTa's unused distances", "the reader", reading, switched_off(classifier, "agrees")),
        row("no padding", "the encoder, four chains a call", in_groups, switched_off(transformer, "can_skip_padding")),
    ]
    print_machine()
    print_table(["Shortcut", "Job", "Without", "With", "Time saved"], table)


if __name__ == "__main__":
    main()
