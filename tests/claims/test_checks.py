import numpy as np
import pandas as pd
import pytest

from salexp.claims.checks import (
    agrees,
    falls,
    grows_at_most,
    needs_at_most,
    over,
    tends_to_exponent,
    turns,
    under,
)


def counted(errors, trials, **columns):
    rates = np.array(errors) / trials
    shared = {"method": "plain", "decoder": "mld", "n": range(1, len(errors) + 1), "trials": trials}
    return pd.DataFrame(shared | {"errors": errors, "p_error": rates} | columns)


@pytest.mark.parametrize(
    ("errors", "trials", "outcome"),
    [
        ([900, 300, 0], 1000, "holds"),
        ([900, 10, 12, 3], 1000, "holds"),  # a rise within sampling error
        ([900, 10, 500, 0], 1000, "fails"),
        ([900, 500, 300], 1000, "fails"),
        ([0, 0, 0], 1000, "fails"),
        ([9, 3, 0], 10, "fails"),  # too few trials to tell
    ],
)
def test_an_error_falls_only_beyond_doubt(errors, trials, outcome):
    assert falls(counted(errors, trials), 0.05, 1e-6).outcome == outcome


@pytest.mark.parametrize(
    ("errors", "upper", "lower"), [(110, "holds", "holds"), (300, "fails", "holds"), (0, "holds", "fails")]
)
def test_sampling_error_alone_breaks_no_bound(errors, upper, lower):
    rows = counted([errors], 1000, limit=0.1)
    assert [test(rows, 0, 1e-6, bound="limit").outcome for test in (under, over)] == [upper, lower]


@pytest.mark.parametrize(("exponent", "outcome"), [(0.1, "holds"), (0.11, "fails"), (np.nan, "fails")])
def test_a_slope_must_reach_its_exponent(exponent, outcome):
    n = np.array([10, 100, 1000])
    rows = pd.DataFrame({"decoder": "mld", "n": n, "p_error": np.exp(1 - 0.1 * n), "exponent": exponent})
    assert tends_to_exponent(rows, 0.02, 1e-6).outcome == outcome


@pytest.mark.parametrize(("at", "outcome"), [(3, "holds"), (1.5, "fails"), (4.5, "fails"), (9, "vacuous")])
def test_the_error_must_turn_where_it_is_said_to(at, outcome):
    rows = counted([990, 800, 500, 200, 10], 1000, transition_n=at)
    assert turns(rows, 0.1, 1e-6, at="transition_n").outcome == outcome


@pytest.mark.parametrize(
    ("guess", "status", "outcome"),
    [
        (0.11, "approximate", "holds"),
        (0.13, "approximate", "fails"),
        (0.07, "approximate", "fails"),
        (0.1, "done", "vacuous"),
    ],
)
def test_an_approximation_must_agree_with_simulation(guess, status, outcome):
    simulated = counted([10**5], 10**6, d=9, k=2, status="done")
    rows = pd.concat([simulated, simulated.assign(method="conditional", p_error=guess, status=status)])
    assert agrees(rows, 0.2, 1e-6).outcome == outcome


@pytest.mark.parametrize(("power", "outcome"), [(2, "holds"), (2.2, "fails")])
def test_a_time_must_grow_no_faster_than_stated(power, outcome):
    d = np.array([10, 100, 1000])
    rows = pd.DataFrame({"decoder": "tree", "d": d, "seconds": 1e-9 * d**power})
    assert grows_at_most(rows, 0.1, 1e-6, decoder="tree", along="d", power=2).outcome == outcome


@pytest.mark.parametrize(
    ("errors", "times", "outcome"),
    [
        ([900, 500, 150, 50, 20], 2.34, "holds"),  # it crosses at 3.5, and the other at 1.5
        ([900, 500, 150, 50, 20], 2.33, "fails"),
        ([900, 50, 150, 50, 20], 2.33, "fails"),  # a dip does not count
        ([900, 500, 300, 200, 150], 100, "fails"),
        ([50, 40, 30, 20, 10], 100, "vacuous"),
    ],
)
def test_a_decoder_must_need_no_more_rows_than_stated(errors, times, outcome):
    rows = pd.concat([counted([150, 50, 10, 0, 0], 1000), counted(errors, 1000, decoder="stepwise")])
    given = {"decoder": "stepwise", "times": times, "of": "mld", "error": 0.1}
    assert needs_at_most(rows, 0, 1e-6, **given).outcome == outcome
