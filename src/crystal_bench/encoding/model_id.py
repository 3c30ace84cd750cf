"""Pin a model's name to the exact weights that it means, without loading them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from crystal_bench.errors import InputError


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


def identify(name: str) -> ModelId:
    """Accept a folder, or a Hub id with an optional `@revision`. A downloaded model keeps its revision."""
    if Path(name).is_dir():
        return ModelId(str(Path(name).resolve()), folder_hash(Path(name)), is_local=True)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository, _, revision = name.partition("@")
    if "/" not in repository:
        repository = f"sentence-transformers/{repository}"
    try:
        config = try_to_load_from_cache(repository, "config.json", revision=revision or None)
        if not isinstance(config, str):
            config = hf_hub_download(repository, "config.json", revision=revision or None)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"The model {name!r} is not a folder, and the Hub did not serve it: {cause}") from error
    return ModelId(repository, Path(config).parent.name)


def folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not name.startswith("."):
            with path.open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
