"""Make a self-contained Space folder, and push it."""

import re
import shutil
from importlib.metadata import requires
from importlib.resources import files
from pathlib import Path

from huggingface_hub import HfApi, SpaceHardware

from crystal_bench.datasets.hub_source import explaining_hub_errors
from crystal_bench.errors import InputError
from crystal_bench.hub.metric_script import METRIC_SCRIPT
from crystal_bench.hub.publish import create_repository

_SPACE_FILES = ("README.md", "app.py", "requirements.txt")
_PACKAGE = "crystal_bench"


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
        address = create_repository(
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
