"""The presets, on generated stand-ins with the upstream columns."""

import base64
import io
import json

import datasets
import pytest
from PIL import Image
from support.commands import BIN, run_process, write_jsonl
from support.mock_api import mock_api
from support.mock_hub import Repository, mock_hub

from crystal_bench.datasets.mapping import PRESETS, read_mapping

STEPS = ["The leaf has teeth.", "Elms have such leaves."]
TREES = ["oak", "elm", "ash"]
PICTURE = Image.new("RGB", (8, 8), "green")
PICTURE.save(_file := io.BytesIO(), "JPEG")
IN_BASE64 = base64.b64encode(_file.getvalue()).decode()
SOLUTION = {"image_caption": STEPS[:1], "logical_conclusion": [STEPS[1], "The answer is B"]}
ROWS = {
    "scienceqa": {"choices": TREES, "answer": 1, "hint": "Look closely.", "lecture": "", "solution": " ".join(STEPS)},
    "a-okvqa": {
        "question_id": "x",
        "choices": TREES,
        "correct_choice_idx": 1,
        "rationales": [" ".join(STEPS), "By eye."],
    },
    "m3cot": {"id": "x", "choices": TREES, "context": "", "answer": "B", "rationale": "\n".join(STEPS)},
    "mme-cot": {
        "index": 7,
        "question": "<image>\n<image>\nWhich tree?",
        "image": [IN_BASE64, IN_BASE64],
        **dict(zip("ABCD", [*TREES, None], strict=True)),
        "answer": "B",
        "key_annotation_steps": {"solution1": SOLUTION, "solution2": None},
    },
    "vrc-bench": {"idx": 7, "final_answer": "B", "steps": STEPS},
    "mathvision": {
        "id": "7",
        "image": "images/7.jpg",
        "decoded_image": PICTURE,
        "options": TREES,
        "answer": "B",
        "solution": " ".join(STEPS),
    },
}


def stand_in(name):
    rows = datasets.Dataset.from_list([{"question": "Which tree?", "image": PICTURE} | ROWS[name]])
    rows.to_parquet(file := io.BytesIO())
    return Repository({f"data/{read_mapping(name).split or 'test'}-00000-of-00001.parquet": file.getvalue()})


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_builds_runs_and_scores(crystal, name):
    mapping = read_mapping(name)
    with mock_hub({mapping.hub: stand_in(name)}) as environment:
        outcome = run_process(BIN / "crystal", "dataset", "import", name, **environment)
    assert outcome.code == 0, outcome.err
    with mock_api(lambda _: " ".join(STEPS) + "\nAnswer: B") as api:
        summary = crystal(
            "run", "--model", "m", "--base-url", api.url, "--references", name, "--out", "run", "--json"
        ).json()
    assert (summary["exact_accuracy"], summary["match_f1"], summary["reference_steps"]) == (1, 1, 2)
    assert f"These scores are on {mapping.name}, not on the CRYSTAL benchmark." in summary["notes"]
    parts = api.requests[0].body["messages"][0]["content"]
    assert "<image" not in parts[-1]["text"]
    assert len(parts) == (3 if name == "mme-cot" else 2)
    assert ("Look closely." in parts[-1]["text"], "elm" in parts[-1]["text"]) == (
        name == "scienceqa",
        name != "vrc-bench",
    )


def test_other_columns_get_a_message_with_both_lists(crystal):
    write_jsonl("odd.jsonl", [{"question": "Q?", "answer": 0, "working": "A step."}])
    message = crystal("dataset", "import", "scienceqa", "--source", "odd.jsonl").err
    assert all(name in message for name in ("'working'", "'hint'", "'solution'"))


def test_a_long_list_of_bad_rows_is_capped(crystal):
    write_jsonl(
        "bad.jsonl", [{"question": "Q?", "image": "x" * 9_000} | ROWS["vrc-bench"] | {"idx": n} for n in range(900)]
    )
    message = crystal("dataset", "import", "vrc-bench", "--source", "bad.jsonl").err
    assert ("and 880 more" in message, len(message) < 8_000) == (True, True)


def test_a_mapping_serves_a_teams_own_file(crystal, tmp_path):
    (tmp_path / "map.yaml").write_text(json.dumps({"answer_index_from": 1, "steps": "paragraph"}))
    write_jsonl("q.jsonl", [{"question": "Q?", "choices": TREES, "answer": 2, "steps": " ".join(STEPS)}])
    assert crystal("dataset", "build", "q.jsonl", "--mapping", "map.yaml", "--out", "data").code == 0
    row = datasets.load_dataset("data")["test"][0]
    assert (row["answer"], row["reference_steps"]) == ("B", STEPS)
