"""Where references are: in a file, a dataset folder or on the Hub. When the Hub refuses, say what to do."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crystal_bench.datasets.card import DEFAULT_FOLDER, read_manifest
from crystal_bench.datasets.file_formats import FILE_TYPES
from crystal_bench.errors import InputError, some_of
from crystal_bench.scoring.inputs.columns import REFERENCES, Columns

UPSTREAM = "waybarrios/CRYSTAL"
HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")

_SAMPLE_HINT = "To try things without it, run `crystal setup --sample` and pass `--references crystal`."
# By name, because huggingface-hub 0, 1 and 2 each bring another HTTP client.
_NETWORK_ERRORS = {("requests", "RequestException"), ("httpx", "TransportError"), ("httpx2", "TransportError")}


@dataclass(frozen=True, slots=True)
class Source:
    """A dataset's splits, unread. `revision` is its commit, if it is on the Hub. `is_saved` means by `save_to_disk`."""

    name: str
    revision: str | None
    splits: dict[str, Any]
    is_saved: bool = False


def is_hub_id(name: str) -> bool:
    return bool(HUB_ID.fullmatch(name)) and not Path(name).exists()


def open_source(name: str, columns: Columns | None = None) -> Source:
    """With `columns`, Parquet files are read without the columns that it passes over."""
    import datasets

    if not is_hub_id(name) and not Path(name).is_dir():
        raise InputError(f"{name} is neither a folder nor a Hub id such as {UPSTREAM}.")
    saved = sorted(Path(name).glob("*/state.json")) or list(Path(name).glob("state.json"))
    if saved:
        return Source(name, None, {_split_name(state, name): _open_saved(state) for state in saved}, True)
    with explaining_hub_errors(name):
        revision = hub_revision(name)
        try:
            builder = datasets.load_dataset_builder(name, revision=revision)
        except (datasets.data_files.EmptyDatasetError, datasets.exceptions.DataFilesNotFoundError, ValueError) as error:
            raise InputError(f"{name} holds no dataset that can be loaded: {error}") from error
        narrowed = {}
        if columns and builder.name == "parquet":
            present = builder.info.features or next(iter(builder.as_streaming_dataset().values())).features
            wanted = columns.to_read(present.arrow_schema)
            narrowed = {"columns": wanted, "features": datasets.Features({name: present[name] for name in wanted})}
        return Source(name, revision, dict(datasets.load_dataset(name, revision=revision, streaming=True, **narrowed)))


@contextmanager
def explaining_hub_errors(name: str) -> Iterator[None]:
    from huggingface_hub import errors

    hint = f" {_SAMPLE_HINT}" if name == UPSTREAM else ""
    access = f"Accept its terms at https://huggingface.co/datasets/{name}, and log in with `hf auth login`."
    try:
        yield
    except errors.GatedRepoError as error:
        cause = "you are not logged in" if error.response.status_code == 401 else "your account has no access yet"
        raise InputError(f"{name} is gated, and {cause}. {access}{hint}") from error
    except errors.RepositoryNotFoundError as error:
        mend = access if name == UPSTREAM else "Check the name. If it is private, log in with `hf auth login`."
        raise InputError(f"{name} is not a local path, and was not found on the Hub. {mend}{hint}") from error
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        mend = access if name == UPSTREAM else "Log in with `hf auth login`, with a token that has the rights for this."
        raise InputError(
            f"The Hub answered {status} for {name}. {'Try again later.' if status >= 429 else mend}{hint}"
        ) from error
    except Exception as error:
        if not _is_network_error(error):
            raise
        first_time = f" The first time, also: {access}" if name == UPSTREAM else ""
        raise InputError(
            f"The Hub could not be reached for {name} ({error}). Check the network.{first_time}{hint}"
        ) from error


def hub_revision(name: str) -> str | None:
    """Return a Hub dataset's commit, or None for a local path."""
    if not is_hub_id(name):
        return None
    from huggingface_hub import HfApi

    # `datasets` raises the same error for a gated and a missing repository, so the Hub is asked first.
    api = HfApi()
    api.auth_check(name, repo_type="dataset")
    return api.dataset_info(name).sha


def _is_network_error(error: Exception) -> bool:
    """`ConnectionError` includes the Hub's offline mode."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(error).__mro__}
    return isinstance(error, ConnectionError) or not kinds.isdisjoint(_NETWORK_ERRORS)


def _split_name(state: Path, root: str) -> str:
    return (
        str(json.loads(state.read_text()).get("_split") or "test") if state.parent == Path(root) else state.parent.name
    )


def _open_saved(state: Path) -> Any:
    """Stream a `save_to_disk` folder: mapping it into memory would count every image against the process."""
    import datasets

    files = [str(state.parent / file["filename"]) for file in json.loads(state.read_text())["_data_files"]]
    return datasets.load_dataset("arrow", data_files=files, split="train", streaming=True)


@dataclass(frozen=True, slots=True)
class Location:
    """Where references are. Without a name, that is the benchmark, and never the sample."""

    name: str | None = None
    split: str | None = None
    columns: Columns = REFERENCES
    images: Path | None = None
    """The folder that holds a file's pictures. The default is the file's own."""

    def resolved(self) -> str:
        if self.name is None:
            manifest = read_manifest(DEFAULT_FOLDER)
            return str(DEFAULT_FOLDER) if manifest and manifest.kind == "benchmark" else UPSTREAM
        path = Path(self.name)
        loose = [file for suffix in FILE_TYPES if (file := path / f"references{suffix}").is_file()]
        return str(loose[0]) if len(loose) == 1 and not read_manifest(path) else self.name


def is_file_name(name: str) -> bool:
    path = Path(name)
    return not path.is_dir() and (path.suffix.lower() in FILE_TYPES or not is_hub_id(name))


def pick_split(name: str, split: str | None, splits: Mapping[str, Any]) -> str:
    chosen = split or (next(iter(splits)) if len(splits) == 1 else "test")
    if chosen not in splits:
        raise InputError(f"{name} has no {chosen!r} split. It has {some_of(splits)}; pick one with --split.")
    return chosen
