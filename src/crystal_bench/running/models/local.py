"""Ask a transformers model in this process. A folder with a LoRA adapter is loaded over its base model."""

import json
import logging
import re
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError, require_extra, unloadable
from crystal_bench.images import open_rgb
from crystal_bench.running.models.backend import Outcome, Request, Sampling
from crystal_bench.running.models.constraining import SchemaConstraint, guided_vocabulary
from crystal_bench.scoring.encoding.model_id import ModelId, identify
from crystal_bench.scoring.parsing.marks import opens_thinking

logger = logging.getLogger(__name__)

DEFAULT_BATCH_SIZE = 16
# One batch generates while the next one's pictures are prepared.
BATCHES_UNDER_WAY = 2

# CUDA and MPS say the first, and the CPU's allocator the second.
_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory")


class _UnfitBatchError(Exception):
    """The batch is too large, or holds a question that the model cannot take."""


class LocalModel:
    """The model loads on the first question, so a finished run can be scored again without it."""

    def __init__(
        self, name: str, sampling: Sampling, seed: int, device: str | None, batch_size: int = DEFAULT_BATCH_SIZE
    ) -> None:
        require_extra("run")
        try:
            self.id = identify(name)
        except InputError as error:
            raise InputError(f"{error} For a model behind an API, add --base-url.") from error
        self._seed, self._device = seed, device
        options = dict(sampling.options)
        self._processor_options = options.pop("processor", {})
        sampled = {"do_sample": True, "temperature": sampling.temperature} if sampling.temperature else {}
        self._settings: dict[str, Any] = {"max_new_tokens": sampling.max_tokens, "use_cache": True, "do_sample": False}
        self._settings |= sampled | options
        self.batch_size, self.has_answered = batch_size, False
        self._model_lock, self._processor_lock = threading.Lock(), threading.Lock()

    def ask(self, requests: Sequence[Request], stop: threading.Event) -> Iterator[tuple[Request, Outcome]]:
        # Processors cannot mix questions with and without pictures.
        for has_pictures in (True, False):
            left = [request for request in requests if bool(request.pictures) == has_pictures]
            while left and not stop.is_set():
                batch, left = left[: self.batch_size], left[self.batch_size :]
                try:
                    outcomes = self._generate(batch, stop)
                except _UnfitBatchError as error:
                    outcomes = [(batch[0], Outcome("own fault", error=str(error)))] if len(batch) == 1 else None
                # Outside the handler, whose traceback holds the memory that ran out.
                if outcomes is None:
                    yield from self.ask(batch[: len(batch) // 2], stop)
                    yield from self.ask(batch[len(batch) // 2 :], stop)
                else:
                    yield from outcomes

    def _generate(self, batch: list[Request], stop: threading.Event) -> list[tuple[Request, Outcome]] | None:
        import torch

        with self._processor_lock:
            model, processor = self._loaded
            inputs = self._prepare(batch, processor)
            constraints = self._constraints(batch)
        with self._model_lock:
            if len(batch) > self.batch_size:
                return None
            start, asked = time.monotonic(), inputs["input_ids"].shape[1]
            # Seeded by the questions, so the same batch gives the same replies wherever it stands in a run.
            shown = [part for request in batch for part in (request.prompt.encode(errors="replace"), *request.pictures)]
            torch.manual_seed(self._seed + zlib.crc32(b"".join(shown), sum(request.sample for request in batch)))
            rows = self._continue(model, inputs, constraints, stop)[:, asked:].tolist()
            facts = {"latency": round(time.monotonic() - start, 3), "batch_size": len(batch)}
        ends = self._settings.get("eos_token_id", model.generation_config.eos_token_id)
        with self._processor_lock:
            replies = [
                self._reply(processor, prompt[mask.bool()], row, ends, stop.is_set())
                for prompt, mask, row in zip(inputs["input_ids"], inputs["attention_mask"], rows, strict=True)
            ]
        self.has_answered = True
        return [
            (one, Outcome("answered", reply, facts=facts)) for one, reply in zip(batch, replies, strict=True) if reply
        ]

    def _prepare(self, batch: list[Request], processor: Any) -> Any:
        reads_images = hasattr(processor, "image_processor")
        if batch[0].pictures and not reads_images:
            raise InputError(f"{self.id.name} reads no images. Pass --no-images to ask it the questions' text alone.")

        def conversation(request: Request) -> list[dict[str, Any]]:
            parts = [{"type": "image", "image": open_rgb(page)} for page in request.pictures]
            text = {"type": "text", "text": request.prompt}
            return [{"role": "user", "content": [*parts, text] if reads_images else request.prompt}]

        padding = {"processor_kwargs": {"padding": True}} if reads_images else {"padding": True}
        try:
            return processor.apply_chat_template(
                list(map(conversation, batch)),
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                **padding,
            )
        except (ValueError, TypeError, MemoryError) as error:
            raise _UnfitBatchError(f"{self.id.name} cannot take it: {error}") from None

    def _constraints(self, batch: list[Request]) -> list[SchemaConstraint]:
        schemas = [request.schema for request in batch if request.schema]
        try:
            return [SchemaConstraint(self._vocabulary, schemas)] if schemas else []
        except ValueError as error:
            raise InputError(f"{self.id.name} cannot be held to the reply's schema: {error}") from error

    def _continue(self, model: Any, inputs: Any, constraints: list[SchemaConstraint], stop: threading.Event) -> Any:
        import torch

        def is_stopped(tokens: Any, *_: Any, **__: Any) -> Any:
            return torch.full(tokens.shape[:1], stop.is_set(), device=tokens.device)

        try:
            placed = {
                name: value.to(model.device, model.dtype if value.is_floating_point() else None)
                if isinstance(value, torch.Tensor)
                else value
                for name, value in inputs.items()
            }
            return model.generate(
                **placed, **self._settings, logits_processor=constraints, stopping_criteria=[is_stopped]
            )
        except (RuntimeError, MemoryError) as error:
            if not isinstance(error, MemoryError | torch.OutOfMemoryError) and not _OUT_OF_MEMORY.search(str(error)):
                raise
            if (size := len(inputs["input_ids"])) > 1:
                self.batch_size = size // 2
                logger.warning("Memory ran out, so batches now hold %d.", self.batch_size)
            raise _UnfitBatchError("out of memory") from None
        except IndexError:
            raise _UnfitBatchError(f"it is too long for {self.id.name}") from None
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.id.name} could not generate: {error}") from error

    def _reply(
        self, processor: Any, prompt: Any, tokens: list[int], ends: Any, was_stopped: bool
    ) -> dict[str, Any] | None:
        """Return a chat completion's body, or None for a reply that a stop cut short."""
        ends = ends if isinstance(ends, list) else [ends]
        end = next((count for count, token in enumerate(tokens, start=1) if token in ends), None)
        is_at_limit = end is None and len(tokens) >= self._settings["max_new_tokens"]
        if end is None and was_stopped and not is_at_limit:
            return None
        # Without its opening, thinking that the template began would pass for the answer when it is cut off.
        opening = "<think>" if opens_thinking(processor.decode(prompt[-8:])) else ""
        message = {"role": "assistant", "content": opening + processor.decode(tokens[:end], skip_special_tokens=True)}
        return {
            "choices": [{"message": message, "finish_reason": "length" if is_at_limit else "stop"}],
            "usage": {"prompt_tokens": len(prompt), "completion_tokens": len(tokens[:end])},
        }

    @cached_property
    def _vocabulary(self) -> Any:
        model, processor = self._loaded
        return guided_vocabulary(getattr(processor, "tokenizer", processor), model)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from crystal_bench.scoring.encoding.loading import pick_device

        try:
            return _load(self.id, pick_device(self._device), self._processor_options)
        except (OSError, ValueError, ImportError) as error:
            raise unloadable(self.id.name, error) from error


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
    tokenizer = getattr(processor, "tokenizer", processor)
    tokenizer.padding_side, tokenizer.pad_token = "left", tokenizer.pad_token or tokenizer.eos_token
    return model.to(device).eval(), processor
