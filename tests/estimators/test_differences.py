import math
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from salexp.estimators.cell import Stop
from salexp.estimators.differences import mcnemar, paired_interval
from salexp.estimators.plain import Counts, Errors
from salexp.estimators.together import JointCounts, JointErrors

interval = cache(lambda *counts: paired_interval(*counts, 0.025))


@pytest.mark.parametrize(("a", "b"), [(0, 0), (1, 0), (4, 4), (3, 9), (200, 160), (0, 2000), (4000, 1000)])
def test_the_p_value_is_the_binomial_tail(a, b):
    ways = min(2 * sum(math.comb(a + b, count) for count in range(min(a, b) + 1)), 2 ** (a + b))
    assert mcnemar(a, b).p_value == pytest.approx(ways / 2 ** (a + b), rel=1e-9, abs=0)
    assert mcnemar(a, b).log10_p_value == pytest.approx(math.log10(ways) - (a + b) * math.log10(2), abs=1e-9)


@pytest.mark.parametrize(
    ("a", "b", "trials"), [(0, 0, 9), (1, 1, 3), (9, 1, 1000), (99, 100, 200), (999, 1000, 251_700_000)]
)
def test_the_ends_are_quantiles_of_dirichlet_draws(a, b, trials):
    low, high = interval(a, b, trials)
    for counts, end, below in [((a, b + 1), low, 0.025), ((a + 1, b), high, 0.975)]:
        gammas = np.random.default_rng(0).gamma([*counts, trials - a - b], size=(100_000, 3))
        assert np.mean(gammas @ [1, -1, 0] / gammas.sum(axis=1) < end) == pytest.approx(below, abs=0.002)


def test_the_interval_leaves_out_0_just_when_the_test_rejects():
    for a, b in np.ndindex(16, 8):
        for trials in (max(a + b, 1), 10**9):
            low, high = interval(a, b, trials)
            assert -1 <= low <= (a - b) / trials <= high <= 1 and low < high
            assert (low > 0 or high < 0) == (mcnemar(a, b).p_value < 0.05)


def endings(chances, max_errors, max_trials):
    """The exact law of (only a, only b, trials), given the chances that a, b or both err."""
    running, ended = {(0, 0, 0): 1.0}, defaultdict(float)
    for trials in range(1, max_trials + 1):
        before, running = running, defaultdict(float)
        for (a, b, both), weight in before.items():
            steps = [(a + 1, b, both), (a, b + 1, both), (a, b, both + 1), (a, b, both)]
            for step, chance in zip(steps, [*chances, 1 - sum(chances)], strict=True):
                if max(step[:2]) + step[2] == max_errors or trials == max_trials:
                    ended[*step[:2], trials] += weight * chance
                else:
                    running[step] += weight * chance
    return ended


@pytest.mark.parametrize("max_errors", [1, 4, 8])
def test_the_stopping_rule_keeps_coverage_and_size(max_errors):
    equal = [(0.5, 0.5, 0), (0.25, 0.25, 0), (0.3, 0.3, 0.1), (0.01, 0.01, 0.4)]
    for chances in [*equal, (0.31, 0.3, 0), (0.02, 0, 0), (0.6, 0, 0.1), (0.1, 0.7, 0.05)]:
        law, truth = endings(chances, max_errors, 20), chances[0] - chances[1]
        assert sum(p for end, p in law.items() if interval(*end)[0] <= truth <= interval(*end)[1]) >= 0.95
        assert truth or sum(p for end, p in law.items() if mcnemar(*end[:2]).p_value <= 0.05) <= 0.05


@given(
    st.integers(0, 999), st.integers(1, 20), st.lists(st.none() | st.integers(1, 9), min_size=2, max_size=4)
)
def test_batches_cannot_change_the_pairs(seed, size, limits):
    rng = np.random.default_rng(seed)
    erred = rng.random((len(limits), 40)) < 0.3
    stops = tuple(Stop(max_trials=int(rng.integers(1, 41)), max_errors=limit) for limit in limits)
    zeros = np.zeros((len(stops), len(stops)), int)
    joint = JointCounts(stops=stops, counts=(Counts(),) * len(stops), errors=zeros, shared=zeros)
    while joint.running:
        runs = (own[joint.trials : stop.max_trials][:size] for own, stop in zip(erred, stops, strict=True))
        found = [Errors(len(run), np.flatnonzero(run), run[run], run[run]) for run in runs]
        joint = joint.extended(JointErrors(size, dict(enumerate(found))), stops[0])
    ends = [
        min([stop.max_trials, *(np.flatnonzero(own.cumsum() == stop.max_errors) + 1)])
        for own, stop in zip(erred, stops, strict=True)
    ]
    for pair in np.ndindex(len(stops), len(stops)):
        a, b = erred[list(pair), : min(ends[cell] for cell in pair)]
        assert joint.pair(*pair) == (len(a), a.sum(), b.sum(), (a & ~b).sum(), (b & ~a).sum())
