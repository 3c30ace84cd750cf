"""Ask a transformers model in this process. A folder with a LoRA adapter is loaded over its base model."""

import json
import zlib
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from crystal_bench.encoding.model_id import ModelId, identify
from crystal_bench.errors import InputError, require_extra
from crystal_bench.images import open_rgb
from crystal_bench.parsing.marks import opens_thinking
from crystal_bench.running.backend import Sampling


class LocalModel:
    """The model loads on the first question, so a finished run can be scored again without it."""

    def __init__(self, name: str, sampling: Sampling, seed: int, device: str | None) -> None:
        require_extra("run")
        try:
            self.id = identify(name)
        except InputError as error:
            raise InputError(f"{error} For a model behind an API, add --base-url.") from error
        self._sampling, self._seed, self._device = sampling, seed, device
        self._options = dict(sampling.options)
        self._processor_options = self._options.pop("processor", {})

    def ask(self, prompt: str, pictures: Sequence[bytes] = (), sample: int = 0) -> dict[str, Any]:
        import torch

        model, processor = self._loaded
        reads_images = hasattr(processor, "image_processor")
        if pictures and not reads_images:
            raise InputError(f"{self.id.name} reads no images. Pass --no-images to ask it the questions' text alone.")
        parts = [{"type": "image", "image": open_rgb(page)} for page in pictures]
        messages = [{"role": "user", "content": [*parts, {"type": "text", "text": prompt}] if reads_images else prompt}]
        inputs = processor.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        )
        inputs = inputs.to(model.device, dtype=model.dtype) if reads_images else inputs.to(model.device)
        temperature = self._sampling.temperature
        settings: dict[str, Any] = {
            "max_new_tokens": self._sampling.max_tokens,
            "do_sample": temperature > 0,
            "use_cache": True,
        }
        settings |= {"temperature": temperature} if temperature > 0 else {}
        # Seeded by the question, so a reply does not depend on resuming or sharding.
        torch.manual_seed(self._seed + zlib.crc32(b"".join([prompt.encode(errors="replace"), *pictures]), sample))
        asked = inputs["input_ids"].shape[1]
        try:
            tokens = model.generate(**inputs, **(settings | self._options))[0, asked:]
        except torch.OutOfMemoryError:
            return {"error": "out of memory"}
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.id.name} could not generate: {error}") from error
        # Without its opening, thinking that the template began would pass for the answer when it is cut off.
        opening = "<think>" if opens_thinking(processor.decode(inputs["input_ids"][0, -8:])) else ""
        choice = {
            "message": {"role": "assistant", "content": opening + processor.decode(tokens, skip_special_tokens=True)},
            "finish_reason": "length" if len(tokens) >= (settings | self._options)["max_new_tokens"] else "stop",
        }
        return {"reply": {"choices": [choice], "usage": {"prompt_tokens": asked, "completion_tokens": len(tokens)}}}

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from crystal_bench.encoding.loading import pick_device

        try:
            return _load(self.id, pick_device(self._device), self._processor_options)
        except (OSError, ValueError, ImportError) as error:
            raise InputError(f"The model {self.id.name!r} could not be loaded: {error}") from error


def _load(model_id: ModelId, device: Any, processor_options: dict[str, Any]) -> tuple[Any, Any]:
    import transformers
    from peft import PeftModel
    from transformers.utils import find_adapter_config_file

    adapter = model_id.load(find_adapter_config_file)
    base = identify(json.loads(Path(adapter).read_text())["base_model_name_or_path"]) if adapter else model_id
    reads_images = (
        type(base.load(transformers.AutoConfig.from_pretrained)) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    )
    kind = transformers.AutoModelForImageTextToText if reads_images else transformers.AutoModelForCausalLM
    # Half precision is slow on most CPUs.
    model = base.load(
        kind.from_pretrained, "generation_config.json", dtype="float32" if device.type == "cpu" else "auto"
    )
    if adapter:
        model = model_id.load(partial(PeftModel.from_pretrained, model))
    # A checkpoint's own processor has the image settings that it was trained with.
    owner = model_id if (Path(model_id.name) / "tokenizer_config.json").exists() else base
    needed = ["tokenizer.json", *["preprocessor_config.json"] * reads_images]
    processor = owner.load(transformers.AutoProcessor.from_pretrained, *needed, **processor_options)
    return model.to(device).eval(), processor
