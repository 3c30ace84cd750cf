"""The script through which `evaluate.load` reaches the metric. `metric/crystal.py` holds the same text."""

# evaluate finds a script's imports line by line, and shows the comment when one is not installed.
METRIC_SCRIPT = '''\
"""CRYSTAL's step-level reasoning metric, for `evaluate.load`."""

import crystal_bench  # From: /path/to/a/clone/of/crystal-bench
import crystal_bench.hub.metric


class Crystal(crystal_bench.hub.metric.Crystal):
    pass
'''
