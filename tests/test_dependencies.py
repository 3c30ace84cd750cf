import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def canonical(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    extras = [one for name, some in PROJECT["optional-dependencies"].items() if name != "dev" for one in some]
    declared, providers = set(map(canonical, [*PROJECT["dependencies"], *extras])), packages_distributions()
    outside = set(imported()) - sys.stdlib_module_names - {"crystal_bench"}
    assert {module for module in outside if declared.isdisjoint(map(canonical, providers[module]))} == set()


def test_the_lowest_constraints_pin_every_floor():
    pins = (ROOT / "constraints-lowest.txt").read_text(encoding="utf-8").splitlines()
    floors = {one.partition(",")[0].replace(">=", "==") for one in PROJECT["dependencies"] if canonical(one) != "torch"}
    assert floors - set(pins) == set()
