import datasets
import pytest
import yaml
from huggingface_hub import parse_eval_result_entries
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


def test_scores_are_proposed_with_their_signature_and_the_datasets_revision(crystal, tmp_path):
    datasets.Dataset.from_list(rows(3)).to_parquet("test.parquet")
    write_jsonl("p.jsonl", [{"id": f"q{n}", "response": REPLY} for n in range(3)])
    files = {"data/test-00000-of-00001.parquet": (tmp_path / "test.parquet").read_bytes()}
    repositories = {"us/Bars": Repository(files), "me/model": Repository()}
    with mock_hub(repositories) as environment:
        outcome = run_process(
            BIN / "crystal", "publish", "p.jsonl", "--references", "us/Bars", "--to", "me/model", **environment
        )
    assert outcome.code == 0, outcome.err
    model = repositories["me/model"]
    entries = parse_eval_result_entries(yaml.safe_load(model.proposed[".eval_results/bars.yaml"]))
    assert not model.files
    assert {(one.dataset_id, one.dataset_revision, one.value) for one in entries} == {("us/Bars", COMMIT, 1)}
    assert (entries[0].task_id, "|tau:0.35|" in entries[0].notes) == ("exact_accuracy", True)


def test_local_references_need_a_name_and_a_dry_run_prints_the_file(crystal, ask):
    ask()
    assert "--dataset" in crystal(*PUBLISH, "--dry-run").err
    printed = yaml.safe_load(crystal(*PUBLISH, "--dataset", "us/bars@v1", "--dry-run").out)
    assert printed[0]["dataset"] == {"id": "us/bars", "task_id": "exact_accuracy", "revision": "v1"}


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
