"""Tiny models made on the spot, for checking a training set-up on a CPU with nothing to download."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from crystal_bench.datasets.sample import STYLES, sample_question, scripted_response
from crystal_bench.prompt import build_prompt

# A recipe's name for each, and whether it reads images.
TINY_MODELS = {"tiny-text": False, "tiny-vision": True}

_END, _PAD, _IMAGE = "<end_of_utterance>", "<pad>", "<image>"
_IMAGE_TOKENS = [_IMAGE, "<fake_token_around_image>", "<global-img>"]
_IMAGE_PIXELS = 32
_CHAT_TEMPLATE = (
    "{% for message in messages %}{{ message.role }}:"
    "{% if message.content is string %}{{ message.content }}"
    "{% else %}{% for part in message.content %}{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}"
    "{% endif %}<end_of_utterance>{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
)
_SAMPLE_EXAMPLES = 240
_SAMPLE_WARM_UP_STEPS = 160


def write_sample_model(folder: Path, vision: bool) -> Path:
    """Write a model that half knows the reply format. A random one earns nothing, which gives GRPO no gradient."""
    if (folder / "model.safetensors").exists():
        return folder
    questions = [sample_question(position, seed=2) for position in range(_SAMPLE_EXAMPLES)]
    random = Random(0)
    examples = [
        (build_prompt(one.text, one.choices), scripted_response(one, random.choice(STYLES[1:3]))) for one in questions
    ]
    model, processor = tiny_model(examples, vision, width=64)
    warm_start(
        model, processor, examples, _SAMPLE_WARM_UP_STEPS, batch_size=6, image=questions[0].draw() if vision else None
    )
    processor.save_pretrained(folder)
    model.save_pretrained(folder)
    return folder


def tiny_model(examples: Sequence[tuple[str, str]], vision: bool, width: int) -> tuple[Any, Any]:
    """Return a random Llama or Idefics3, and a processor whose vocabulary comes from (prompt, reply) examples."""
    tokenizer = _tokenizer([text for example in examples for text in example])
    special = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id, "bos_token_id": None}
    size = {"hidden_size": width, "intermediate_size": 2 * width, "num_attention_heads": 4}
    text = transformers.LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=2, **size, **special)
    torch.manual_seed(0)
    if not vision:
        return transformers.LlamaForCausalLM(text), tokenizer
    config = transformers.Idefics3Config(
        text_config=text.to_dict(),
        vision_config={"num_hidden_layers": 1, "image_size": _IMAGE_PIXELS, "patch_size": 8, **size},
        image_token_id=tokenizer.convert_tokens_to_ids(_IMAGE),
        **special,
    )
    edge = {"longest_edge": _IMAGE_PIXELS}
    images = transformers.Idefics3ImageProcessorPil(do_image_splitting=False, size=edge, max_image_size=edge)
    processor = transformers.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=_CHAT_TEMPLATE)
    model = transformers.Idefics3ForConditionalGeneration(config)
    # A sampled image token would have no image to go with it.
    model.generation_config.suppress_tokens = [config.image_token_id]
    return model, processor


def warm_start(
    model: Any, processor: Any, examples: Sequence[tuple[str, str]], steps: int, batch_size: int, image: Any = None
) -> None:
    """Teach the replies by supervised steps. A vision model sees `image` with every prompt."""
    optimiser = torch.optim.AdamW(model.parameters(), lr=0.4 / model.config.get_text_config().hidden_size)
    scheduler = transformers.get_cosine_schedule_with_warmup(optimiser, steps // 20, steps)
    tokenizer, random = getattr(processor, "tokenizer", processor), Random(0)
    for _ in range(steps):
        batch = random.sample(examples, batch_size)
        texts = [f"user:{_IMAGE if image else ''}{prompt}{_END}assistant:{reply}{_END}" for prompt, reply in batch]
        pictures = {"images": [[image]] * batch_size} if image else {}
        inputs = processor(text=texts, padding=True, return_tensors="pt", **pictures)
        ends = inputs["input_ids"] == tokenizer.eos_token_id
        in_reply = ends.cumsum(dim=1) - ends.long() == 1
        model(**inputs, labels=inputs["input_ids"].masked_fill(~in_reply, -100)).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        scheduler.step()
        optimiser.zero_grad()


def _tokenizer(texts: list[str]) -> Any:
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet, special = pre_tokenizers.ByteLevel.alphabet(), [_PAD, _END, *_IMAGE_TOKENS]
    trainer = trainers.BpeTrainer(
        vocab_size=900, initial_alphabet=alphabet, special_tokens=special, show_progress=False
    )
    core.train_from_iterator([*texts, *["user:", "assistant:"] * len(texts)], trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token=_END, pad_token=_PAD, padding_side="left", chat_template=_CHAT_TEMPLATE
    )
