"""The chance that noise raises a score, against sums over every table."""

import itertools
import math
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, rel_entr, xlogy
from scipy.stats import binom, multinomial

from salexp.estimators.conditional.contest import Bar, Contest, margin
from tests.named import DIVERGENCES, named


def scores_of(name, p_counts, q_counts, smoothing=0.0):
    """Of every pair of a row of `p_counts` and one of `q_counts`."""
    n_p, n_q, cells = p_counts[0].sum(), q_counts[0].sum(), p_counts.shape[1]
    p = ((p_counts + smoothing / cells) / (n_p + smoothing))[:, None]
    q = ((q_counts + smoothing / cells) / (n_q + smoothing))[None]
    if name == "mld":
        both = (n_p * p + n_q * q) / (n_p + n_q)
        return (n_p * rel_entr(p, both) + n_q * rel_entr(q, both)).sum(axis=2) / (n_p + n_q)
    return (rel_entr(p, q) + (rel_entr(q, p) if name == "esd_sym" else 0)).sum(axis=2)


def every_deal(strata, chances):
    """One class's tables and their chances."""
    ways = [
        [way for way in itertools.product(range(rows + 1), repeat=len(chances)) if sum(way) == rows]
        for rows in strata
    ]
    tables = np.array(list(itertools.product(*ways)))
    logs = sum(xlogy(tables[:, c], chances).sum(axis=1) for c in range(len(strata)))
    orders = [
        multinomial.logpmf(tables[:, c], rows, [1 / len(chances)] * len(chances))
        for c, rows in enumerate(strata)
    ]
    return tables.reshape(len(tables), -1), np.exp(logs + sum(orders) + sum(strata) * math.log(len(chances)))


def completed(name, table, noise, size, bar, draws, smoothing=0.0, tie=1.0):
    table = np.array(table)
    contest = Contest(
        decoder=named(name, smoothing),
        rows=table.reshape(2, -1).sum(axis=1),
        noise=np.array(noise),
        size=size,
        rng=np.random.default_rng(0),
        halt=np.zeros(1, np.uint8),
    )
    bars = Bar(scores=np.full(draws // 2, bar), log_tie=np.full(draws // 2, math.log(tie)))
    return contest.complete(np.array([table] * (draws // 2)), bars, log_floor=-2000, draws=2)


def assert_mean_is(log_weights, log_truth, most_error):
    weights = np.exp(log_weights.ravel() - log_truth)
    error = weights.std() / math.sqrt(len(weights))
    assert error < most_error
    assert weights.mean() == pytest.approx(1, abs=4.5 * error + 1e-3)


@settings(max_examples=60)
@given(
    name=st.sampled_from(DIVERGENCES),
    shape=st.sampled_from([(2, 1, 0), (2, 2, 0), (2, 2, 1), (3, 1, 0), (4, 1, 0)]),
    smoothing=st.sampled_from([0.0, 0.0, 0.5, 30.0]),
    seed=st.integers(0, 10**6),
)
def test_weights_are_unbiased_with_few_rows_and_ties(name, shape, smoothing, seed):
    (alphabet, size, known), rng = shape, np.random.default_rng(seed)
    smoothing = 0.0 if name == "mld" else smoothing
    noise = rng.dirichlet([3] * alphabet) if seed % 2 else np.full(alphabet, 1 / alphabet)
    table = rng.integers(1, 9, (2, *[alphabet] * known))
    chances = reduce(np.kron, [noise] * (size - known))
    (p_counts, p_chances), (q_counts, q_chances) = (every_deal(np.ravel(rows), chances) for rows in table)
    scores, chance = scores_of(name, p_counts, q_counts, smoothing), np.outer(p_chances, q_chances)
    bar = rng.choice(scores.ravel())
    truth = chance[scores > bar + 1e-12].sum() + 0.3 * chance[np.isclose(scores, bar, 0, 1e-12)].sum()
    deals = completed(name, table, noise, size, bar, 4000, smoothing, tie=0.3)
    assert_mean_is(deals.log_chances, math.log(truth), most_error=0.15)
    dealt = deals.tables[deals.log_chances > -np.inf]
    assert (margin(dealt, tuple(range(known))) == table).all()


@pytest.mark.parametrize("name", DIVERGENCES)
@pytest.mark.parametrize(
    ("rows", "chance", "bar"), [((900, 1500), 0.5, 0.1), ((1200, 700), 0.04, 0.05), ((400, 400), 0.3, 0.01)]
)
def test_weights_are_unbiased_deep_in_the_tail(name, rows, chance, bar):
    counts = [np.column_stack([np.arange(n + 1), n - np.arange(n + 1)]) for n in rows]
    logs = np.add.outer(*(binom.logpmf(np.arange(n + 1), n, chance) for n in rows))
    truth = logsumexp(logs[scores_of(name, *counts) >= bar])
    assert_mean_is(completed(name, rows, [chance, 1 - chance], 1, bar, 2000).log_chances, truth, 0.03)


@pytest.mark.parametrize(("n", "size"), [(300, 2), (200, 3)])
def test_any_of_the_cells_can_be_the_empty_one(n, size):
    """With so many rows, the chance of an infinite score is that of one cell that Q misses."""
    cells = 2**size
    log_truth = math.log(cells) + n * math.log1p(-1 / cells)
    assert_mean_is(completed("esd", (n, n), [0.5, 0.5], size, math.inf, 2000).log_chances, log_truth, 0.06)


def test_a_symbol_that_noise_never_shows_gets_no_rows():
    deals = completed("mld", (30, 30), [0.5, 0, 0.5], 2, 0.1, 400)
    assert not deals.tables[:, :, :, 1].any()
    assert_mean_is(
        deals.log_chances,
        logsumexp(completed("mld", (30, 30), [0.5, 0.5], 2, 0.1, 20_000).log_chances) - math.log(20_000),
        0.05,
    )
