"""Hold a local model's replies to a JSON schema, with llguidance."""

from collections.abc import Mapping, Sequence
from typing import Any

# Free whitespace would let a weak model run on until its token limit.
_JSON_LAYOUT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def guided_vocabulary(tokenizer: Any, model: Any) -> Any:
    from llguidance.hf import from_tokenizer

    ends = model.generation_config.eos_token_id
    size = max(len(tokenizer), model.config.get_text_config().vocab_size)
    return from_tokenizer(tokenizer, size, ends[0] if isinstance(ends, list) else ends)


class SchemaConstraint:
    """A logits processor for one call of `generate`, with one schema for each row of the batch."""

    def __init__(self, vocabulary: Any, schemas: Sequence[Mapping[str, Any]]) -> None:
        from llguidance import LLMatcher

        grammars = (LLMatcher.grammar_from_json_schema(dict(schema), defaults=_JSON_LAYOUT) for schema in schemas)
        self._matchers = [LLMatcher(vocabulary, grammar, log_level=0) for grammar in grammars]
        if fault := next((one.get_error() for one in self._matchers if one.is_error()), None):
            raise ValueError(fault)
        self._has_begun = False

    def __call__(self, tokens: Any, scores: Any) -> Any:
        import torch

        for row, matcher in enumerate(self._matchers):
            if self._has_begun and not matcher.is_stopped():
                matcher.consume_token(int(tokens[row, -1]))
            allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
            scores[row].masked_fill_(allowed[: scores.shape[1]].to(scores.device) == 0, -torch.inf)
        self._has_begun = True
        return scores
