import pytest
from support.commands import write_jsonl
from support.scoring_files import ROWS


@pytest.fixture
def files(crystal):
    write_jsonl("r.jsonl", ROWS)
    write_jsonl("p.jsonl", [{"id": n, "response": f"The bar is at {7 + n}. Answer: {7 + n}"} for n in range(2)])
