"""Describe what users can build on. At a release, run this file and save its output beside it as NUMBER.json."""

import dataclasses
import inspect
import json

from typer.main import get_command

import crystal_bench
import crystal_bench.training
from crystal_bench.cli import app
from crystal_bench.io.results import sample_row

_ROW = {"id": 1, "question": "How tall?", "answer": "7", "reference_steps": ["The bar is at 7."], "source": "bars"}


def describe():
    report = crystal_bench.Scorer(verify=True).score(["The bar is at 7. Answer: 7"], [_ROW])
    return {"calls": dict(_calls()), "names": dict(_results(report)) | dict(_flags(get_command(app), "crystal"))}


def _calls():
    for module in (crystal_bench, crystal_bench.training):
        for name in module.__all__:
            exported = getattr(module, name)
            yield f"{module.__name__}.{name}", _parameters(exported)
            for method, function in inspect.getmembers(exported, inspect.isfunction):
                if method == "__call__" or not method.startswith("_"):
                    yield f"{module.__name__}.{name}.{method}", _parameters(function)


def _parameters(function):
    """Each as its name, how it is passed, and its default if that is plain data."""

    def default(value):
        if value is inspect.Parameter.empty:
            return "required"
        return repr(value) if isinstance(value, str | float | int | tuple | None) else "optional"

    return [f"{p.name} {p.kind.name} {default(p.default)}" for p in inspect.signature(function).parameters.values()]


def _results(report):
    sample = report.samples[0]
    alignment = sample.alignment
    records = {
        "parse()": crystal_bench.parse("7"),
        "grade()": crystal_bench.grade("7", "7"),
        "report": report,
        "sample": sample,
        "sample.reference": sample.reference,
        "alignment": alignment,
        "match": alignment.matches[0],
        "check": alignment.predicted_checks[0],
    }
    for name, record in records.items():
        yield f"{name} fields", [field.name for field in dataclasses.fields(record)]
        yield f"{name} attributes", [attribute for attribute in dir(record) if not attribute.startswith("_")]
    yield "summary", list(report.summary)
    yield "summary.intervals", list(report.summary["intervals"])
    yield "summary.by_source", list(report.summary["by_source"]["bars"])
    yield "stored sample", list(sample_row(sample))
    yield "stored alignment", list(sample_row(sample)["alignment"])


def _flags(command, name):
    yield name, [flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")]
    for word, inner in getattr(command, "commands", {}).items():
        yield from _flags(inner, f"{name} {word}")


if __name__ == "__main__":
    print(json.dumps(describe(), indent=1))
