import re
from functools import partial
from pathlib import Path

import pytest
import trl
from support.commands import BIN, ROOT, run_process
from typer.main import get_command

from crystal_bench.cli import app
from crystal_bench.encoding.reader import DEFAULT_READER

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
SMALL_TRAINING = {
    "use_cpu": True,
    "bf16": False,
    "activation_checkpointing": False,
    "report_to": "none",
    "num_generations": 2,
    "per_device_train_batch_size": 2,
    "max_completion_length": 8,
}
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *(ROOT / name / "README.md" for name in ("metric", "trainer")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_readmes_commands_run(tmp_path):
    outcome = run_process(
        "bash", "-ec", "".join(blocks(ROOT / "README.md", "bash")), cwd=tmp_path, PATH=f"{BIN}:/usr/bin:/bin"
    )
    assert outcome.code == 0, outcome.err
    assert "Verified F1" in outcome.out


def test_the_worked_example_of_checks_prints_what_its_page_shows(crystal, monkeypatch):
    monkeypatch.setattr("crystal_bench.checking.fact_checker.DEFAULT_READER", DEFAULT_READER)
    page = ROOT / "docs" / "checks.md"
    for name, text in zip(("invoices.csv", "responses.csv"), blocks(page, "csv"), strict=True):
        Path(name).write_text(text)
    printed = crystal(*blocks(page, "bash")[0].split()[1:]).out
    assert set(blocks(page, "text")[0].splitlines()) <= set(printed.splitlines())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem)
def test_python_snippets_run(crystal, tiny_model, monkeypatch, capsys, page):
    """Training takes a tiny model, and one step in each phase."""
    assert crystal("setup", "--sample", "--rows", 6).code == 0
    monkeypatch.setattr(trl, "GRPOConfig", partial(trl.GRPOConfig, **SMALL_TRAINING))
    names = {"model": str(tiny_model(vision=True)), "args": trl.GRPOConfig("out")}
    for snippet in blocks(page, "python"):
        exec(re.sub(r"_steps=\d+", "_steps=1", snippet).replace(f'"{SMOLVLM}"', "model"), names)
    if page == ROOT / "README.md":
        assert blocks(page, "text")[0] in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_documented_commands_options_and_links_exist(page):
    for line in re.findall(r"^crystal ([^#\n]*)", "".join(blocks(page, "sh")).replace("\\\n", ""), re.MULTILINE):
        command, words = get_command(app), line.split()
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert set(re.findall(r"--[\w-]+", line)) <= {
            name for option in command.params for name in (*option.opts, *option.secondary_opts)
        }
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()
