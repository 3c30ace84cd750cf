import json
from pathlib import Path

import peft
import pytest
import torch
import transformers
from support.browser import running
from support.commands import BIN, read_jsonl


def replies(folder):
    return {
        record["id"]: record["reply"]["choices"][0]["message"]["content"]
        for record in read_jsonl(f"{folder}/replies.jsonl")
    }


@pytest.fixture
def ask(crystal):
    crystal("setup", "--sample", "--rows", 4)
    return lambda model, out, *more: crystal(
        "run",
        "--model",
        model,
        "--references",
        "crystal",
        "--out",
        out,
        "--temperature",
        0,
        "--max-tokens",
        40,
        "--json",
        *more,
    )


def test_a_served_and_a_local_vision_model_give_the_same_replies(ask, tiny_model):
    model = tiny_model(vision=True)
    with running(
        BIN / "transformers", "serve", model, "--host", "127.0.0.1", "--device", "cpu", "--dtype", "float32"
    ) as address:
        served = ask(model, "served", "--base-url", f"{address}/v1", "--concurrency", 1).json()
        assert "does not serve the model" in ask("another", "wrong", "--base-url", f"{address}/v1").err
    local = ask(model, "local").json()
    assert served["samples"] == local["samples"] == 4
    assert local["steps"] > 0
    assert replies("served") == replies("local")


def test_a_lora_checkpoint_of_a_text_model(ask, tiny_model):
    base = tiny_model(vision=False)
    config = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=400)
    peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(base), config).save_pretrained("adapter")
    assert "--no-images" in ask("adapter", "tuned").err
    assert ask("adapter", "tuned", "--no-images").code == ask(base, "plain", "--no-images").code == 0
    assert replies("tuned") != replies("plain")


@pytest.mark.parametrize("vision", [True, False])
def test_a_batch_gives_the_replies_of_single_questions(ask, tiny_model, vision):
    for size in (1, 4):
        assert ask(tiny_model(vision), f"by-{size}", "--batch-size", size, *["--no-images"] * (not vision)).code == 0
    assert replies("by-4") == replies("by-1")
    assert {record["batch_size"] for record in read_jsonl("by-4/replies.jsonl")} == {4}
    assert json.loads(Path("by-4/run.json").read_text())["batch_size"] == 4


def test_the_batch_is_halved_until_it_fits(ask, tiny_model, monkeypatch):
    generate = transformers.GenerationMixin.generate

    def with_room_for_one(model, **inputs):
        if len(inputs["input_ids"]) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return generate(model, **inputs)

    model = tiny_model(vision=False)
    monkeypatch.setattr(transformers.GenerationMixin, "generate", with_room_for_one)
    outcome = ask(model, "out", "--no-images")
    assert (outcome.code, "batches now hold 2" in outcome.err, "batches now hold 1" in outcome.err) == (0, True, True)
    assert [record["batch_size"] for record in read_jsonl("out/replies.jsonl")] == [1] * 4
