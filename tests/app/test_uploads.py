import json
from pathlib import Path

import pytest
from support.commands import ROOT, run_python, write_jsonl
from support.servers import Handler, serving

from crystal_bench import Scorer
from crystal_bench.app.uploads import score_uploads
from crystal_bench.datasets.sample.rows import sample_question, sample_rows, with_a_wrong_step
from crystal_bench.errors import InputError

# The Space under the real `spaces` patches, where CUDA seems to be there and fails when it is used.
UPLOADS_ON_ZEROGPU = """
import json, pathlib
import torch
# The patches replace these, which a build for the CPU lacks.
torch.version.cuda = torch.version.cuda or "12.8"
torch._C._cuda_init = getattr(torch._C, "_cuda_init", None)
torch.cuda._is_in_bad_fork = bool
import app
assert torch.cuda.is_available()
from crystal_bench.app.remote import RemoteEncoder
from crystal_bench.app.uploads import score_uploads
from crystal_bench.encoding.transformer import TransformerEncoder
from crystal_bench.inputs.questions import to_question

encoder, calls = TransformerEncoder(app.MODEL, "cpu"), []
def lent(texts):
    calls.append(texts)
    return encoder.encode_noting_cuts(texts)
rows = [to_question({"reference_steps": ["The gate is open.", f"Box {n} is red."], "answer": "1"}, n) for n in range(3)]
def summary(gpu):
    files = [pathlib.Path("a.jsonl"), pathlib.Path("b.jsonl")]
    scored = score_uploads(files, None, rows, True, RemoteEncoder("paper", gpu), lambda *_: None)
    return json.loads(pathlib.Path(scored.downloads()[-1]).read_text())["runs"]["a"]
print(json.dumps([summary(lent), summary(app.encode_batch), len(calls)]))
"""


def test_an_upload_makes_one_gpu_call_and_goes_on_without_it(crystal, tmp_path):
    for name in ("a.jsonl", "b.jsonl"):
        write_jsonl(name, [{"id": n, "response": f"The gate is shut. Box {n} is red. Answer: 1"} for n in range(3)])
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
    lent, refused, calls = json.loads(outcome.out.splitlines()[-1])
    assert (calls, asked) == (1, ["/schedule"])
    assert 0 < lent["verified_f1"] == refused["verified_f1"] < 1
    assert ["scored on the CPU" in " ".join(one["notes"]) for one in (lent, refused)] == [False, True]


def test_a_message_names_no_flag(crystal):
    write_jsonl("p.jsonl", [{"id": 0, "text_of_mine": "Answer: 1"}])
    write_jsonl("r.jsonl", [{"id": 0, "answer": "1"}])
    with pytest.raises(InputError, match="Mend the file") as caught:
        score_uploads([Path("p.jsonl")], Path("r.jsonl"), [], False, None, print)
    assert "--" not in str(caught.value)


def test_every_example_with_a_wrong_step_has_it_caught():
    responses = [with_a_wrong_step(sample_question(position)) for position in range(12)]
    samples = Scorer(verify=True).score(responses, list(sample_rows(12))).samples
    assert [(sample.exact_correct, sample.first_error is None) for sample in samples] == [(True, False)] * 12
