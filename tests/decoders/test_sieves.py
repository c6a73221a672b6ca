"""A sieve or a bound may never drop a set that ties."""

import math

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import gamma

from salexp.decoders.compiled.association import tail_bound
from salexp.decoders.compiled.exhaustive import EVERY_PART, search_for, search_parts
from salexp.decoders.compiled.judges import complete_score_for, significance_for
from salexp.decoders.compiled.leaders import ALL_ABOVE_FLOOR, leaders_for
from salexp.decoders.compiled.margins import margins_for
from salexp.decoders.compiled.scores import bar_for, exact, information_score
from salexp.decoders.compiled.sieves import DIVERGENCE_SIEVE, INFORMATION_SIEVE, add_cell
from salexp.kernels.compiling import kernel
from salexp.kernels.lanes import LANES, lane_array, load, repeat, store, to_float
from salexp.kernels.packed import pack
from tests.decoders.test_exhaustive import SCORES, score_for


@kernel
def sums_and_bars(score, sieve, table, cells, sums, bars):
    total = repeat(np.float32(0))
    for cell in range(cells):
        in_p, in_q = to_float(load(table, 2 * cell)), to_float(load(table, 2 * cell + 1))
        total = add_cell(total, sieve, sieve.kind, sieve.smoothing / cells, in_p, in_q)
    store(sums, 0, total * sieve.scale)
    for lane in range(LANES):
        bars[lane] = bar_for(exact(score, table, cells, lane))


@settings(max_examples=400)
@example(1, 7.0, 0.0, 2, ("mld", 0))
@example(1, 0.0, 7.0, 4, ("mld", 0))
@example(1, 7.0, 0.0, 2, ("esd", 0))
@example(1, 0.0, 7.0, 2, ("esd_sym", 0))
@given(st.integers(0, 2**32), st.floats(0, 7), st.floats(0, 7), st.sampled_from([1, 2, 4, 27]), SCORES)
def test_a_scores_sieve_passes_every_table_that_ties(seed, log_p, log_q, cells, named):
    rng, n_p, n_q = np.random.default_rng(seed), int(10**log_p), int(10**log_q)
    p, other = rng.dirichlet(np.full(cells, rng.choice([0.1, 1, 100])), (2, LANES))
    mixing = 10 ** rng.uniform(-6, 0, (LANES, 1))
    counts = np.stack([rng.multinomial(n_p, p), rng.multinomial(n_q, (1 - mixing) * p + mixing * other)])
    table, score = lane_array(2 * cells), score_for(named[0], n_p, n_q, named[1])
    table[:] = counts.transpose(2, 0, 1).ravel()
    sums, bars, sieve = lane_array(1, np.float32), lane_array(1, np.float32), score.sieve(None)
    assert sieve.kind == (INFORMATION_SIEVE if named[0] == "mld" else DIVERGENCE_SIEVE)
    sums_and_bars(score, sieve, table, cells, sums, bars)
    assert (sums >= bars).all()


def check_floors(sample, k, judge):
    """With no floor every set is scored. A floor at any of those scores must leave just the sets above it."""

    def search(floor, ranks):
        leaders = leaders_for(k, ranks, ALL_ABOVE_FLOOR)
        leaders.floors[0] = floor
        own = search_for(sample, judge, leaders, np.zeros(1, np.uint8))
        search_parts(own, sample, np.zeros(1, np.uint64), 0, EVERY_PART)
        return leaders

    merits = search(-math.inf, math.comb(len(sample.block_of), k)).scores[0]
    for floor in merits:
        assert search(floor, 1).above_floor[0] == np.count_nonzero(merits >= floor - 1e-12)


def two_classes(rng, sizes, alphabets):
    """Some columns differ between the classes by little, and some by much."""
    laws = [rng.dirichlet(np.full(alphabet, rng.choice([0.3, 5])), 2) for alphabet in alphabets]
    laws = [(p, p + rng.choice([0, 0.1, 1]) * (q - p)) for p, q in laws]
    return [
        np.column_stack([rng.choice(len(own[0]), n, p=own[label]) for own in laws]).astype(np.uint8)
        for label, n in enumerate(sizes)
    ]


SIZES = st.tuples(*[st.sampled_from([3, 40, 700, 5000])] * 2)


@settings(max_examples=60)
@given(st.integers(0, 2**32), SIZES, st.integers(2, 4), st.sampled_from([0.01, 0.2, 0.7]))
def test_missing_values_hide_no_set(seed, sizes, k, rate):
    rng = np.random.default_rng(seed)
    alphabets = np.array([*rng.integers(2, 5, 2), 3, 3, 3, 3])
    classes = two_classes(rng, sizes, alphabets)
    for rows in classes:
        # What is missing depends on the class, and on another column.
        chances = rate * rng.random(6) * (1 + (rows[:, :1] == rng.integers(2))) / 2
        np.copyto(rows, alphabets.astype(np.uint8), where=rng.random(rows.shape) < chances)
    sample, _ = pack(*classes, alphabets + 1)
    largest = sorted(alphabets + 1, reverse=True)[:k]
    margins = margins_for(k, math.prod(largest), has_missing=True, builds_up=True)
    check_floors(sample, k, complete_score_for(margins, information_score(*sizes), True, largest))


@given(st.integers(0, 2**32), SIZES)
def test_the_sieve_of_a_test_hides_no_pair(seed, sizes):
    rng = np.random.default_rng(seed)
    alphabets = np.array([*rng.integers(2, 9, 3), 3, 3, 3, 3])
    sample, _ = pack(*two_classes(rng, sizes, alphabets), alphabets)
    judge = significance_for(margins_for(2, 64, has_missing=False, builds_up=False), 1, sum(sizes))
    assert judge.sieve(sample).offset < math.inf
    check_floors(sample, 2, judge)


@settings(max_examples=150)
@given(
    st.integers(0, 2**32),
    SIZES,
    st.integers(2, 3),
    st.sampled_from([1, 2, 9, 40]),
    st.sampled_from([0, 0.02, 0.4]),
)
def test_the_rough_bound_on_a_test_hides_no_set(seed, sizes, k, strata, rate):
    rng = np.random.default_rng(seed)
    alphabets = np.array([*rng.integers(2, 6, 2), 3, 3, 3])
    rows = np.concatenate(two_classes(rng, sizes, alphabets))
    # The strata depend on the class and on a column, each in some examples.
    pulls = rng.choice([0, 0.3, 3], 2)
    level = rng.random(len(rows)) + pulls[0] * rows[:, 2] + pulls[1] * (np.arange(len(rows)) < sizes[0])
    stratum = np.unique((level / level.max() * strata).astype(int) % strata, return_inverse=True)[1]
    np.copyto(rows, alphabets.astype(np.uint8), where=rng.random(rows.shape) < rate * rng.random(5))
    sample, _ = pack(*np.split(rows, sizes[:1]), alphabets + (rate > 0), strata=stratum)
    strata = int(stratum.max()) + 1
    margins = margins_for(k, strata * 6**k, has_missing=rate > 0, builds_up=bool(rng.integers(3)))
    judge = significance_for(margins, strata, len(rows), strata)
    if strata > 2 and rng.integers(2):
        judge.first_stratum[:4] = 0, 1, strata // 2 + 1, strata
    check_floors(sample, k, judge)


@kernel
def tail_bounds(excess, variance, out):
    for row in range(len(out) // LANES):
        store(out, row, tail_bound(load(excess, row), load(variance, row)))


def test_the_bound_on_a_tail_holds_and_is_close():
    deviations = np.array([-1, 0, *np.geomspace(0.01, 30, 126)])
    shape = np.repeat(np.geomspace(0.5, 1e5, 100), len(deviations)).astype(np.float32)
    excess = (np.tile(deviations, 100) * np.sqrt(shape)).astype(np.float32)
    bounds = np.empty_like(excess)
    tail_bounds(excess, shape, bounds)
    true = -gamma.logsf(excess.astype(float) + shape, shape.astype(float))
    assert (bounds >= true).all()
    assert (bounds - true)[(true > 8) & (true < 25)].max() < 1.5
