import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from salexp.estimators.base import rate_columns
from salexp.estimators.crossing import CrossingSearch


@given(st.floats(2, 50), st.floats(30, 2000), st.floats(0.3, 2.5), st.integers(1, 5000))
def test_the_last_crossing_of_a_curve_with_a_hump_is_found(fall, hump, height, guess):
    def error(n):
        return min(1, math.exp(-n / fall) + height * n / hump * math.exp(-n / hump) + 1e-200)

    search = CrossingSearch(
        target=0.05,
        errors=lambda n: 100,
        measure=lambda n: rate_columns(*[math.log(error(n))] * 3),
        is_exact=lambda n: True,
        can_check=lambda n: True,
    )
    crossing = search.find(least=1, guess=guess, most=10**6, horizon=50_000)
    assert crossing.n == 1 + max(n for n in range(1, 20_000) if error(n) > 0.05)
    assert search.dip is None or error(search.dip) <= 0.05
    assert len(search.rates) < 70


@pytest.mark.parametrize("error", [0.05, 0.3])
def test_a_rate_that_is_never_clearly_below_the_target_has_no_crossing(error):
    rate = rate_columns(*(math.log(error * factor) for factor in (1, 0.9, 1.1)))
    search = CrossingSearch(
        target=0.05,
        errors=lambda n: 100,
        measure=lambda n: rate,
        is_exact=lambda n: False,
        can_check=lambda n: True,
    )
    assert search.find(least=1, guess=10, most=1000, horizon=100) is None
    assert max(search.rates) == 1000


def search_with_gap(is_unresolved):
    """The error e^(−n/100), which passes 0.05 at n = 300."""

    def measure(n):
        return {"status": "unresolved"} if is_unresolved(n) else rate_columns(*[-n / 100] * 3)

    return CrossingSearch(
        target=0.05, errors=lambda n: 100, measure=measure, is_exact=lambda n: False, can_check=lambda n: True
    )


@pytest.mark.parametrize("guess", [10, 280, 5000])
def test_unresolved_rates_give_no_n_that_was_not_seen_to_do(guess):
    sizes = {"least": 1, "guess": guess, "most": 10**7, "horizon": 1000}
    assert search_with_gap(lambda n: n > 2000).find(**sizes).n == 300
    found = search_with_gap(lambda n: 270 < n < 350).find(**sizes)
    assert found.n_low <= 300 < 350 <= found.n == found.n_high
    blind = search_with_gap(lambda n: n > 200)
    assert blind.find(**sizes) is None and max(blind.rates) < 10**5
