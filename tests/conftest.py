import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Set before any Hugging Face library reads them. Downloaded models stay shared; everything else is private.
SCRATCH = Path(tempfile.mkdtemp(prefix="crystal-tests-"))
SHARED = Path(os.environ.setdefault("CRYSTAL_TESTS_SHARED", str(SCRATCH)))
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_UPDATE_CHECK="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    GRADIO_ANALYTICS_ENABLED="False",
    HF_DATASETS_CACHE=str(SCRATCH / "datasets"),
    HF_MODULES_CACHE=str(SCRATCH / "modules"),
    HF_METRICS_CACHE=str(SCRATCH / "metrics"),
    CRYSTAL_CACHE=str(SCRATCH / "cache"),
    OMP_NUM_THREADS="1",
)
settings.register_profile("quick", max_examples=150, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_unconfigure():
    shutil.rmtree(SCRATCH, ignore_errors=True)


@pytest.fixture(scope="session", autouse=True)
def small_reader():
    """The default reader needs a second for each sentence. Tests of its verdicts name it. The rest get a small one."""
    from support.commands import SMALL_READER

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("crystal_bench.scoring.encoding.reader.DEFAULT_READER", SMALL_READER)
        yield


@pytest.fixture(scope="session")
def scorer():
    from crystal_bench import Scorer

    return Scorer()


@pytest.fixture
def crystal(capsys, monkeypatch, tmp_path):
    """Run the command line in this process, in an empty folder."""
    from support.commands import Outcome

    from crystal_bench.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["crystal", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def tiny_model():
    """Return a function that gives a tiny model's folder. Each is made once, whichever worker asks first."""
    from filelock import FileLock

    from crystal_bench.training.tiny import write_sample_model

    def folder(vision):
        path = SHARED / ("vision" if vision else "text")
        with FileLock(f"{path}.lock"):
            return write_sample_model(path, vision)

    return folder
