import re

import pytest
import trl
from support.commands import BIN, ROOT, run_process
from typer.main import get_command

from crystal_bench.cli import app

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


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem)
def test_python_snippets_run(crystal, tiny_model, page):
    assert crystal("setup", "--sample", "--rows", 6).code == 0
    names = {}
    if page.stem == "training":
        names = {
            "model": str(tiny_model(vision=True)),
            "args": trl.GRPOConfig("out", use_cpu=True, bf16=False, report_to="none"),
        }
    for snippet in blocks(page, "python"):
        exec(snippet, names)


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
