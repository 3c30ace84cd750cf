"""The one file that configures drafting."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from crystal_bench.datasets.config_file import Settings
from crystal_bench.running.drafting.merge import (
    DEFAULT_METHOD,
    DEFAULT_SUPPORT,
    DEFAULT_THRESHOLD,
    MOST_POOLED_STEPS,
    Method,
)
from crystal_bench.running.models.backend import PAPER_MAX_TOKENS, Sampling
from crystal_bench.running.models.endpoint import DEFAULT_RETRIES, DEFAULT_TIMEOUT, Endpoint
from crystal_bench.running.models.keys import masked


class Model(Settings):
    model: str
    base_url: str
    api_key_env: str | None = None
    # Above the evaluation's 0.1, or a second attempt would repeat the first.
    temperature: float = Field(default=0.7, ge=0)
    max_tokens: int = Field(default=PAPER_MAX_TOKENS, ge=1)
    options: dict[str, Any] = Field(default_factory=dict)
    retries: int = Field(default=DEFAULT_RETRIES, ge=0)
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0)

    def endpoint(self) -> Endpoint:
        sampling = Sampling(self.temperature, self.max_tokens, self.options)
        return Endpoint(self.model, self.base_url, sampling, self.api_key_env, self.retries, self.timeout)

    def identity(self) -> dict[str, Any]:
        """What shapes a reply. A server may move without that changing."""
        return self.model_dump(include={"model", "temperature", "max_tokens"}) | {"options": masked(self.options)}


class Merge(Settings):
    method: Method = DEFAULT_METHOD
    threshold: float = Field(default=DEFAULT_THRESHOLD, ge=0, le=1)
    min_support: int = Field(default=DEFAULT_SUPPORT, ge=1)


class DraftConfig(Settings):
    """Paths are relative to the config file."""

    questions: Path
    images: Path | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    out: Path
    generators: list[Model] = Field(min_length=2, max_length=10)
    validator: Model
    merge: Merge = Merge()
    attempts: int = Field(default=3, ge=1)
    concurrency: int = Field(default=8, ge=1)

    @property
    def most_steps(self) -> int:
        return MOST_POOLED_STEPS // len(self.generators)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if any((one.model, one.base_url) == (self.validator.model, self.validator.base_url) for one in self.generators):
            raise ValueError("the validator must not be one of the generators")
        if self.merge.min_support > len(self.generators):
            raise ValueError("merge.min_support is more than the number of generators")
        return self
