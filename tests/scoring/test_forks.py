import pytest
from support.commands import SMALL_ENCODER, SMALL_READER, run_python

# The main thread forks while another loads the models, and then while it scores.
FORKS = """
import itertools, os, signal, threading, time
from crystal_bench import Scorer

scorer, started, done = Scorer({encoder!r}, verifier={reader!r}), threading.Event(), threading.Event()

def score(number):
    gate = f"The gate {{number}}b is"
    return scorer.score([[f"{{gate}} shut."]], [[f"{{gate}} closed."]]).summary["match_f1"]

def keep_scoring():
    for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
        started.set()
        score(number)

signal.alarm(200)
if {main_scored_first}:
    score("first")
thread = threading.Thread(target=keep_scoring)
thread.start()
started.wait()
for attempt in range(4):
    time.sleep(0.2)
    if not (child := os.fork()):
        signal.alarm(90)
        os._exit(0 if score(f"child{{attempt}}") == 1 else 1)
    print(os.waitpid(child, 0)[1])
done.set()
thread.join()
"""


@pytest.mark.parametrize("main_scored_first", [False, True])
def test_a_child_scores_whatever_another_thread_was_doing(main_scored_first):
    code = FORKS.format(encoder=SMALL_ENCODER, reader=SMALL_READER, main_scored_first=main_scored_first)
    assert run_python(code, CRYSTAL_CACHE_MB="0", OMP_NUM_THREADS="2").out.split() == ["0"] * 4


STUCK = """
import os, threading
from crystal_bench import Scorer, forks

forks._MOST_SECONDS, inside = 0.1, threading.Event()

class Stuck:
    def encode(self, texts):
        inside.set()
        threading.Event().wait()

scorer = Scorer(Stuck())
threading.Thread(target=scorer.score, args=([["a"]], [["b"]]), daemon=True).start()
inside.wait()
if not os.fork():
    try:
        scorer.score([["a"]], [["b"]])
    except ValueError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""


def test_a_fork_that_cannot_wait_goes_on_and_its_child_says_why_it_cannot_score():
    assert "forked in the middle of scoring" in run_python(STUCK).out
