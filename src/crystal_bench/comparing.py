"""Compare runs from Python."""

import os
from collections.abc import Mapping
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.records import Report
from crystal_bench.reporting.comparison import ranked_with_tests
from crystal_bench.reporting.frames import tests_table
from crystal_bench.running.runs import Run, check_comparable
from crystal_bench.running.stored import load_results


def compare(runs: Mapping[str, Report | str | os.PathLike[str]]) -> Any:
    """Test each two runs against each other on the same questions, and return a pandas DataFrame.

    `runs` gives each name a `Report`, or a folder of stored results. A row has a metric, the runs `a` and `b`, their
    means, the difference with its 95% interval, and the p-value before and after Holm's correction.
    """
    if not isinstance(runs, Mapping) or len(runs) < 2:
        raise InputError('Give at least two runs by name, as in compare({"before": report, "after": other}).')
    reports = {name: run if isinstance(run, Report) else load_results(run) for name, run in runs.items()}
    signature = next(iter(reports.values())).summary["signature"]
    check_comparable({name: Run.of(report) for name, report in reports.items()}, signature)
    return tests_table(ranked_with_tests(reports))
