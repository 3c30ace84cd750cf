"""Turn a trainer's completions into predictions, so that a cut-off reply counts as it does in `crystal score`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

from crystal_bench.records import Finish, Prediction
from crystal_bench.scoring.inputs.cells import native
from crystal_bench.scoring.inputs.predictions import to_prediction
from crystal_bench.scoring.inputs.replies import completion_text, read_finish
from crystal_bench.scoring.parsing.marks import opens_thinking


def to_predictions(completions: Sequence[Any], columns: Mapping[str, Any]) -> tuple[Prediction, ...]:
    # TRL does not tell a reward where a completion stopped. The trainer knows, and owns `log_metric`.
    trainer = getattr(columns.get("log_metric"), "__self__", None)
    processor = getattr(trainer, "processing_class", None)
    tokenizer = getattr(processor, "tokenizer", processor)
    prompts, ids, reasons = (
        columns.get(name) or [None] * len(completions) for name in ("prompts", "completion_ids", "finish_reason")
    )
    template_opens = _template_opens_thinking(tokenizer, getattr(trainer, "chat_template_kwargs", None) or {})

    def finish(tokens: Sequence[int] | None, reason: Any) -> Finish:
        most = getattr(getattr(trainer, "args", None), "max_completion_length", None)
        if reason or not (tokens and most):
            return read_finish(reason)
        has_ended = tokens[-1] in (getattr(tokenizer, "eos_token_id", None), getattr(tokenizer, "pad_token_id", None))
        return "length" if len(tokens) >= most and not has_ended else "stop"

    def prediction(completion: Any, prompt: Any, tokens: Sequence[int] | None, reason: Any) -> Prediction:
        is_chat = isinstance(prompt, list) and bool(prompt) and isinstance(prompt[-1], Mapping)
        is_prefilled = is_chat and prompt[-1].get("role") == "assistant"
        opened = (
            template_opens
            if is_chat and not is_prefilled
            else opens_thinking(completion_text(prompt[-1:] if is_chat else prompt))
        )
        said = to_prediction(native(completion) or "")
        # Where the trainer has moved the thinking to a field of its own, the text opens it already.
        if opened and said.text is not None and not said.text.startswith("<think>"):
            said = replace(said, text=f"<think>{said.text}")
        return replace(said, finish=finish(tokens, reason)) if said.finish == "stop" else said

    return tuple(starmap(prediction, zip(completions, prompts, ids, reasons, strict=True)))


def _template_opens_thinking(tokenizer: Any, options: Mapping[str, Any]) -> bool:
    if not getattr(tokenizer, "chat_template", None):
        return False
    question = [{"role": "user", "content": "?"}]
    return opens_thinking(
        tokenizer.apply_chat_template(question, add_generation_prompt=True, tokenize=False, **options)
    )
