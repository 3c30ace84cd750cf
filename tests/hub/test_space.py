import json
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pandas
import yaml
from packaging.requirements import Requirement
from support.commands import BIN, ROOT, run_process, run_python
from support.mock_hub import mock_hub

# What ZeroGPU does to the decorated function: a forked worker, with pickled arguments and results.
AS_ON_ZEROGPU = """
import importlib.util, json, multiprocessing, pathlib
import crystal_bench.scoring.encoding.reader as reader
reader.DEFAULT_READER = "cross-encoder/nli-deberta-v3-xsmall"
import app, crystal_bench
from crystal_bench.app.catalogue import open_catalogue
from crystal_bench.app.remote import LentGpuScorer
from crystal_bench.app.uploads import score_uploads
from crystal_bench.datasets.location import Location

assert pathlib.Path(crystal_bench.__file__).parents[1] == pathlib.Path.cwd()
assert not importlib.util.find_spec("trl")

def in_a_fork(*arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(app.score_on_gpu, arguments).get(120)

pair = [["A bus is red.", "word " * 600]], [["The bus is red.", "It snows."]]
summaries = [scorer.score(*pair).summary for scorer in (LentGpuScorer(in_a_fork, True), app.Scorer(verify=True))]
catalogue = open_catalogue(Location())
assert "<img" in catalogue.view(0) and catalogue.pictures(0)[0]
files = [pathlib.Path("../p.csv")], pathlib.Path("../r.xlsx")
page = score_uploads(*files, catalogue, {True: app.Scorer(verify=True)}, True, print).page
print(json.dumps([*summaries, "<svg" in page and "1.000" in page]))
"""


def environment_with_only(requirements, folder):
    """Return the Python of an environment that links to these packages and to what they need, and to no other."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    waiting, seen = list(map(Requirement, requirements)), set()
    while waiting:
        if str(needed := waiting.pop()) in seen:
            continue
        seen.add(str(needed))
        package = distribution(needed.name)
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(package.locate_file(name))
        for other in map(Requirement, package.requires or ()):
            if not other.marker or any(other.marker.evaluate({"extra": one}) for one in ("", *needed.extras)):
                waiting.append(other)
    return folder / "bin" / "python"


def test_the_bundle_runs_every_tab_on_its_requirements_alone_with_the_gpu_function_in_a_fork(crystal, tmp_path):
    assert crystal("space", "bundle", "bundle", "--template", ROOT / "space").code == 0
    listed = [line for line in Path("bundle/requirements.txt").read_text().splitlines() if not line.startswith("#")]
    python = environment_with_only([*listed, "gradio", "spaces"], tmp_path / "environment")
    Path("p.csv").write_text("id,response\na,The side is 2 m. Answer: $\\sqrt{4}$\nb,It is 1500 m. Answer: 1.5 km\n")
    rows = {
        "id": ["a", "b"],
        "answer": ["\\frac{4}{2}", "1500 m"],
        "reference_steps": ["The side is 2 m.", "It is far."],
    }
    pandas.DataFrame(rows).to_excel("r.xlsx", index=False)
    outcome = run_process(python, "-c", AS_ON_ZEROGPU, cwd=tmp_path / "bundle", OMP_NUM_THREADS="2", PYTHONPATH="")
    assert outcome.code == 0, outcome.err[-3000:]
    forked, direct, has_the_report = json.loads(outcome.out.splitlines()[-1])
    assert forked == direct
    assert (forked["match_f1"], forked["cut_steps"], has_the_report) == (0.5, 1, True)


def test_push_asks_for_zerogpu_and_the_space_serves_the_metric(crystal):
    crystal("space", "bundle", "bundle", "--template", ROOT / "space")
    repositories = {}
    with mock_hub(repositories) as environment:
        outcome = run_process(BIN / "crystal", "space", "push", "bundle", "me/steps", **environment)
        assert outcome.code == 0, outcome.err
        assert run_python('import evaluate; print(evaluate.load("me/steps").name)', **environment).out == "crystal\n"
    space = repositories["me/steps"]
    assert (space.hardware, space.private) == ("zero-a10g", True)
    assert {"app.py", "crystal.py", "crystal_bench/reporting/templates/views.html"} <= set(space.files)


def test_the_card_and_requirements_name_the_tested_versions():
    tested = set((ROOT / "constraints.txt").read_text().splitlines())
    card = yaml.safe_load((ROOT / "space" / "README.md").read_text().split("---")[1])
    pinned = {line for line in (ROOT / "space" / "requirements.txt").read_text().splitlines() if "==" in line}
    assert (pinned | {f"gradio=={card['sdk_version']}"}) - tested == {"torch==2.11.0"}
