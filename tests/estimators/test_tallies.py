import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import betaincinv
from scipy.stats import binom, binomtest, nbinom

from salexp.estimators.cell import Stop
from salexp.estimators.importance import Weights
from salexp.estimators.intervals import clopper_pearson
from salexp.estimators.plain import Counts, Errors


@pytest.mark.parametrize(("errors", "trials"), [(0, 1000), (1, 10), (200, 10**7), (30, 30)])
def test_intervals_are_clopper_pearson(errors, trials):
    assert clopper_pearson(errors, trials, 0.025) == pytest.approx(
        binomtest(errors, trials).proportion_ci(), rel=1e-6
    )


@pytest.mark.parametrize(("max_errors", "max_trials"), [(200, 100_000), (10, 20_000), (1, 5000)])
def test_intervals_cover_under_the_stopping_rule(max_errors, max_trials):
    stopped_at, short_of = np.arange(max_errors, max_trials + 1), np.arange(max_errors)
    errors = np.r_[np.full(len(stopped_at), max_errors), short_of]
    trials = np.r_[stopped_at, np.full(max_errors, max_trials)]
    low, high = np.array(
        [clopper_pearson(*pair, 0.025) for pair in zip(errors.tolist(), trials.tolist(), strict=True)]
    ).T
    assert low[0] == pytest.approx(betaincinv(max_errors, 1, 0.025))
    for p in np.geomspace(0.5, 1e-4, 1000):
        covers = (low <= p) & (p <= high)
        # Stopping times that cover are one run, so their chance is a difference of two tails.
        run = stopped_at[covers[: len(stopped_at)]] - max_errors
        assert (np.diff(run) == 1).all()
        early = np.diff(nbinom.cdf([run[0] - 1, run[-1]], max_errors, p)).item() if len(run) else 0
        assert early + binom.pmf(short_of[covers[len(stopped_at) :]], max_trials, p).sum() >= 0.94


@given(st.lists(st.integers(0, 2), min_size=1), st.integers(1, 9), st.none() | st.integers(1, 6))
def test_batches_cannot_change_a_tally(missed, size, max_errors):
    stop, missed = Stop(max_trials=len(missed), max_errors=max_errors), np.array(missed)
    seen = [Counts()]
    while not seen[-1].done(stop):
        batch = missed[seen[-1].trials :][:size]
        seen.append(
            seen[-1].extended(Errors(len(batch), np.flatnonzero(batch), *[batch[batch > 0]] * 2), stop)
        )
    errors = np.flatnonzero(missed)
    trials = errors[max_errors - 1] + 1 if max_errors and len(errors) >= max_errors else len(missed)
    assert (seen[-1].trials, seen[-1].errors) == (trials, np.count_nonzero(missed[:trials]))
    assert seen[-1].missed == missed[:trials].sum()
    assert all(tally.within(stop) for tally in seen)


def test_degenerate_weights_give_no_interval():
    even = Weights(trials=10_000, errors=5000, log_largest=-50, total=2500, squares=1700)
    assert even.columns(1)["p_error"] == pytest.approx(np.exp(-50) / 4)
    one_giant = even + Weights(trials=1, errors=1, log_largest=-44, total=1, squares=1)
    assert one_giant.columns(1) == {"trials": 10_001, "errors": 5001, "status": "unresolved"}
    assert not one_giant.done(Stop(max_trials=10**6, relative_error=0.5))
