"""Read a YAML settings file into a checked model."""

import re
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from crystal_bench.datasets.file_formats import naming_the_file
from crystal_bench.errors import InputError

_Model = TypeVar("_Model", bound=BaseModel)


class Settings(BaseModel):
    """A misspelled key is an error, never an option that does nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class _Loader(yaml.SafeLoader):
    """YAML 1.1 reads 3e-6 as text, and 2024-01-01 as a date. People mean a number, and a text."""


_Loader.yaml_implicit_resolvers = {
    start: [resolver for resolver in resolvers if not resolver[0].endswith(":timestamp")]
    for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(?:\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def read_settings(path: Path, model: type[_Model], overrides: Iterable[str] = ()) -> _Model:
    """`extends: FILE` starts from another file's values. Each override is `dotted.key=value`."""
    values = _merged(_read_extending(path, ()), merge_settings(overrides))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # Values are left out: a key pasted into the wrong place must not reach a log.
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"{path}: {'; '.join(faults)}") from None


def parse_setting(setting: str) -> dict[str, Any]:
    """Turn `a.b=1` into {"a": {"b": 1}}. The value is YAML, so JSON works too."""
    key, equals, text = setting.partition("=")
    if not equals or not key.strip():
        raise InputError(f"{setting!r} must be KEY=VALUE.")
    try:
        value = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"The value of {key} is not valid YAML or JSON.") from error
    # YAML takes the stop sequences "###" and "Answer:" for a comment and a mapping.
    if text.lstrip().startswith("#") or (isinstance(value, dict) and not text.lstrip().startswith("{")):
        value = text
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return dict(value)


def merge_settings(settings: Iterable[str]) -> dict[str, Any]:
    return reduce(_merged, map(parse_setting, settings), {})


def _read_extending(path: Path, seen: tuple[Path, ...]) -> dict[str, Any]:
    with naming_the_file(path):
        try:
            values = yaml.load(path.read_text("utf-8-sig"), _Loader)
        except yaml.YAMLError as error:
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            raise InputError(
                f"line {line} is not valid YAML ({getattr(error, 'problem', 'a control character')})."
            ) from None
        if not isinstance(values, dict) or path.resolve() in seen:
            raise InputError("it extends itself." if isinstance(values, dict) else "it must hold keys and values.")
    parent = values.pop("extends", None)
    return _merged(_read_extending(path.parent / str(parent), (*seen, path.resolve())), values) if parent else values


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    both = {key for key, value in changes.items() if isinstance(value, dict) and isinstance(base.get(key), dict)}
    return base | changes | {key: _merged(base[key], changes[key]) for key in both}
