import json

import yaml
from support.commands import BIN, ROOT, run_process, run_python
from support.mock_hub import mock_hub

# What ZeroGPU does to the decorated function: a forked worker, with pickled arguments and results.
AS_ON_ZEROGPU = """
import json, multiprocessing, pathlib
import crystal_bench.scoring.encoding.reader as reader
reader.DEFAULT_READER = "cross-encoder/nli-deberta-v3-xsmall"
import app, crystal_bench

assert pathlib.Path(crystal_bench.__file__).parents[1] == pathlib.Path.cwd()
pair = [["A bus is red.", "word " * 600]], [["The bus is red.", "It snows."]]
with multiprocessing.get_context("fork").Pool(1) as pool:
    forked = pool.apply_async(app.score_on_gpu, (*pair, True)).get(120).summary
print(json.dumps([forked, crystal_bench.Scorer(verify=True).score(*pair).summary]))
"""


def test_the_bundle_runs_its_own_copy_with_the_gpu_function_in_a_fork(crystal, tmp_path):
    assert crystal("space", "bundle", "bundle", "--template", ROOT / "space").code == 0
    forked, direct = json.loads(
        run_python(AS_ON_ZEROGPU, cwd=tmp_path / "bundle", OMP_NUM_THREADS="2").out.splitlines()[-1]
    )
    assert forked == direct
    assert (forked["match_f1"], forked["cut_steps"]) == (0.5, 1)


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
