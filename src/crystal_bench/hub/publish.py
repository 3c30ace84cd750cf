"""Upload a built dataset to the Hub."""

import logging
from pathlib import Path

from huggingface_hub import HfApi

from crystal_bench.data.folder import CARD, read_manifest
from crystal_bench.data.hub_source import explaining_hub_errors
from crystal_bench.errors import InputError

logger = logging.getLogger(__name__)

_LICENCE_LIMITS = (
    "CRYSTAL's rows are gated, under the licence CC BY-NC-SA 4.0 and each source's own terms (RealWorldQA is CC BY-ND): "
    "no commercial use, and no redistribution to people who have not accepted those terms."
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
        address = api.create_repo(repository, repo_type="dataset", private=not public, exist_ok=True)
        # Creating a repository that exists leaves its visibility as it was.
        if not public and not api.dataset_info(address.repo_id).private:
            raise InputError(f"{address.repo_id} exists and is public. Pick another name, or confirm with --public.")
        api.upload_folder(
            repo_id=address.repo_id,
            repo_type="dataset",
            folder_path=folder,
            allow_patterns=[CARD, *(shard for shards in manifest.shards.values() for shard in shards)],
            delete_patterns="data/*.parquet",
            commit_message=f"Upload content {manifest.content}",
        )
    return str(address)
