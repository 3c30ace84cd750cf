import json
from pathlib import Path

import gradio
import pytest
from support.commands import ROOT, run_python, write_jsonl
from support.servers import Handler, serving

from crystal_bench import Scorer
from crystal_bench.app.catalogue import open_catalogue
from crystal_bench.app.remote import LentGpuScorer, seconds_needed
from crystal_bench.app.uploads import score_uploads
from crystal_bench.datasets.location import Location
from crystal_bench.errors import InputError

# The Space under the real `spaces` patches, where CUDA seems to be there and fails when it is used.
UPLOADS_ON_ZEROGPU = """
import json, pathlib
import torch
# The patches replace these, which a build for the CPU lacks.
torch.version.cuda = torch.version.cuda or "12.8"
torch._C._cuda_init = getattr(torch._C, "_cuda_init", None)
torch.cuda._is_in_bad_fork = bool
import crystal_bench.scoring.encoding.reader as reader
reader.DEFAULT_READER = "cross-encoder/nli-deberta-v3-xsmall"
import app
assert torch.cuda.is_available()
from crystal_bench.app.catalogue import Catalogue
from crystal_bench.app.remote import LentGpuScorer
from crystal_bench.app.uploads import score_uploads
from crystal_bench.scoring.inputs.questions import to_question

def lent(attempts, verify):
    return app.Scorer(verify=verify, device="cpu").score_attempts(attempts)
rows = [to_question({"reference_steps": ["The gate is open.", f"Box {n} is red."], "answer": "1"}, n) for n in range(3)]
def summary(gpu):
    scorers = {True: LentGpuScorer(gpu, True)}
    scored = score_uploads([pathlib.Path("a.jsonl")], None, Catalogue("", rows), scorers, True, print)
    return json.loads(pathlib.Path(scored.downloads()[-1]).read_text())["runs"]["a"]
print(json.dumps([summary(lent), summary(app.score_on_gpu)]))
"""


def test_an_upload_goes_on_when_the_gpu_is_refused(crystal, tmp_path):
    write_jsonl("a.jsonl", [{"id": n, "response": f"The gate is shut. Box {n} is red. Answer: 1"} for n in range(3)])
    asked = []

    class BusyScheduler(Handler):
        def do_POST(self):
            asked.append(self.path.partition("?")[0])
            self.reply(503)

    with serving(BusyScheduler) as scheduler:
        zero_gpu = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": scheduler}
        outcome = run_python(
            UPLOADS_ON_ZEROGPU, tmp_path, PYTHONPATH=str(ROOT / "space"), CRYSTAL_CACHE_MB="0", **zero_gpu
        )
    lent, refused = json.loads(outcome.out.splitlines()[-1])
    assert set(asked) == {"/schedule"}
    assert 0 < lent["verified_f1"] == refused["verified_f1"] < 1
    assert ["The GPU was refused" in " ".join(one["notes"]) for one in (lent, refused)] == [False, True]


@pytest.mark.parametrize(
    ("title", "said"),
    [("ZeroGPU quota exceeded", "The GPU was refused"), ("ZeroGPU worker error", "Scoring failed on the GPU")],
)
def test_a_large_file_is_scored_in_parts_that_a_visitor_can_have(scorer, title, said):
    asked = []

    def lent(attempts, verify):
        asked.append((len(attempts), seconds_needed(attempts, verify)))
        if len(asked) > 2:
            raise gradio.Error("No.", title=title)
        return scorer.score_attempts(attempts)

    steps = [[f"Box {n % 3} is red."] * 100 for n in range(1_000)]
    report = LentGpuScorer(lent, False).score(steps, steps)
    assert [count for count, _ in asked] == [400, 400, 200]
    assert max(seconds for _, seconds in asked) * 1.5 < 120 / 2
    assert (len(report.samples), report.summary["match_f1"]) == (1_000, 1)
    assert report.summary["notes"][0].startswith(said)
    assert "200 of 1,000 samples were scored on the CPU" in report.summary["notes"][0]


def test_steps_in_a_column_of_another_name_get_their_mend_on_the_page(crystal, scorer):
    files = [write_jsonl(Path("p.jsonl"), [{"id": "a", "response": "Answer: 1"}])]
    references = write_jsonl(Path("r.jsonl"), [{"id": "a", "answer": "1", "my_chain": "It is one."}])
    scored = score_uploads(files, references, open_catalogue(Location()), {False: scorer}, False, print)
    assert scored.notes == [
        "r.jsonl has no reference steps. If one of 'my_chain' holds them, rename it to reference_steps."
    ]


@pytest.mark.parametrize(
    ("files", "mend"),
    [
        (("odd.jsonl", "r.jsonl"), "Rename yours to 'response'."),
        (("p.jsonl", None), "No references were uploaded"),
        (("r.jsonl", "p.jsonl"), "^The two files seem to be swapped"),
        (("r.jsonl", None), "upload it under References"),
    ],
)
def test_a_message_has_the_mend_and_names_no_flag(crystal, files, mend):
    write_jsonl("odd.jsonl", [{"id": "a", "text_of_mine": "Answer: 1"}])
    write_jsonl("p.jsonl", [{"id": "a", "response": "Answer: 1"}])
    write_jsonl("r.jsonl", [{"id": "a", "answer": "1"}])
    with pytest.raises(InputError, match=mend) as caught:
        score_uploads([Path(files[0])], files[1] and Path(files[1]), open_catalogue(Location()), Scorer(), False, print)
    assert "--" not in str(caught.value)
