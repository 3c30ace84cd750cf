"""Download the models that most tests use, so that no test fails on a first request."""

from commands import SMALL_ENCODER, SMALL_READER

from crystal_bench import Scorer

for scorer in (Scorer(verify=True), Scorer(SMALL_ENCODER, verifier=SMALL_READER)):
    scorer.score([["The door is shut."]], [["The door is closed."]])
