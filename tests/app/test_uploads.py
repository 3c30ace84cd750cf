import json
from pathlib import Path

import pytest
from support.commands import ROOT, run_python, write_jsonl
from support.servers import Handler, serving

from crystal_bench import Scorer
from crystal_bench.app.catalogue import open_catalogue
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

def lent(predictions, references, verify):
    return app.Scorer(verify=verify, device="cpu").score(predictions, references)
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
    assert ["scored on the CPU" in " ".join(one["notes"]) for one in (lent, refused)] == [False, True]


@pytest.mark.parametrize(
    ("files", "mend"),
    [
        (("odd.jsonl", "r.jsonl"), "Rename yours to 'response'."),
        (("p.jsonl", None), "No references were uploaded"),
        (("r.jsonl", "p.jsonl"), "seem to be swapped"),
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
