"""Pin a model's name to the exact weights that it means, without loading them."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError

# A model has the first, an adapter the second, and a static embedding may have only the third.
_CONFIG_FILES = ("config.json", "adapter_config.json", "modules.json")


@dataclass(frozen=True, slots=True)
class ModelId:
    """`revision` is a Hub commit, or a hash of a local folder's files."""

    name: str
    revision: str
    is_local: bool = False

    def __str__(self) -> str:
        return f"{Path(self.name).name if self.is_local else self.name}@{self.revision[:12]}"

    def load(self, loader: Callable[..., Any], *needed_files: str, **options: Any) -> Any:
        """Call a loader such as `from_pretrained`, without the network if the model is already downloaded.

        Given a name, loaders ask the Hub about files that a model does not have, even with `local_files_only`, and
        offline they retry each for half a minute. So they get the downloaded folder first.
        `needed_files` are those whose absence the loader would pass over in silence.
        """
        if self.is_local:
            return loader(self.name, **options)
        folder = _downloaded_folder(self.name, self.revision)
        if folder and all((folder / file).exists() for file in needed_files):
            # An error here means that the download is incomplete.
            with suppress(OSError, ValueError, TypeError):
                return loader(str(folder), **options)
        return loader(self.name, revision=self.revision, **options)


def identify(name: str) -> ModelId:
    """Accept a folder, or a Hub id with an optional `@revision`. A downloaded model keeps its revision."""
    if Path(name).is_dir():
        return ModelId(str(Path(name).resolve()), folder_hash(Path(name)), is_local=True)
    repository, _, revision = name.partition("@")
    try:
        folder = _downloaded_folder(repository, revision or None) or _download_config(repository, revision or None)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"The model {name!r} is not a folder, and the Hub did not serve it: {cause}") from error
    return ModelId(repository, folder.name)


def _downloaded_folder(repository: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    cached = (try_to_load_from_cache(repository, file, revision=revision) for file in _CONFIG_FILES)
    return next((Path(path).parent for path in cached if isinstance(path, str)), None)


def _download_config(repository: str, revision: str | None) -> Path:
    """Return the folder that the model's files are downloaded to."""
    from huggingface_hub import errors, hf_hub_download

    for file in _CONFIG_FILES:
        try:
            return Path(hf_hub_download(repository, file, revision=revision)).parent
        except errors.EntryNotFoundError as error:
            # This kind means that the Hub was not reached, so the file may well exist.
            if isinstance(error, errors.LocalEntryNotFoundError):
                raise
    raise FileNotFoundError(f"it has none of {', '.join(_CONFIG_FILES)}.")


def folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        # A trainer's output folder also holds its checkpoints, which are not part of the model.
        if path.is_file() and not name.startswith((".", "checkpoint-")):
            with path.open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
