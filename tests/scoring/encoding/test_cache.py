import subprocess
import sys

import pytest
from support.commands import run_python
from support.servers import wait_until

from crystal_bench.scoring.encoding.cache import DiskCache

WRITER = """
from crystal_bench.scoring.encoding.cache import DiskCache
for batch in range({batches}):
    keys = [f"{name}{{batch}}/{{item}}" for item in range(20)]
    DiskCache("n").put({{key: key.encode() * 300 for key in keys}})
"""


def keys(name, batches):
    return [f"{name}{batch}/{item}" for batch in range(batches) for item in range(20)]


@pytest.fixture(autouse=True)
def file(monkeypatch, tmp_path):
    monkeypatch.setenv("CRYSTAL_CACHE", str(tmp_path))
    return tmp_path / "cache-v1.sqlite"


def test_namespaces_are_apart():
    DiskCache("one").put({"text": b"value"})
    assert (DiskCache("one").get(["text"]), DiskCache("two").get(["text"])) == ({"text": b"value"}, {})


def test_two_writers_lose_nothing():
    writers = [subprocess.Popen([sys.executable, "-c", WRITER.format(name=name, batches=40)]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    wanted = keys("a", 40) + keys("b", 40)
    assert DiskCache("n").get(wanted) == {key: key.encode() * 300 for key in wanted}


def test_a_killed_writer_leaves_only_right_values(file):
    writer = subprocess.Popen([sys.executable, "-c", WRITER.format(name="a", batches=5_000)])
    wait_until(lambda: file.exists() and file.stat().st_size > 1_000_000, "the cache grew", writer)
    writer.kill()
    writer.wait()
    found = DiskCache("n").get(keys("a", 200))
    assert found
    assert all(value == key.encode() * 300 for key, value in found.items())


def test_a_full_disk_only_warns():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))"
    assert "Scores are unaffected" in run_python(limit + WRITER.format(name="a", batches=10)).err
    assert DiskCache("n").get(["a0/0"]) == {"a0/0": b"a0/0" * 300}


def test_a_changed_value_is_a_miss(file):
    DiskCache("n").put({"text": b"the right value"})
    file.write_bytes(file.read_bytes().replace(b"right", b"wrong"))
    assert DiskCache("n").get(["text"]) == {}


def test_a_damaged_file_is_replaced(file, caplog):
    file.write_bytes(b"rubbish" * 1000)
    cache = DiskCache("n")
    assert cache.get(["text"]) == {}
    cache.put({"text": b"value"})
    assert cache.get(["text"]) == {"text": b"value"}
    assert "Scores are unaffected" in caplog.text


def test_a_cache_that_cannot_be_written_only_warns(file, monkeypatch, caplog):
    file.touch()
    monkeypatch.setenv("CRYSTAL_CACHE", str(file / "below-a-file"))
    DiskCache("n").put({"text": b"value"})
    assert "Scores are unaffected" in caplog.text


def test_the_oldest_entries_leave_at_the_size_limit(file, monkeypatch):
    monkeypatch.setenv("CRYSTAL_CACHE_MB", "1")
    cache = DiskCache("n")
    for batch in range(20):
        cache.put({f"{batch}/{item}": bytes(3_000) for item in range(50)})
    assert file.stat().st_size <= 1_000_000
    assert list(cache.get(["0/0", "19/49"])) == ["19/49"]
