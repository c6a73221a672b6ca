"""The stratified test, against SciPy and against every relabelling of small tables."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_ndtr
from scipy.stats import binom, chi2_contingency, gamma, hypergeom

from salexp.decoders.compiled.association import (
    EXCESS,
    RESULT_ROWS,
    VARIANCE,
    associate,
    association_scratch,
    evidence,
)
from salexp.kernels.lanes import LANES, lane_array


def result_for(counts):
    """For ``counts[stratum, cell, class]`` as one group: the excess, its variance and the evidence."""
    strata, cells, _ = counts.shape
    table, out = lane_array(counts.size), lane_array(RESULT_ROWS, np.float64)
    table[::LANES] = counts.ravel()
    associate(
        table,
        strata,
        cells,
        np.array([0, strata]),
        False,
        0,
        np.uint64(1),
        association_scratch(strata, cells),
        out,
    )
    return out[EXCESS * LANES], out[VARIANCE * LANES], evidence(out, 1, 0)


def tail(excess, variance):
    out = lane_array(RESULT_ROWS, np.float64)
    out[EXCESS * LANES], out[VARIANCE * LANES] = excess, variance
    return evidence(out, 1, 0)


def balanced(rng, strata, cells, rows):
    laws = rng.dirichlet(np.ones(cells), (strata, 2))
    return rng.multinomial(rows, laws).transpose(0, 2, 1)


@given(st.floats(0.5, 5000), st.floats(-3, 30))
def test_the_tail_is_the_gamma_law(shape, deviations):
    excess = deviations * math.sqrt(shape)
    assert tail(excess, shape) == pytest.approx(-gamma.logsf(shape + excess, shape), rel=1e-8, abs=1e-4)


def test_the_tail_far_past_underflow():
    assert tail(5e4 - 0.5, 0.5) == pytest.approx(-math.log(2) - log_ndtr(-math.sqrt(1e5)), rel=1e-12)


@given(st.integers(0, 2**32), st.integers(2, 9))
def test_one_balanced_stratum_gives_pearsons_statistic(seed, cells):
    counts = balanced(np.random.default_rng(seed), 1, cells, 50)
    pearson = chi2_contingency(counts[0][counts[0].any(axis=1)], correction=False)
    excess, variance, _ = result_for(counts)
    assert (2 * excess, 2 * variance) == pytest.approx((pearson.statistic * 0.99 - pearson.dof, pearson.dof))


@given(st.integers(0, 2**32), st.integers(2, 30), st.integers(2, 9), st.sampled_from([1, 3, 40]))
def test_balanced_strata_give_the_cochran_mantel_haenszel_statistic(seed, strata, cells, rows):
    counts = balanced(np.random.default_rng(seed), strata, cells, rows)
    margins = counts.sum(axis=2)
    residual = (counts[..., 0] - margins / 2).sum(axis=0)
    covariance = sum(np.diag(m) - np.outer(m, m) / (2 * rows) for m in margins) * rows / (4 * rows - 2)
    rank = np.linalg.matrix_rank(covariance, 1e-9)
    statistic = residual @ np.linalg.pinv(covariance, 1e-9) @ residual
    excess, variance, _ = result_for(counts)
    assert (2 * excess, 2 * variance) == pytest.approx((statistic - rank, rank), abs=1e-5)


@pytest.mark.parametrize("cases", [10, 100, 500])
@pytest.mark.parametrize("carriers", [1, 2, 5, 20, 100])
def test_a_rare_symbol_is_never_far_more_significant_than_fisher_says(cases, carriers):
    for hits in range(min(cases, carriers) + 1):
        counts = np.array([[[hits, carriers - hits], [cases - hits, 1000 - cases - carriers + hits]]])
        law = hypergeom(1000, cases, carriers)
        mid_p = min(law.sf(hits), law.cdf(hits - 1)) + law.pmf(hits) / 2
        assert result_for(counts)[2] < 1 - math.log(mid_p)


def test_matched_sets_of_one_to_nine_keep_their_level():
    # In each of 12 sets one row of ten is a carrier, so the cases among them are binomial.
    for hits in range(2, 13):
        counts = np.array([[[1, 0], [0, 9]]] * hits + [[[0, 1], [1, 8]]] * (12 - hits))
        exact = -binom.logsf(hits - 1, 12, 0.1)
        assert exact / 2 < result_for(counts)[2] < exact + 1.5


@given(st.integers(0, 2**32))
def test_the_mean_is_not_understated_in_tiny_strata(seed):
    rng = np.random.default_rng(seed)
    symbols, cases = rng.integers(0, 3, (2, 5)), rng.integers(1, 5, 2)
    excesses = []
    for chosen in itertools.product(*(itertools.combinations(range(5), count) for count in cases)):
        counts = np.zeros((2, 3, 2), int)
        for stratum, row in np.ndindex(2, 5):
            counts[stratum, symbols[stratum, row], int(row not in chosen[stratum])] += 1
        excesses.append(result_for(counts)[0])
    assert np.mean(excesses) < 0.02
