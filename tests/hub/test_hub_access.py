import json
import sys

import pytest
from support.commands import BIN, run_process, write_jsonl
from support.mock_hub import COMMIT, Repository, mock_hub
from support.servers import free_port
from support.stand_in import write_stand_in

from crystal_bench.datasets.card import read_manifest

UPSTREAM = "waybarrios/CRYSTAL"


@pytest.mark.parametrize(
    ("repositories", "cause"),
    [
        ({UPSTREAM: Repository(gate=401)}, "not logged in"),
        ({UPSTREAM: Repository(gate=403)}, "no access yet"),
        ({}, "not found on the Hub"),
        (None, "could not be reached"),
    ],
)
def test_without_access_setup_says_what_to_do_and_writes_nothing(tmp_path, repositories, cause):
    with mock_hub(repositories) as environment:
        if repositories is None:
            environment["HF_ENDPOINT"] = f"http://127.0.0.1:{free_port()}"
        outcome = run_process(BIN / "crystal", "setup", cwd=tmp_path, **environment)
    assert outcome.code == 2
    assert all(part in outcome.err for part in (cause, "Accept its terms", "hf auth login", "--sample"))
    assert list(tmp_path.iterdir()) == []


def test_scoring_and_building_from_the_hub_and_never_from_the_sample(crystal, tmp_path):
    copy = write_stand_in(tmp_path / "copy", {"test": {"mathvision": 5}, "train": {"scienceqa": 2}})
    files = {f"data/{path.name}": path.read_bytes() for path in copy.glob("data/*")}
    crystal("setup", "--sample")
    write_jsonl("p.jsonl", [{"id": 0, "response": "Limes"}])
    with mock_hub({UPSTREAM: Repository(files)}) as environment:
        environment["HF_HUB_CACHE"] = str(tmp_path / "hub-cache")
        code = "from crystal_bench.datasets.references import *; print(len(load_references(Location())))"
        assert run_process(BIN / "python", "-c", code, **environment).out == "5\n"
        outcome = run_process(BIN / "crystal", "setup", **environment)
    assert outcome.code == 0, outcome.err
    manifest = read_manifest(tmp_path / "crystal")
    assert (manifest.kind, manifest.revision, manifest.rows) == ("benchmark", COMMIT, {"test": 5, "train": 2})
    assert json.loads(crystal("score", "p.jsonl", "--json").out)["accuracy"] == 0.2


def test_push_is_private_replaces_old_shards_and_guards_the_licence(crystal, tmp_path):
    crystal("setup", "--source", write_stand_in(tmp_path / "copy", {"test": {"mmvp": 2}}))
    (tmp_path / "crystal" / "notes.txt").write_text("not for upload")
    repositories = {"me/open": Repository(), "me/old": Repository({"data/stale.parquet": b""}, private=True)}
    with mock_hub(repositories) as environment:
        new, old, existing = (
            run_process(BIN / "crystal", "dataset", "push", "crystal", f"me/{name}", **environment)
            for name in ("new", "old", "open")
        )
    assert (new.code, old.code, existing.code) == (0, 0, 2), new.err
    assert "CC BY-NC-SA 4.0" in new.err
    assert "exists and is public" in existing.err
    assert repositories["me/new"].private
    wanted = {"README.md", *read_manifest(tmp_path / "crystal").shards["test"]}
    assert [set(repository.files) for repository in repositories.values()] == [set(), wanted, wanted]
    assert "cannot be made public" in crystal("dataset", "push", "crystal", "me/new", "--public").err


@pytest.mark.parametrize("is_private_space", [False, True])
def test_a_public_space_refuses_a_private_dataset(is_private_space):
    repositories = {"team/rows": Repository(private=True), "team/app": Repository(private=is_private_space)}
    code = "from crystal_bench.app.catalogue import _refuse_to_expose; _refuse_to_expose('team/rows')"
    with mock_hub(repositories) as environment:
        outcome = run_process(sys.executable, "-c", code, SPACE_ID="team/app", **environment)
    assert (outcome.code == 0, "every visitor" in outcome.err) == (is_private_space, not is_private_space)
