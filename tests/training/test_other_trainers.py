"""Each adapter is loaded from its file and called as its trainer calls it, on rows that `dataset export` wrote."""

import io
import json
import runpy
import sys
from types import SimpleNamespace

import datasets
import numpy as np
import pytest
from PIL import Image
from support.commands import ROOT

from crystal_bench.prompt import format_reply
from crystal_bench.training import CPRReward, compute_score, easyr1_scores, swift_rewards

INTEGRATIONS = ROOT / "integrations"
STEPS = ["The red bar is at 12.", "The blue bar is at 5.", "12 - 5 = 7."]
ROW = {"id": "a", "question": "How much higher is red?", "answer": "7", "reference_steps": STEPS}
REPLIES = [format_reply(STEPS, "7"), format_reply(["The red bar is at 13.", STEPS[1]], "8"), "Answer: 7", ""]


@pytest.fixture
def exported(crystal, tmp_path):
    def export(trainer, rows=(ROW,), *options):
        (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        outcome = crystal(
            "dataset", "export", "rows.jsonl", "--for", trainer, "--out", "out", "--validation-rows", 0, *options
        )
        assert outcome.code == 0, outcome.err
        return datasets.load_dataset("parquet", data_files=str(tmp_path / "out" / "train.parquet"))["train"], outcome

    return export


@pytest.fixture(scope="module")
def under_trl():
    columns = {name: [value] * len(REPLIES) for name, value in ROW.items()}
    paid = CPRReward(steps="verified")(REPLIES, **columns)
    assert paid[0] == 1 > paid[2] > paid[1] > paid[3] == 0
    return pytest.approx(paid)


def test_verl_pays_what_trl_pays(exported, under_trl):
    (row,), _ = exported("verl")
    reward = runpy.run_path(INTEGRATIONS / "verl" / "reward.py")["compute_score"]
    extra_info = row["extra_info"] | {"reference_steps": np.array(STEPS, dtype=object), "num_turns": None}
    given = {"data_source": row["data_source"], "ground_truth": row["reward_model"]["ground_truth"]}
    scores = [reward(solution_str=reply, extra_info=extra_info, steps="verified", **given) for reply in REPLIES]
    assert [score["score"] for score in scores] == under_trl
    assert scores[2] == {"score": 0.65, "answer": 1, "format": 0, "step_score": 0, "scored": 1}
    assert ROW["question"] in row["prompt"][0]["content"]
    assert "images" not in row


def test_easyr1_pays_what_trl_pays(exported, under_trl):
    (row,), _ = exported("easyr1")
    module = runpy.run_path(INTEGRATIONS / "easyr1" / "reward.py")
    inputs = [{"response": reply, "response_length": 9, "ground_truth": row["answer"]} for reply in REPLIES]
    assert module["REWARD_TYPE"] == "batch"
    assert [score["overall"] for score in module["compute_score"](inputs, steps="verified")] == under_trl
    assert easyr1_scores(inputs[2:3], max_response_length=9, steps="overlap")[0]["overall"] == 0


def test_ms_swift_pays_what_trl_pays(exported, under_trl, monkeypatch):
    (row,), _ = exported("ms-swift")
    orms = {}
    monkeypatch.setitem(sys.modules, "swift.rewards", SimpleNamespace(orms=orms))
    runpy.run_path(INTEGRATIONS / "ms-swift" / "plugin.py")
    columns = {name: [value] * len(REPLIES) for name, value in (row | {"finish_reason": "stop"}).items()}
    paid = {name: kind(args=object())(REPLIES, trainer_state=None, **columns) for name, kind in orms.items()}
    assert paid["crystal_cpr"] == under_trl
    assert paid["crystal_answer"] == [1, 0, 1, 0]
    assert paid["crystal_format"] == [1, 1, 0, 0]
    assert paid["crystal_step_score"][0] == 1
    assert " ".join(orms) in (INTEGRATIONS / "ms-swift" / "train.sh").read_text()


def test_ms_swift_reads_plain_columns_and_cut_off_replies():
    reward = swift_rewards(steps="overlap")["crystal_answer"](args=None)
    columns = {"solution": ["7", "7", ""], "reference_steps": [STEPS] * 3, "finish_reason": ["stop", "length", "stop"]}
    assert reward(["Answer: 7"] * 3, **columns) == [1, 0, None]


def test_a_row_without_usable_gold_pays_nothing_and_says_so():
    score = compute_score("any", REPLIES[0], "", {"reference_steps": STEPS}, steps="overlap")
    assert (score["score"], score["scored"]) == (0, 0)


def test_mistakes_in_the_set_up_are_named(caplog):
    with pytest.raises(ValueError, match="no 'reference_steps'"):
        compute_score("any", REPLIES[0], "7")
    with pytest.raises(ValueError, match="step_judge"):
        compute_score("any", REPLIES[0], "7", ROW, step_judge={"model": "m"})
    with pytest.raises(ValueError, match="Did you mean 'threshold'"):
        compute_score("any", REPLIES[0], "7", ROW, steps="overlap", treshold=0.5)
    compute_score("any", REPLIES[0], "7", ROW, steps="overlap", sandbox_url=None)
    assert "does not use 'sandbox_url'" in caplog.text


@pytest.mark.parametrize(("trainer", "column"), [("verl", "prompt"), ("easyr1", "problem"), ("ms-swift", "messages")])
def test_each_picture_has_one_placeholder(exported, tmp_path, trainer, column):
    Image.new("RGB", (900, 600)).save(tmp_path / "one.png")
    rows = [
        ROW | {"question": "In <image>, how much?", "images": ["one.png", "one.png"]},
        ROW | {"id": "b"},
        ROW | {"id": "c", "answer": "E", "choices": ["x", "y"]},
    ]
    written, outcome = exported(trainer, rows, "--max-pixels", 60_000)
    assert [str(row[column]).count("<image>") for row in written] == [2, 0] == list(map(len, written["images"]))
    assert 50_000 < np.prod(Image.open(io.BytesIO(written[0]["images"][0]["bytes"])).size) < 60_000
    assert "are left out: 'c'" in outcome.err


def test_export_holds_rows_out_and_guards_the_test_split(crystal, tmp_path):
    assert crystal("setup", "--sample", "--rows", 12).code == 0
    command = ("dataset", "export", "crystal", "--for", "verl", "--out", "out", "--validation-rows", 4)
    assert "--allow-test-split" in crystal(*command, "--split", "test").err
    assert crystal(*command).code == 0
    parts = datasets.load_dataset(str(tmp_path / "out"))
    train, validation = ({row["id"] for row in parts[name]["extra_info"]} for name in ("train", "validation"))
    assert (len(train), len(validation), len(train | validation)) == (8, 4, 12)
    assert "exists" in crystal(*command).err
