from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from crystal_bench.scoring.inputs.difficulty import complexity, level
from crystal_bench.scoring.matching import align, kendall_share, longest_increasing
from crystal_bench.scoring.statistics import bootstrap_intervals, rate_intervals

SHAPES = st.tuples(st.integers(0, 6), st.integers(1, 6))


@given(arrays(np.float32, SHAPES, elements=st.sampled_from([0.0, 0.25, 0.5, 0.75, 1.0])))
def test_matching_follows_the_papers_rule_with_its_ties(similarity):
    expected = {}
    for value, row, column in sorted(((value, *cell) for cell, value in np.ndenumerate(similarity)), reverse=True):
        if value > 0.25 and row not in expected and column not in expected.values():
            expected[row] = column
    rows, columns = similarity.shape
    matches = align(["p"] * rows, ["r"] * columns, similarity, 0.25).matches
    assert {match.predicted: match.reference for match in matches} == expected


@given(st.permutations(range(7)))
def test_order_measures_agree_with_brute_force_and_scipy(positions):
    rising = [list(run) for size in range(8) for run in combinations(positions, size) if list(run) == sorted(run)]
    assert longest_increasing(positions) in rising
    assert len(longest_increasing(positions)) == max(map(len, rising))
    assert kendall_share(positions) == pytest.approx((stats.kendalltau(positions, range(7)).statistic + 1) / 2)


def test_intervals_agree_with_scipy():
    scores = np.random.default_rng(1).random(400)
    expected = stats.bootstrap((scores,), np.mean, method="percentile", rng=0).confidence_interval
    assert bootstrap_intervals(scores[:, None])[0] == pytest.approx(expected, abs=0.004)


def test_complexity_by_the_formula():
    question = "Look closely. How many cars are not red?"
    length = (40 / 1000 + 8 / 150) / 2
    terms = 0.10 - 0.15 + 0.15 - 0.05 + 0.10
    assert complexity(question, "3", 10) == pytest.approx(0.4 * 0.5 + 0.2 * length + 0.2 * terms)
    assert [level(score) for score in (0.269, 0.27, 0.419, 0.42)] == ["easy", "medium", "medium", "hard"]


def test_two_like_questions_give_no_narrow_interval():
    low, high = rate_intervals({"checks_done": [[0.82], [0.83]]})["checks_done"]
    assert low < 0.3 and high > 0.95
