import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from salexp.decoders.compiled.exhaustive import search_for, search_parts
from salexp.decoders.compiled.leaders import TIES, WINNERS, leaders_for
from salexp.decoders.compiled.scores import (
    bar_for,
    bound,
    exact,
    information_score,
    kl_score,
    posterior_score,
    symmetric_kl_score,
)
from salexp.decoders.compiled.walking import count_parts
from salexp.kernels.compiling import kernel
from salexp.kernels.lanes import ALL_LANES, LANES, lane_array
from salexp.kernels.packed import pack
from salexp.models.model import table_model
from tests import oracle

SIZES = st.sampled_from([1, 2, 5, 31, 32, 33, 63, 64, 65, 200])
SCORES = st.sampled_from([("mld", 0), ("esd", 0), ("esd_sym", 0), ("esd", 1), ("esd_sym", 0.01)])


def random_rows(rng, n, alphabets):
    laws = [rng.dirichlet(np.full(a, rng.choice([0.3, 5]))) for a in alphabets]
    return np.column_stack([rng.choice(len(law), n, p=law) for law in laws]).astype(np.uint8)


def score_for(name, n_p, n_q, smoothing=0.0, model=None):
    if name == "bayes":
        return posterior_score(n_p, n_q, model)
    if name == "mld":
        return information_score(n_p, n_q)
    return {"esd": kl_score, "esd_sym": symmetric_kl_score}[name](n_p, n_q, smoothing)


def search(x, y, k, alphabets, name, *, ranks=1, wanted=TIES, key=0, parts=None, **options):
    sample, order = pack(x, y, alphabets)
    leaders = leaders_for(k, ranks, wanted)
    searcher = search_for(sample, score_for(name, len(x), len(y), **options), leaders, np.zeros(1, np.uint8))
    search_parts(searcher, sample, np.array([key], np.uint64), *(parts or (0, count_parts(sample, k))))
    return [tuple(sorted(order[subset])) for subset in leaders.sets[0]], leaders.scores[0], leaders.ties[0]


def check_against_oracle(x, y, k, alphabets, name, **options):
    scores = oracle.all_scores(name, x, y, k, alphabets, **options)
    _, winners = oracle.best(scores)
    ranks = min(4, len(scores))
    sets, values, ties = search(x, y, k, alphabets, name, ranks=ranks, **options)
    assert sets[0] in winners
    assert ties == len(winners)
    assert len(set(sets)) == ranks
    assert values == pytest.approx(sorted(scores.values(), reverse=True)[:ranks], abs=1e-11)
    assert values == pytest.approx([scores[subset] for subset in sets], abs=1e-11)
    assert search(x, y, k, alphabets, name, wanted=WINNERS, **options)[0] == sets[:1]


@settings(max_examples=250)
@given(st.integers(0, 2**32), SIZES, SIZES, st.integers(1, 5), st.integers(0, 4), SCORES, st.booleans())
def test_search_agrees_with_brute_force(seed, n_p, n_q, k, others, score, alike):
    rng = np.random.default_rng(seed)
    alphabets = rng.integers(1, 5, k + others) if seed % 2 else np.full(k + others, rng.integers(2, 5))
    x, y = random_rows(rng, n_p, alphabets), random_rows(rng, n_q, alphabets)
    if alike:
        x, y = np.split(random_rows(rng, n_p + n_q, alphabets), [n_p])
    check_against_oracle(x, y, k, alphabets, score[0], smoothing=score[1])


@pytest.mark.parametrize("name", ["mld", "esd", "esd_sym"])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(70000, 5, 1), (70000, 5, 2), (70000, 5, 3), (33, 200, 1), (3, 130, 2), (65, 66, 2)]
)
def test_many_rows_or_several_blocks(name, n, d, k):
    rng = np.random.default_rng([n, d, k])
    alphabets = np.full(d, 3)
    x, y = np.split(random_rows(rng, 2 * n, alphabets), 2)
    check_against_oracle(x, y, k, alphabets, name)


@pytest.mark.parametrize(("name", "k"), [("mld", 1), ("esd", 2), ("esd_sym", 2), ("mld", 3)])
def test_a_small_search(name, k):
    alphabets = np.array([2, 2, 2, 3, 3, 4])
    x, y = np.random.default_rng(k).integers(0, alphabets, (2, 150, 6)).astype(np.uint8)
    check_against_oracle(x, y, k, alphabets, name)


def test_triples_across_a_block_boundary():
    rng = np.random.default_rng(1)
    alphabets = np.array([2] * 66 + [3])
    x, y = np.split(rng.integers(0, alphabets, (150, 67)).astype(np.uint8), [70])
    check_against_oracle(x, y, 3, alphabets, "mld")


@given(st.integers(0, 2**32), SIZES, st.integers(1, 3), st.integers(2, 3))
def test_bayes_sums_the_likelihood_over_orderings(seed, n, k, alphabet):
    rng = np.random.default_rng(seed)
    p, q = rng.dirichlet(np.ones(alphabet**k), 2)
    if seed % 3 == 0:
        p = np.r_[0, p[1:]] / p[1:].sum()
    model = table_model(p, q, rng.dirichlet(np.ones(alphabet)), d=k + 2, k=k)
    alphabets = np.full(model.d, alphabet)
    x, y = random_rows(rng, n, alphabets), random_rows(rng, n, alphabets)
    check_against_oracle(x, y, k, alphabets, "bayes", model=model)


@pytest.mark.parametrize(("d", "k"), [(150, 1), (150, 2), (12, 3), (10, 5)])
def test_ranges_cover_every_set_once(d, k):
    alphabets = np.full(d, 2)
    zeros = np.zeros((3, d), np.uint8)
    parts = count_parts(pack(zeros, zeros, alphabets)[0], k)
    found = [search(zeros, zeros, k, alphabets, "mld", ranks=1, parts=(i, i + 1)) for i in range(parts)]
    assert sum(ties for _, _, ties in found) == math.comb(d, k)
    assert len({sets[0] for sets, _, _ in found}) == parts
    assert search(zeros, zeros, k, alphabets, "mld")[0] in [sets for sets, _, _ in found]


@pytest.mark.parametrize(("name", "other"), [("mld", 0), ("mld", 1), ("esd", 1)])
def test_ties_fall_uniformly(name, other):
    x, alphabets = np.zeros((2, 7), np.uint8), np.full(7, 2)
    keys = np.random.default_rng(0).integers(0, 2**63, 2000)
    wins = Counter(search(x, x + other, 3, alphabets, name, wanted=WINNERS, key=key)[0][0] for key in keys)
    assert len(wins) == math.comb(7, 3)
    assert chisquare(list(wins.values())).pvalue > 1e-4


@kernel
def bounds_and_bars(score, table, cells, bounds, bars):
    bound(score, table, cells, ALL_LANES, bounds)
    for lane in range(LANES):
        bars[lane] = bar_for(exact(score, table, cells, lane))


@settings(max_examples=400)
@example(1, 5.0, 0.0, 2, ("mld", 0))
@example(1, 7.0, 0.5, 4, ("mld", 0))
@example(1281, 0.0, 7.0, 2, ("esd_sym", 0))
@given(st.integers(0, 2**32), st.floats(0, 7), st.floats(0, 7), st.sampled_from([1, 2, 4, 27, 1000]), SCORES)
def test_the_screen_never_drops_a_table_that_ties(seed, log_p, log_q, cells, score):
    rng = np.random.default_rng(seed)
    n_p, n_q = int(10**log_p), int(10**log_q)
    p, other = rng.dirichlet(np.full(cells, rng.choice([0.1, 1, 100])), (2, LANES))
    mixing = 10 ** rng.uniform(-6, 0, (LANES, 1))
    q = (1 - mixing) * p + mixing * other
    table = lane_array(2 * cells)
    table[:] = np.stack([rng.multinomial(n_p, p), rng.multinomial(n_q, q)]).transpose(2, 0, 1).ravel()
    bounds, bars = lane_array(1, np.float32), lane_array(1, np.float32)
    bounds_and_bars(score_for(score[0], n_p, n_q, score[1]), table, cells, bounds, bars)
    assert (bounds >= bars).all()
