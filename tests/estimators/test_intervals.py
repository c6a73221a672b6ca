import math

import numpy as np
import pytest

from salexp.estimators.intervals import clopper_pearson

TRIALS = np.geomspace(10, 1e12, 20).round().astype(int).tolist()


def at_most(errors, trials, rate):
    """The binomial tail, summed term by term with nothing from SciPy."""
    counts = np.arange(errors + 1)
    steps = np.log((trials - counts[:-1]) * rate / (counts[:-1] + 1)).astype(np.longdouble)
    return float(np.exp(np.append(0, steps.cumsum()) + (trials - counts) * math.log1p(-rate)).sum())


def assert_inverts_the_tails(errors, trials, tail):
    low, high = clopper_pearson(errors, trials, tail)
    assert low <= errors / trials <= high
    assert low == 0 if errors == 0 else 1 - at_most(errors - 1, trials, low) == pytest.approx(tail, rel=1e-6)
    assert high == 1 if errors == trials else at_most(errors, trials, high) == pytest.approx(tail, rel=1e-6)


@pytest.mark.parametrize("tail", [0.025, 0.004])
@pytest.mark.parametrize("trials", [*TRIALS, 251_700_000])
def test_the_ends_invert_the_binomial_tails(trials, tail):
    # SciPy's own inverse fails around 1000 errors.
    for errors in [*range(12), 200, *range(997, 1003), *np.geomspace(12, 20_000, 25).astype(int).tolist()]:
        assert_inverts_the_tails(min(errors, trials), trials, tail)
