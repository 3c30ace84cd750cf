"""Upload a built dataset, or the Space as a self-contained folder, to the Hub. Both are private by default."""

import logging
import re
import shutil
from importlib.metadata import requires
from importlib.resources import files
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, RepoUrl, SpaceHardware

from crystal_bench.datasets.card import CARD, read_manifest
from crystal_bench.datasets.location import explaining_hub_errors
from crystal_bench.errors import InputError
from crystal_bench.hub.metric import METRIC_SCRIPT

logger = logging.getLogger(__name__)


_LICENCE_LIMITS = (
    "CRYSTAL's rows are gated, under the licence CC BY-NC-SA 4.0 and each source's own terms "
    "(RealWorldQA is CC BY-ND): no commercial use, and no redistribution to people who have not accepted those terms."
)

_SPACE_FILES = ("README.md", "app.py", "requirements.txt")
_PACKAGE = "crystal_bench"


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
        address = _create_repository(api, repository, "dataset", public)
        api.upload_folder(
            repo_id=address.repo_id,
            repo_type="dataset",
            folder_path=folder,
            allow_patterns=[CARD, *(shard for shards in manifest.shards.values() for shard in shards)],
            delete_patterns="data/*.parquet",
            commit_message=f"Upload content {manifest.content}",
        )
    return str(address)


def _create_repository(api: HfApi, repository: str, kind: str, public: bool, **options: Any) -> RepoUrl:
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


def bundle_space(template: Path, folder: Path) -> None:
    """The package goes beside `app.py`, because a Space runs pip before its repository is there."""
    if not all((template / name).is_file() for name in _SPACE_FILES):
        raise InputError(
            f"{template} is not the project's space folder. Run this in a clone, or name it with --template."
        )
    if folder.exists() and any(folder.iterdir()) and not _is_bundle(folder):
        raise InputError(f"{folder} exists and is not a Space bundle. Pick another folder.")
    shutil.rmtree(folder / _PACKAGE, ignore_errors=True)
    shutil.copytree(str(files(_PACKAGE)), folder / _PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _SPACE_FILES:
        shutil.copy(template / name, folder)
    (folder / "requirements.txt").write_text(_requirements((template / "requirements.txt").read_text("utf-8")))
    (folder / "crystal.py").write_text(METRIC_SCRIPT)


def _requirements(pins: str) -> str:
    """The template's pins, and every other dependency that pyproject.toml gave the installed package."""
    pinned = re.findall(r"^[\w.-]+", pins, re.MULTILINE)
    needed = (one for one in requires("crystal-bench") or () if "extra ==" not in one)
    return "\n".join([pins.rstrip(), *(one for one in needed if re.split(r"[^\w.-]", one)[0] not in pinned)]) + "\n"


def push_space(folder: Path, repository: str, public: bool) -> str:
    if not _is_bundle(folder):
        raise InputError(f"{folder} is not a Space bundle. Make one with `crystal space bundle {folder}`.")
    api = HfApi()
    with explaining_hub_errors(repository):
        address = _create_repository(
            api, repository, "space", public, space_sdk="gradio", space_hardware=SpaceHardware.ZERO_A10G
        )
        name = address.repo_id
        api.upload_folder(
            repo_id=name,
            repo_type="space",
            folder_path=folder,
            allow_patterns=[*_SPACE_FILES, "crystal.py", f"{_PACKAGE}/*"],
            ignore_patterns="*.pyc",
            delete_patterns=f"{_PACKAGE}/*",
        )
        # evaluate looks for a script named after the repository.
        script = f"{name.rpartition('/')[2]}.py"
        if not (folder / script).exists():
            api.upload_file(
                path_or_fileobj=METRIC_SCRIPT.encode(), path_in_repo=script, repo_id=name, repo_type="space"
            )
        api.request_space_hardware(name, SpaceHardware.ZERO_A10G)
    return str(address)


def _is_bundle(folder: Path) -> bool:
    return (folder / "crystal.py").is_file() and (folder / _PACKAGE).is_dir()
