import importlib

import datasets
import yaml
from inspect_ai.log import read_eval_log
from support.commands import BIN, ROOT, run_process
from support.mock_api import mock_api

from crystal_bench.datasets.sample import sample_question, sample_rows, scripted_response
from crystal_bench.prompt import build_prompt

ROWS = list(sample_rows(3))
REPLIES = {
    build_prompt(row["question"], row["choices"]): scripted_response(sample_question(n), "cherry-picking")
    for n, row in enumerate(ROWS)
}


def test_inspect_finds_and_runs_the_task(crystal, scorer, tmp_path):
    crystal("setup", "--sample", "--rows", 3)
    with mock_api(lambda request: REPLIES[request.text]) as api:
        command = (
            "eval",
            "crystal_bench/crystal",
            "-T",
            "references=crystal",
            "--model",
            "openai-api/mock/m",
            "--display",
            "none",
        )
        outcome = run_process(
            BIN / "inspect", *command, MOCK_BASE_URL=api.url, MOCK_API_KEY="none", XDG_DATA_HOME=str(tmp_path)
        )
    assert outcome.code == 0, outcome.err
    log = read_eval_log(next(tmp_path.glob("logs/*")))
    assert log.status == "success", log.error
    means = {score.name: round(score.metrics["mean"].value, 9) for score in log.results.scores}
    expected = scorer.score(REPLIES.values(), ROWS).summary
    assert means == {name: round(expected[name], 9) for name in means}
    assert means.keys() >= {"accuracy", "match_f1"}
    assert api.requests[0].body["messages"][0]["content"][0]["type"] == "image_url"


def test_the_lmms_eval_tasks_functions(crystal, scorer):
    class Loader(yaml.SafeLoader):
        pass

    def function(_, node):
        module, _, name = node.value.rpartition(".")
        return getattr(importlib.import_module(module), name)

    Loader.add_constructor("!function", function)
    task = yaml.load((ROOT / "integrations" / "lmms_eval" / "crystal.yaml").read_text(), Loader)
    crystal("setup", "--sample", "--rows", 3)
    doc = datasets.load_dataset(task["dataset_path"])[task["test_split"]][0]
    reply = REPLIES[task["doc_to_text"](doc)]
    expected = scorer.score([reply], ROWS[:1]).summary
    assert task["process_results"](doc, [reply]) == {
        metric["metric"]: expected[metric["metric"]] for metric in task["metric_list"]
    }
    assert task["doc_to_visual"](doc)[0].mode == "RGB"
