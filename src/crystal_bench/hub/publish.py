"""Upload a built dataset to the Hub."""

import logging
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, RepoUrl

from crystal_bench.datasets.folder import CARD, read_manifest
from crystal_bench.datasets.hub_source import explaining_hub_errors
from crystal_bench.errors import InputError

logger = logging.getLogger(__name__)

_LICENCE_LIMITS = (
    "CRYSTAL's rows are gated, under the licence CC BY-NC-SA 4.0 and each source's own terms "
    "(RealWorldQA is CC BY-ND): no commercial use, and no redistribution to people who have not accepted those terms."
)


def push_dataset(folder: Path, repository: str, public: bool = False) -> str:
    """Upload the card and its shards, and nothing else in the folder. Return the repository's address."""
    manifest = read_manifest(folder)
    if manifest is None:
        raise InputError(f"{folder} is not a built dataset. Make one with `crystal dataset build` or `crystal setup`.")
    if manifest.kind == "benchmark" and public:
        raise InputError(f"{folder} cannot be made public. {_LICENCE_LIMITS}")
    if manifest.kind != "sample":
        logger.warning(
            "%s%s", "" if manifest.kind == "benchmark" else "If any rows come from CRYSTAL: ", _LICENCE_LIMITS
        )
    api = HfApi()
    with explaining_hub_errors(repository):
        address = create_repository(api, repository, "dataset", public)
        api.upload_folder(
            repo_id=address.repo_id,
            repo_type="dataset",
            folder_path=folder,
            allow_patterns=[CARD, *(shard for shards in manifest.shards.values() for shard in shards)],
            delete_patterns="data/*.parquet",
            commit_message=f"Upload content {manifest.content}",
        )
    return str(address)


def create_repository(api: HfApi, repository: str, kind: str, public: bool, **options: Any) -> RepoUrl:
    try:
        address = api.create_repo(repository, repo_type=kind, private=not public, exist_ok=True, **options)
    except ValueError as error:
        raise InputError(f"{repository!r} is not a repository's name, such as user/name.") from error
    # Creating a repository that exists leaves its visibility as it was.
    is_public = not api.repo_info(address.repo_id, repo_type=kind).private
    if is_public and not public:
        raise InputError(f"{address.repo_id} exists and is public. Pick another name, or confirm with --public.")
    if public and not is_public:
        logger.warning("%s exists and stays private. Change that in its settings on the Hub.", address.repo_id)
    return address
