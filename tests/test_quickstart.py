import os

import nbformat
from nbclient import NotebookClient
from support.commands import BIN, ROOT, SMALL_READER


def test_the_notebook_runs_on_a_few_rows(tiny_model, tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "examples" / "quickstart.ipynb", as_version=4)
    notebook.cells[1].source += f"""
MODEL, QUESTIONS = {str(tiny_model(vision=True))!r}, 3
import crystal_bench.scoring.encoding.reader as reader
reader.DEFAULT_READER = {SMALL_READER!r}
"""
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        out.data for cell in notebook.cells for out in cell.get("outputs", ()) if out.output_type == "execute_result"
    ]
    _, report, worst, sample, comparison, rewards = shown
    assert "95% interval" in report["text/html"] and report["text/plain"].startswith("Report(3 samples")
    assert "reason" in worst["text/html"] and "p_holm" in comparison["text/html"]
    assert '<img class="picture"' in sample["text/html"]
    assert rewards["text/plain"] == "[1.0, 0.65]"
