import datasets
import pytest
import yaml
from huggingface_hub import ModelCard, parse_eval_result_entries
from support.commands import BIN, run_process, write_jsonl
from support.mock_api import mock_api
from support.mock_hub import COMMIT, Repository, mock_hub
from support.runs import REPLY, arguments, number, rows

PUBLISH = ("publish", "out", "--to", "me/model")


@pytest.fixture
def ask(crystal):
    write_jsonl("r.jsonl", rows(3))

    def run(*more, respond=lambda _: REPLY):
        with mock_api(respond) as api:
            crystal(*arguments(api, "--retries", 0, *more))

    return run


CARD = """---
license: mit
model-index:
- name: My model
  results:
  - task: {type: text-generation}
    dataset: {name: Other, type: us/other}
    metrics: [{type: loss, value: 2}]
---
My own words.
"""


def test_each_score_is_proposed_where_the_hub_shows_it(crystal, tmp_path):
    datasets.Dataset.from_list(rows(3)).to_parquet("test.parquet")
    write_jsonl("p.jsonl", [{"id": f"q{n}", "response": REPLY} for n in range(3)])
    files = {"data/test-00000-of-00001.parquet": (tmp_path / "test.parquet").read_bytes()}
    files["eval.yaml"] = b"tasks: [{id: exact_accuracy}]"
    repositories = {"us/Bars": Repository(files), "me/model": Repository({"README.md": CARD.encode()})}
    command = (BIN / "crystal", "publish", "p.jsonl", "--references", "us/Bars", "--to", "me/model")
    with mock_hub(repositories) as environment:
        outcome = run_process(*command, **environment)
    assert outcome.code == 0, outcome.err
    model = repositories["me/model"]
    assert model.files == {"README.md": CARD.encode()}
    (entry,) = parse_eval_result_entries(yaml.safe_load(model.proposed[".eval_results/bars.yaml"]))
    assert (entry.dataset_id, entry.dataset_revision, entry.task_id, entry.value) == (
        "us/Bars",
        COMMIT,
        "exact_accuracy",
        1,
    )
    card = ModelCard(model.proposed["README.md"].decode())
    results = {one.metric_type: one for one in card.data.eval_results}
    assert list(results) == ["loss", "match_f1", "precision", "recall", "ordered_f1"]
    assert (card.data.license, card.data.model_name, card.text.strip()) == ("mit", "My model", "My own words.")
    assert (results["match_f1"].dataset_revision, results["match_f1"].metric_value) == (COMMIT, 1)
    assert "|tau:0.35|" in entry.notes == results["match_f1"].metric_args["notes"]


def test_a_dataset_that_is_no_registered_benchmark_goes_to_the_model_index(crystal, ask):
    ask()
    assert "--dataset" in crystal(*PUBLISH, "--dry-run").err
    with mock_hub({"us/plain": Repository()}) as environment:
        outcome = run_process(BIN / "crystal", *PUBLISH, "--dataset", "us/plain@v1", "--dry-run", **environment)
    (result,) = yaml.safe_load(outcome.out)["model-index"][0]["results"]
    assert result["dataset"] == {"name": "plain", "type": "us/plain", "revision": "v1"}
    assert (result["metrics"][0]["type"], "Warning" in outcome.err) == ("exact_accuracy", False)


@pytest.mark.parametrize("fault", ["partial", "failed", "sample"])
def test_what_is_no_whole_result_is_refused(crystal, ask, fault):
    if fault == "sample":
        write_jsonl("r.jsonl", [row | {"source": "crystal-sample-bars"} for row in rows(3)])
    ask(
        *["--limit", 2] * (fault == "partial"),
        respond=lambda request: (400, {}) if fault == "failed" and number(request) else REPLY,
    )
    outcome = crystal(*PUBLISH, "--dataset", "us/bars@v1", "--dry-run")
    assert (outcome.code, outcome.out, fault in outcome.err) == (2, "", True)
