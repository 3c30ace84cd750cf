"""Pin a model's name to the exact weights that it means, without loading them."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError

_CONFIG_FILES = ("config.json", "adapter_config.json")


@dataclass(frozen=True, slots=True)
class ModelId:
    """`revision` is a Hub commit, or a hash of a local folder's files."""

    name: str
    revision: str
    is_local: bool = False

    def __str__(self) -> str:
        return f"{Path(self.name).name if self.is_local else self.name}@{self.revision[:12]}"

    @property
    def hub_revision(self) -> str | None:
        return None if self.is_local else self.revision

    def load(self, loader: Callable[..., Any], *needed_files: str, **options: Any) -> Any:
        """Call a loader such as `from_pretrained`, without the network if the model is already downloaded.

        Loaders ask the Hub about files that a model does not have, and offline they retry each for half a minute.
        `needed_files` are those whose absence the loader would pass over in silence.
        """
        from huggingface_hub import try_to_load_from_cache

        def is_cached(file: str) -> bool:
            return isinstance(try_to_load_from_cache(self.name, file, revision=self.revision), str)

        if not self.is_local and all(map(is_cached, needed_files)):
            with suppress(OSError, ValueError, TypeError):
                return loader(self.name, revision=self.revision, local_files_only=True, **options)
        return loader(self.name, revision=self.hub_revision, **options)


def identify(name: str) -> ModelId:
    """Accept a folder, or a Hub id with an optional `@revision`. A downloaded model keeps its revision."""
    if Path(name).is_dir():
        return ModelId(str(Path(name).resolve()), folder_hash(Path(name)), is_local=True)
    from huggingface_hub import try_to_load_from_cache

    repository, _, revision = name.partition("@")
    try:
        cached = (try_to_load_from_cache(repository, file, revision=revision or None) for file in _CONFIG_FILES)
        config = next((path for path in cached if isinstance(path, str)), None) or _download_config(
            repository, revision or None
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"The model {name!r} is not a folder, and the Hub did not serve it: {cause}") from error
    return ModelId(repository, Path(config).parent.name)


def _download_config(repository: str, revision: str | None) -> str:
    from huggingface_hub import errors, hf_hub_download

    try:
        return str(hf_hub_download(repository, _CONFIG_FILES[0], revision=revision))
    except errors.RemoteEntryNotFoundError:
        return str(hf_hub_download(repository, _CONFIG_FILES[1], revision=revision))


def folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        # A trainer's output folder also holds its checkpoints, which are not part of the model.
        if path.is_file() and not name.startswith((".", "checkpoint-")):
            with path.open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
