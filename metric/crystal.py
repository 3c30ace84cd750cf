"""CRYSTAL's step-level reasoning metric, for `evaluate.load`."""

import crystal_bench  # From: /path/to/a/clone/of/crystal-bench
import crystal_bench.hub.metric


class Crystal(crystal_bench.hub.metric.Crystal):
    pass
