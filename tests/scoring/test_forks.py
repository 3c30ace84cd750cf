from support.commands import SMALL_ENCODER, SMALL_READER, run_python

FORKS = f"""
import os, signal
from crystal_bench import Scorer

def score(gate):
    scorer = Scorer({SMALL_ENCODER!r}, verifier={SMALL_READER!r})
    row = dict(reference_steps=[f"Gate {{gate}} is closed."], answer="2x")
    summary = scorer.score([dict(reasoning_steps=[f"Gate {{gate}} is shut."], answer="x + x")], [row]).summary
    return summary["match_f1"] == summary["accuracy"] == 1

assert score("B")
if not (child := os.fork()):
    signal.alarm(90)
    os._exit(0 if score("C") else 1)
print(os.waitpid(child, 0)[1], score("D"))
"""
HOOKS = """
import os, sys

callers = []
os.register_at_fork = lambda **hooks: callers.append(sys._getframe(1).f_globals["__name__"])
import crystal_bench, crystal_bench.training
print([name for name in callers if name.startswith("crystal_bench")])
"""


def test_a_forked_child_scores_and_so_does_its_parent():
    assert run_python(FORKS, CRYSTAL_CACHE_MB="0", OMP_NUM_THREADS="2").out.split() == ["0", "True"]


def test_importing_the_package_installs_no_fork_hook():
    assert run_python(HOOKS).out.strip() == "[]"
