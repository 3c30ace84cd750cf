import re
from functools import partial
from pathlib import Path

import pytest
import trl
from PIL import Image
from support.commands import BIN, ROOT, SMALL_ENCODER, run_process, write_jsonl
from typer.main import get_command

from crystal_bench.cli import app
from crystal_bench.scoring.encoding.reader import DEFAULT_READER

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
    monkeypatch.setattr("crystal_bench.scoring.encoding.reader.DEFAULT_READER", DEFAULT_READER)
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


# These need a model, a judge, the Hub or a browser. Each has tests of its own.
NEEDS_A_SERVICE = re.compile(r"--(?:step-)?judge|\b(?:run|app|push|train|import|publish|draft|review) |drafts/|runs/")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.stem)
def test_each_command_that_needs_no_model_runs(crystal, page):
    lines = re.findall(r"^crystal ([^#\n]*)", "".join(blocks(page, "sh")).replace("\\\n", ""), re.MULTILINE)
    crystal("setup", "--sample", "--rows", 300 if "export" in "".join(lines) else 2)
    row = {
        "id": 0,
        "question": "What is due?",
        "answer": "7",
        "reference_steps": ["It is due."],
        "response": "Answer: 7",
    }
    for name in ("references.jsonl", "predictions.jsonl"):
        write_jsonl(name, [row | {"sound": True}])
    write_jsonl("candidates.jsonl", [{"candidates": [["It is due."], ["It is due."]]}])
    Path("charts").mkdir()
    Image.new("RGB", (8, 8)).save("charts/a.png")
    Path("questions.csv").write_text("question,answer,image\nWhat is due?,7,a.png\n")
    Path("space").symlink_to(ROOT / "space")
    crystal("score", "predictions.jsonl", "--references", "references.jsonl", "--out", "results")
    names = {"RUN": "results", "OLD_RUN": "results", "LABELLED": "predictions.jsonl", "PREDICTIONS": "results"}
    for line in (line for line in lines if not NEEDS_A_SERVICE.search(line)):
        words = re.sub(r"\[[^]]*]|\.\.\.", "", line).split()
        extra = ["--encoder", SMALL_ENCODER] if words[0] == "sweep" else []
        outcome = crystal(*(names.get(word, word) for word in words), *extra)
        assert outcome.code == 0, f"{line}: {outcome.err}"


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
