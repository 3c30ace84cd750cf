"""A program written against a release keeps working."""

import json

import pytest
from released.interface import describe
from support.commands import ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/released/*.json")), ids=lambda path: path.stem)
def test_every_released_name_argument_field_and_flag_exists(path):
    released, now = json.loads(path.read_text()), describe()
    for owner, names in released["names"].items():
        assert set(names) <= set(now["names"][owner]), owner
    for call, parameters in released["calls"].items():
        assert set(parameters) <= set(now["calls"][call]), call
        positional = [parameter for parameter in parameters if " POSITIONAL" in parameter]
        assert now["calls"][call][: len(positional)] == positional, call
        added = set(now["calls"][call]) - set(parameters)
        assert not [parameter for parameter in added if parameter.endswith(" required")], call
