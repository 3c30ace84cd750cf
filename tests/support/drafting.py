"""Three questions, and scripted models that draft their chains."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

from crystal_bench.datasets.sample import sample_question
from crystal_bench.prompt import format_reply
from support.commands import write_jsonl
from support.mock_api import mock_api

QUESTIONS = [sample_question(position) for position in (3, 4, 5)]


@contextmanager
def scripted_drafting(crystal, tmp_path):
    """Three scripted generators, and a validator that fails the second question for as long as `strict` is set."""
    state = SimpleNamespace(strict=True, outage=False)

    def question_of(request):
        return next(question for question in QUESTIONS if request.text.startswith(question.text))

    def generate(request):
        if not request.body["model"].isdigit():
            return 404, {"error": "no such model"}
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
