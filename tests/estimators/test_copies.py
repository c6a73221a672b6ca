import math
from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from salexp.estimators.copies import log_error_among_copies
from salexp.models import families
from tests.bounds.oracles import plain_score
from tests.named import DIVERGENCES, named


@pytest.mark.parametrize("decoder", DIVERGENCES)
@pytest.mark.parametrize("shows", [(0, 0, 2, 2), (3, 1, 1, 0)])
def test_the_error_is_the_sum_over_every_sample(decoder, shows):
    model, error = families.redundant(5, shows=shows), 0
    for rows in map(np.array, product(range(4), repeat=5)):
        own, copied = (
            plain_score(
                decoder, np.bincount(x[:2], minlength=4) / 2, np.bincount(x[2:], minlength=4) / 3, 0.4
            )
            for x in (rows, np.array(shows)[rows])
        )
        error += model.salient[[0, 0, 1, 1, 1], rows].prod() * (
            0.8 if np.isclose(own, copied) else copied > own
        )
    assert math.exp(log_error_among_copies(model, 2, named(decoder), 3)) == pytest.approx(error)


def test_theorem5_as_stated_fails_among_a_million_redundant_columns(shell):
    keys = "family=redundant n=3 decoder=mld jobs=1"
    exact = shell.table(keys, "d=1e6", "method=exact").iloc[0]
    assert exact.p_error == pytest.approx(0.086, abs=5e-4)
    assert exact.theorem5_stated == pytest.approx(0.49, abs=5e-3)
    assert exact.lower_bound <= exact.p_error and math.isnan(exact.transition_n)
    # A flip that never happens makes the laws positive, as the paper asks.
    for d, trials in ((1e3, 10000), (1e6, 60)):
        more = f"d={d} family.flip=1e-30 stop.max_trials={trials} stop.max_errors=null"
        simulated = shell.table(f"{keys} {more}").iloc[0]
        assert binomtest(simulated.errors, trials, exact.p_error).pvalue > 1e-6
    assert simulated.ci_high < simulated.theorem5_stated
    assert "same exact copy" in shell(f"run {keys} family.flip=0.1 method=exact", status=2)
