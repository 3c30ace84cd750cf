"""Keep API keys out of messages, and out of the settings that are stored and compared."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from crystal_bench.errors import InputError

_OPENAI_VARIABLE = "OPENAI_API_KEY"

_MASK = "[key]"
# "api_key" and "Authorization", but not "max_tokens" or "eos_token".
_SECRET_NAME = re.compile(
    r"(?:^|[_-]|api|access)key$|authorization|secret|password|credential"
    r"|(?:^|api|auth|access|bearer|session|hf)[_-]?token$",
    re.IGNORECASE,
)
_ORDINARY_NAME = re.compile("cache", re.IGNORECASE)
_SHORT_KEY = 8
# No model writes so long a key by chance.
_UNMISTAKABLE_KEY = 20


def key_variable_for(base_url: str, named: str | None) -> str | None:
    """OpenAI's key goes to OpenAI alone, unless it is named."""
    address = urlsplit(base_url)
    return named or (_OPENAI_VARIABLE if (address.scheme, address.hostname) == ("https", "api.openai.com") else None)


def read_key(variable: str | None) -> str:
    """Without a variable there is no key, as for a local server."""
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not key:
        which = variable if variable == _OPENAI_VARIABLE else "named for the API key"
        raise InputError(f"The environment variable {which} is not set. Give its name, not the key.")
    if not re.fullmatch(r"[!#-\[\]-~]*", key):
        raise InputError(f"The key in ${variable} holds a space, a line break or another stray character.")
    return key


def masked(settings: Any) -> Any:
    """Return settings as they may be stored."""
    if isinstance(settings, Mapping):
        return {name: _MASK if _is_secret(name, value) else masked(value) for name, value in settings.items()}
    return list(map(masked, settings)) if isinstance(settings, list) else settings


def secrets_in(settings: Any) -> Iterator[str]:
    for part in settings if isinstance(settings, list) else ():
        yield from secrets_in(part)
    for name, value in settings.items() if isinstance(settings, Mapping) else ():
        yield from [value.removeprefix("Bearer ")] if _is_secret(name, value) else secrets_in(value)


def error_without(keys: Iterable[str], text: str) -> str:
    """Some servers quote the key in their errors, in any escaping."""
    for key in filter(None, keys):
        spellings = "".join(map(_spellings, key))
        text = re.sub(spellings if len(key) >= _SHORT_KEY else rf"(?<!\w){spellings}(?!\w)", _MASK, text)
    return text


def reply_without(keys: Iterable[str], text: str) -> str:
    """A reply stays as given, even if the key is a word such as "reasoning", unless a server put a real key in it."""
    return error_without((key for key in keys if len(key) >= _UNMISTAKABLE_KEY), text)


def _is_secret(name: object, value: object) -> bool:
    return isinstance(value, str) and bool(_SECRET_NAME.search(str(name))) and not _ORDINARY_NAME.search(str(name))


def _spellings(character: str) -> str:
    """As itself, or escaped for JSON, a URL or HTML."""
    if character.isalnum():
        return character
    code = ord(character)
    escaped = rf"\\{{1,4}}u{code:04x}|%{code:02x}|&#x0*{code:x};|&#{code};|&\w{{2,6}};"
    return rf"(?:(?i:{escaped})|\\{{0,7}}{re.escape(character)})"


def changed_settings(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    # Format 1 stored options unmasked.
    old, new = masked(stored), json.loads(json.dumps(masked(wanted)))
    names = [name for name in new | old if old.get(name) != new.get(name)]
    return [f"{name} was {old.get(name)!r}, now {new.get(name)!r}" for name in names]


def check_same_settings(folder: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    if changed := changed_settings(stored, wanted):
        raise InputError(
            f"{folder} was made with other settings: {'; '.join(changed)}. Use the same ones, or another folder."
        )
