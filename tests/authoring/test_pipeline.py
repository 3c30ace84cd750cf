import json
from types import SimpleNamespace

import datasets
import pytest
from playwright.sync_api import expect
from support.browser import chromium_page, running
from support.commands import BIN, read_jsonl, write_jsonl
from support.mock_api import mock_api

from crystal_bench.authoring.workspace import Workspace
from crystal_bench.data.sample import sample_question
from crystal_bench.prompt import format_reply

QUESTIONS = [sample_question(position) for position in (3, 4, 5)]


@pytest.fixture
def pipeline(crystal, tmp_path):
    """Three scripted generators, and a validator that fails the second question for as long as `strict` is set."""
    state = SimpleNamespace(strict=True, outage=False)

    def question_of(request):
        return next(question for question in QUESTIONS if request.text.startswith(question.text))

    def generate(request):
        question, model = question_of(request), int(request.body["model"])
        if state.outage and model == 2 and question is QUESTIONS[0]:
            return 500, {}
        return format_reply(
            [step[model % 2] for step in question.steps] + ["<b>It snows.</b>"] * (model == 2), question.answer
        )

    def validate(request):
        fails = state.strict and question_of(request) is QUESTIONS[1]
        return format_reply(["<i>Step 2</i> is unclear." if fails else "All steps hold."], "no" if fails else "yes")

    for number, question in enumerate(QUESTIONS):
        question.draw().save(f"{number}.png")
    rows = [
        {"id": f"c{n}", "question": q.text, "answer": q.answer, "choices": q.choices, "image": f"{n}.png"}
        for n, q in enumerate(QUESTIONS)
    ]
    with mock_api(generate) as state.generators, mock_api(validate) as state.validator:
        config = {
            "questions": write_jsonl("questions.jsonl", rows),
            "out": "drafts",
            "attempts": 2,
            "generators": [
                {"model": str(number), "base_url": state.generators.url, "retries": 0} for number in range(3)
            ],
            "validator": {"model": "checker", "base_url": state.validator.url},
        }
        (tmp_path / "draft.yaml").write_text(json.dumps(config))
        state.draft = lambda: crystal("references", "draft", "draft.yaml")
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
    rows = read_jsonl("questions.jsonl")
    write_jsonl("questions.jsonl", rows[:1])
    pipeline.draft()
    write_jsonl("questions.jsonl", rows[::2])
    assert "validated by a model 2" in pipeline.draft().out
    assert len(pipeline.generators.requests) == 6
    write_jsonl("questions.jsonl", [rows[0] | {"answer": "1"}, rows[2]])
    assert "'c0' were changed or removed" in pipeline.draft().err


def test_the_users_own_file_is_not_overwritten(pipeline, tmp_path):
    (tmp_path / "drafts").mkdir()
    theirs = write_jsonl(tmp_path / "drafts" / "references.jsonl", [{"mine": True}])
    assert pipeline.draft().code == 2
    assert read_jsonl(theirs) == [{"mine": True}]


def test_decisions_made_by_keyboard_survive_a_restart(pipeline):
    pipeline.draft()
    command = (BIN / "crystal", "references", "review", "drafts")
    with chromium_page() as page:
        with running(*command) as address:
            page.goto(address)
            chain = page.get_by_label("Chain, one step on each line")
            expect(page.locator("#evidence")).to_contain_text("(3 of 3 generators)")
            expect(page.get_by_alt_text("The question's picture")).to_be_visible()
            chain.fill("Second.\nFirst.")
            chain.press("Alt+ArrowUp")
            expect(chain).to_have_value("First.\nSecond.")
            chain.press("Alt+a")
            expect(page.locator("#evidence")).to_contain_text("<i>Step 2</i> is unclear.")
            page.keyboard.press("Alt+r")
            expect(page.locator("#progress")).to_contain_text("approved by a person 1, rejected by a person 1")
            page.get_by_role("tab", name="Agreement study").click()
            expect(page.locator("#pair")).to_contain_text("Pair 1")
            page.keyboard.press("Alt+y")
            expect(page.locator("#agreement")).to_contain_text("The best τ")
        with running(*command) as address:
            page.goto(address)
            expect(page.locator("#question")).to_contain_text("c2")
            page.keyboard.press("Alt+n")
            expect(page.locator("#question")).to_contain_text("approved by a person")
            expect(page.get_by_label("Chain, one step on each line")).to_have_value("First.\nSecond.")
            page.get_by_role("tab", name="Agreement study").click()
            expect(page.locator("#pair")).to_contain_text("Pair 2")
    assert [(row["id"], row["review"]) for row in read_jsonl("drafts/references.jsonl")] == [
        ("c0", "person"),
        ("c2", "model"),
    ]


def test_context_pages_and_other_columns_pass_through_drafting(pipeline, crystal):
    row = {"question": "Q?", "context": QUESTIONS[0].text, "answer": "17", "images": ["0.png", "1.png"], "team": "x"}
    write_jsonl("questions.jsonl", [row | {"other_references": [["By eye."]]}])
    assert pipeline.draft().code == 0
    for request in (*pipeline.generators.requests, *pipeline.validator.requests):
        assert [part["type"] for part in request.body["messages"][0]["content"]] == ["image_url", "image_url", "text"]
    assert crystal("dataset", "build", "drafts/references.jsonl", "--out", "data").code == 0
    built = datasets.load_dataset("data")["test"][0]
    assert (len(built["images"]), built["context"], built["team"]) == (2, row["context"], "x")
    assert built["other_references"] == [["By eye."]]
