import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom, binomtest, chisquare

from salexp.models import families
from salexp.sampling.binomials import binomials_for
from salexp.sampling.sampler import draw_trial, drawn_rows, sampler_for
from tests import oracle

MODELS = {
    "table": families.table(4, p=(0.5, 0, 0.2, 0.3), q=(0.1, 0.2, 0.3, 0.4), noise=(0.9, 0.1)),
    "five symbols": families.table(3, 1, noise=(0.1, 0, 0.3, 0.35, 0.25)),
    "parity": families.parity(4, 3, alphabet=3),
    "product": families.product(3, alphabet=8),
    "random": families.random(5, 3),
    "proxy": families.proxy(5, copies=2),
    "sparse": families.sparse(5, M=0.5),
    "redundant": families.redundant(3, flip=0.2),
    "exact copies": families.redundant(4, 2, p=(0.2, 0.3, 0.5), q=(0.5, 0.4, 0.1), shows=(2, 0, 0)),
    "chain": families.tree(6),
    "star": families.tree(4, shape="star", alphabet=3),
    "random tree": families.tree(6, shape="random"),
    "penetrance": families.penetrance(4, maf=(0.4, 0.2), noise_maf=0.3),
}


def trials(model, n_p, n_q, count, key=2024):
    """Each trial's rows with the nodes' columns first, and where they had been placed."""
    sampler = sampler_for(model, n_p, n_q, np.uint64(key), across_trials=False)
    for trial in range(count):
        draw_trial(sampler, trial)
        places = sampler.places[0].tolist()
        order = places + [column for column in range(model.d) if column not in places]
        yield *(rows[:, order] for rows in drawn_rows(sampler)), tuple(places)


@pytest.mark.parametrize("name", MODELS)
def test_rows_follow_the_model(name):
    model = MODELS[name]
    drawn = list(trials(model, 161, 97, 600))
    for label, law in enumerate(model.marginal(range(model.d))):
        rows = np.vstack([trial[label] for trial in drawn])
        seen, expected = oracle.counts(rows, range(model.d), [model.alphabet] * model.d), law * len(rows)
        assert not seen[law == 0].any()
        common = expected >= 5
        pooled = [np.r_[table[common], table[~common].sum() + 1e-9] for table in (seen, expected)]
        assert chisquare(*pooled).pvalue > 1e-4


def test_rows_columns_and_trials_are_independent():
    bits = np.array([np.vstack(trial[:2]) for trial in trials(families.parity(130, delta=0), 70, 70, 200)])
    for axis, gap in itertools.product(range(3), (1, 2, 32, 64)):
        line = np.moveaxis(bits, axis, 0)
        same = line[gap:] == line[:-gap]
        assert binomtest(int(same.sum()), same.size).pvalue > 1e-4


def test_a_rare_symbol_keeps_its_rate():
    model = families.table(2000, 1, noise=(1 - 1e-5, 1e-5))
    ones = sum(int(x[:, 1:].sum()) for x, _, _ in trials(model, 1000, 1, 40))
    assert binomtest(ones, 40 * 1000 * 1999, 1e-5).pvalue > 1e-4


@pytest.mark.parametrize(("model", "orders"), [(families.parity(5), 20), (families.tree(4), 24)])
def test_placements_are_uniform(model, orders):
    places = Counter(trial[2] for trial in trials(model, 1, 1, 3000))
    assert len(places) == orders
    assert chisquare(list(places.values())).pvalue > 1e-4


@pytest.mark.parametrize("rows", [1, 63, 64, 1000, 10**7])
@pytest.mark.parametrize("chance", [0, 1e-9, 0.02, 1 / 3, 0.5, 0.999, 1])
def test_alias_tables_hold_the_binomial_law(rows, chance):
    binomials = binomials_for(np.array([[chance]]), rows, 1)
    _, shift, low = binomials.tables[0]
    slots = binomials.slots[: 1 << (64 - shift)]
    kept = slots[:, 0] / 2.0**64
    masses = (kept + np.bincount(slots[:, 1].astype(int) - low, 1 - kept, len(slots))) / len(slots)
    assert masses == pytest.approx(binom.pmf(low + np.arange(len(slots)), rows, chance), rel=1e-8, abs=1e-15)
    assert binom.cdf(low - 1, rows, chance) + binom.sf(low + len(slots) - 1, rows, chance) < 1e-19


@pytest.mark.parametrize("n", [70, 5000])
def test_drawn_counts_are_multinomial(n):
    noise = np.array([0.1, 0.2, 0.3, 0.15, 0.25])
    model = families.table(501, 1, noise=tuple(noise))
    assert model.drawn_as_counts(2 * n)
    rows = np.hstack([np.hstack([x[:, 1:], y[:, 1:]]) for x, y, _ in trials(model, n, n, 4)])
    counts = np.array([(rows == symbol).sum(axis=0) for symbol in range(5)])
    expected = n * (np.diag(noise) - np.outer(noise, noise))
    standard_errors = np.sqrt((np.outer(expected.diagonal(), expected.diagonal()) + expected**2) / 4000)
    assert (np.abs(np.cov(counts) - expected) < 4 * standard_errors).all()
    assert (np.abs(counts.mean(axis=1) - n * noise) < 4 * np.sqrt(expected.diagonal() / 4000)).all()


@pytest.mark.parametrize("k", [2, 5])
@pytest.mark.parametrize("delta", [0.37, 1])
def test_independent_columns_have_the_key_and_the_rows_of_their_table(k, delta):
    model = families.product(9, k, delta=delta, alphabet=3)
    p, q = model.salient.reshape(2, -1)
    table = families.table(9, p=tuple(p), q=tuple(q), noise=tuple(model.noise))
    assert model.independent_salient and not table.independent_salient
    assert model.laws_key == table.laws_key
    for ours, theirs in zip(trials(model, 70, 33, 3), trials(table, 70, 33, 3), strict=True):
        assert all(map(np.array_equal, ours, theirs, strict=True))
