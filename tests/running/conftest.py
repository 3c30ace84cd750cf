import pytest
from support.commands import write_jsonl
from support.runs import KEY, arguments, rows


@pytest.fixture
def run(crystal, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    write_jsonl("r.jsonl", rows(12))
    return lambda api, *more: crystal(*arguments(api, "--api-key-env", "OPENAI_API_KEY", *more))
