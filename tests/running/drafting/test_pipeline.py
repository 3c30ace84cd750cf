import json

import datasets
import pytest
from support.commands import read_jsonl, write_jsonl
from support.drafting import QUESTIONS, scripted_drafting
from support.mock_api import mock_api
from support.runs import STEPS, number, rows

from crystal_bench.prompt import format_reply
from crystal_bench.running.drafting.workspace import Workspace


@pytest.fixture
def pipeline(crystal, tmp_path):
    with scripted_drafting(crystal, tmp_path) as state:
        yield state


def test_from_questions_to_a_dataset(pipeline, crystal, tmp_path):
    pipeline.outage = True
    assert pipeline.draft().code == 1
    pipeline.outage = False
    assert "validated by a model 2, failed validation 1" in pipeline.draft().out
    assert (len(pipeline.generators.requests), len(pipeline.validator.requests)) == (3 * 4 + 1, 4)
    assert sum("<i>Step 2</i> is unclear" in request.text for request in pipeline.generators.requests) == 3
    assert len(read_jsonl("drafts/replies.jsonl")) == 17
    assert [row["reference_steps"] for row in read_jsonl("drafts/references.jsonl")] == [
        [step for step, _ in QUESTIONS[number].steps] for number in (0, 2)
    ]

    workspace = Workspace(tmp_path / "drafts")
    workspace.decide("c0", 1, True, ["Edited."], "")
    workspace.decide("c1", 2, False, [], "Name both years.")
    pipeline.strict = False
    assert "approved by a person 1, validated by a model 2" in pipeline.draft().out
    assert "Name both years." in pipeline.generators.requests[-1].text
    assert crystal("dataset", "build", "drafts/references.jsonl", "--out", "built").code == 0
    built = datasets.load_dataset("built")["test"]
    assert (list(built["review"]), built[0]["reference_steps"], built[0]["image"].mode) == (
        ["person", "model", "model"],
        ["Edited."],
        "RGB",
    )
    card = (tmp_path / "built" / "README.md").read_text()
    assert "| Approved by a person | 1 |\n| Validated only by a model | 2 |" in card


def test_other_models_are_refused_in_a_used_folder(pipeline, tmp_path):
    pipeline.draft()
    config = tmp_path / "draft.yaml"
    config.write_text(config.read_text().replace("checker", "another"))
    assert "made with other settings: validator" in pipeline.draft().err


def test_questions_may_be_added_but_not_changed(pipeline):
    asked = read_jsonl("questions.jsonl")
    write_jsonl("questions.jsonl", asked[:1])
    pipeline.draft()
    write_jsonl("questions.jsonl", asked[::2])
    assert "validated by a model 2" in pipeline.draft().out
    assert len(pipeline.generators.requests) == 6
    write_jsonl("questions.jsonl", [asked[0] | {"answer": "1"}, asked[2]])
    assert "'c0' were changed or removed" in pipeline.draft().err


def test_the_users_own_file_is_not_overwritten(pipeline, tmp_path):
    (tmp_path / "drafts").mkdir()
    theirs = write_jsonl(tmp_path / "drafts" / "references.jsonl", [{"mine": True}])
    assert pipeline.draft().code == 2
    assert read_jsonl(theirs) == [{"mine": True}]


def test_context_pages_and_other_columns_pass_through_drafting(pipeline, crystal):
    row = {"question": "Q?", "context": QUESTIONS[0].text, "answer": "17", "images": ["0.png", "1.png"], "team": "x"}
    row |= {"facts": ["The bars are blue."], "table": [["Day", "Sold"], ["Monday", "17"]]}
    write_jsonl("questions.jsonl", [row | {"other_references": [["By eye."]]}])
    assert pipeline.draft().code == 0
    for request in (*pipeline.generators.requests, *pipeline.validator.requests):
        assert [part["type"] for part in request.body["messages"][0]["content"]] == ["image_url", "image_url", "text"]
    assert crystal("dataset", "build", "drafts/references.jsonl", "--out", "data").code == 0
    built = datasets.load_dataset("data")["test"][0]
    assert (len(built["images"]), built["context"], built["team"]) == (2, row["context"], "x")
    assert built["other_references"] == [["By eye."]]
    assert (built["facts"], built["table"]) == (row["facts"], row["table"])


def test_a_mistyped_model_may_be_corrected_and_the_other_replies_are_kept(pipeline, tmp_path):
    config = tmp_path / "draft.yaml"
    right = config.read_text()
    config.write_text(right.replace('"model": "2"', '"model": "typo"'))
    assert "does not serve the model 'typo'" in pipeline.draft().err
    paid = [record for record in read_jsonl("drafts/replies.jsonl") if "reply" in record]
    config.write_text(right)
    assert paid
    assert pipeline.draft().code == 0
    assert sum(request.body["model"] != "typo" for request in pipeline.generators.requests) == 3 * 4


def test_drafting_stops_in_an_outage_and_passes_a_stretch_of_bad_rows(crystal, tmp_path):
    write_jsonl("questions.jsonl", rows(200))
    is_down = True

    def respond(request):
        return (503, {}) if is_down else (400, {}) if number(request) < 120 else format_reply(STEPS, "yes")

    with mock_api(respond) as api:
        *generators, validator = [{"model": name, "base_url": api.url, "retries": 0} for name in "abc"]
        config = {"questions": "questions.jsonl", "out": "drafts", "generators": generators, "validator": validator}
        (tmp_path / "draft.yaml").write_text(json.dumps(config))
        assert "calls failed for 200 question(s)" in crystal("references", "draft", "draft.yaml").err
        assert len(api.requests) < 60
        is_down = False
        assert "validated by a model 80" in crystal("references", "draft", "draft.yaml").out
