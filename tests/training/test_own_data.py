"""What an engineer's own rows, settings, threads and failing judge do to a reward."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import datasets
import pytest
import torch
import trl
from huggingface_hub import snapshot_download
from support.commands import SMALL_READER, write_jsonl

from crystal_bench import Scorer
from crystal_bench.errors import InputError
from crystal_bench.prompt import format_reply
from crystal_bench.records import Findings, Judging, StepCheck
from crystal_bench.scoring.encoding import classifier, loading, reader
from crystal_bench.training import CPRReward, Curriculum, compute_score

STEPS = ["There are 4 boxes of 6 pens.", "So there are 24 pens.", "At $2.50 each, they bring $60."]
ROW = {"prompt": [{"role": "user", "content": "What do the pens bring?"}], "answer": "60", "reference_steps": STEPS}
ON_A_CPU = {"use_cpu": True, "bf16": False, "activation_checkpointing": False, "report_to": "none"}


def test_a_paragraph_is_cut_as_a_response_is_on_every_route(crystal, scorer):
    paragraph, exact, vague = " ".join(STEPS), format_reply(STEPS, "60"), format_reply(["They bring money."], "60")
    paid = CPRReward()([exact, vague], answer=["60"] * 2, reference_steps=[paragraph] * 2)
    assert paid[0] == 1 > 0.85 > paid[1]
    assert compute_score("any", exact, "60", {"reference_steps": paragraph})["score"] == 1
    rows = [{"answer": "60", "reference_steps": steps} for steps in (paragraph, [paragraph])]
    assert [len(one.reference.steps) for one in scorer.score([exact] * 2, rows).samples] == [3, 1]
    files = write_jsonl("p.jsonl", [{"response": exact}]), "--references", write_jsonl("r.jsonl", rows[:1])
    assert crystal("score", *files, "--json").json()["match_f1"] == 1


@pytest.mark.parametrize("steps", [None, "", [], [" "]])
def test_a_row_without_steps_earns_the_answers_part(steps):
    completions = [format_reply(STEPS, answer) for answer in ("60", "61")]
    assert CPRReward(steps="overlap")(completions, answer=["60"] * 2, reference_steps=[steps] * 2) == [0.65, 0]


class JudgeThatFailsOnTheFirst:
    name = "scripted"

    def judge(self, attempts):
        confirmed = (StepCheck("verified", "it is true"),) * len(STEPS)
        whole = Findings(0, confirmed, confirmed, Judging(failed=False, pictures=0), reaches_result=True)
        return [Findings(0, (), (), Judging(failed=True, pictures=0)), *[whole] * (len(attempts) - 1)]


def test_a_judges_failure_moves_no_advantage_in_the_real_trainer(tiny_model, tmp_path):
    replies = [format_reply(STEPS, answer) for answer in ("60", "60", "60", "61")]
    reward = CPRReward(steps="verified", step_judge=JudgeThatFailsOnTheFirst())

    def scripted_policy(completions, completion_ids, **columns):
        return reward(replies, **columns)

    def other_reward(completions, **_):
        return [1.0] * len(completions)

    sizes = {"num_generations": 4, "per_device_train_batch_size": 4, "max_completion_length": 4, "max_steps": 1}
    args = trl.GRPOConfig(str(tmp_path), log_completions=True, logging_steps=1, **sizes, **ON_A_CPU)
    rows = datasets.Dataset.from_list([ROW])
    trainer = trl.GRPOTrainer(str(tiny_model(vision=False)), [other_reward, scripted_policy], args, train_dataset=rows)
    trainer.train()
    advantages = datasets.Dataset.from_parquet(str(max(tmp_path.glob("completions/*.parquet"))))["advantage"]
    assert advantages[0] == advantages[1] == advantages[2] > 0 > advantages[3]
    assert trainer.state.log_history[0]["cpr/unscored"] == 0.25


def test_threads_share_one_reader(monkeypatch):
    loaded, load = [], classifier.PairClassifier
    monkeypatch.setattr(classifier, "PairClassifier", lambda *given: loaded.append(given) or load(*given))
    reader._load.cache_clear()

    def score(number):
        reply = format_reply([f"Crate {number} of the pens is painted mauve."], "60")
        return compute_score("any", reply, "60", {"reference_steps": STEPS}, steps="verified", verifier=SMALL_READER)

    with ThreadPoolExecutor(4) as pool:
        assert [one["answer"] for one in pool.map(score, range(4))] == [1] * 4
    assert len(loaded) == 1


def test_what_a_cpu_read_is_not_served_to_a_gpu(monkeypatch):
    pair = ("The gate is shut.", "The gate is open.")
    reader.Reader(SMALL_READER, None).read([pair])
    monkeypatch.setattr(reader, "_load", lambda *_: pytest.fail("the cache was missed"))
    assert pair in reader.Reader(SMALL_READER, None).read([pair])
    monkeypatch.setattr(loading, "pick_device", lambda _: torch.device("cuda"))
    with pytest.raises(pytest.fail.Exception):
        reader.Reader(SMALL_READER, None).read([pair])


@pytest.mark.parametrize(("chosen", "rates"), [({}, (3e-6, 5e-6)), ({"learning_rate": 2e-5}, (2e-5, 2e-5))])
def test_the_curriculum_keeps_a_chosen_learning_rate_and_says_what_it_replaces(tmp_path, caplog, chosen, rates):
    args = trl.GRPOConfig(str(tmp_path), lr_scheduler_type="cosine", **chosen, **ON_A_CPU)
    for _ in range(2):
        parts = Curriculum(1, 1).trainer_arguments(datasets.Dataset.from_list([ROW]), args)
        assert tuple(map(parts["callbacks"][0]._rate_at, (0, 1))) == rates
    assert "lr_scheduler_type=cosine" in caplog.text


@pytest.mark.parametrize("fault", ["custom code", "no weights"])
def test_a_verifier_that_cannot_load_gets_one_clear_message(tmp_path, monkeypatch, fault):
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("it asked on standard input"))
    source = snapshot_download(SMALL_READER, local_files_only=True)
    folder = shutil.copytree(source, tmp_path / "reader", ignore=shutil.ignore_patterns("*.safetensors", "*.bin"))
    if fault == "custom code":
        own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
        (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | own))
    message = "needs code of its own" if fault == "custom code" else "could not be loaded"
    with pytest.raises(InputError, match=message):
        Scorer(verifier=folder).score([format_reply(["The pens are sold in boxes."], "60")], [ROW])
