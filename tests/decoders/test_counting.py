"""Both ways of counting against matrix products, on each side of every boundary of blocks and counters."""

import itertools
import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from salexp.decoders.compiled import pairs
from salexp.decoders.compiled.exhaustive import EVERY_PART, search_for, search_parts
from salexp.decoders.compiled.leaders import ALL_ABOVE_FLOOR, TIES, leaders_for
from salexp.decoders.compiled.row_sums import BAND, band_rows, row_sums_for
from salexp.decoders.compiled.scores import information_score
from salexp.decoders.compiled.strata import unsplit
from salexp.decoders.compiled.walking import count_parts
from salexp.kernels.calling import call
from salexp.kernels.compiling import kernel
from salexp.kernels.lanes import LANES, lane_array
from salexp.kernels.packed import pack
from salexp.kernels.processor import HAS_AVX2
from tests import oracle

KEYS = np.zeros(1, np.uint64)
WAYS = ["look-ups"] * HAS_AVX2 + ["popcounts", "rows"]


def genotypes(rng, rows, alphabets):
    """Each column has a commonest symbol of its own. Every seventh repeats the one before, for ties."""
    table = rng.integers(0, alphabets, (rows, len(alphabets)), np.uint8)
    is_common = rng.random(table.shape, np.float32) < rng.uniform(0.3, 0.9, len(alphabets))
    table = np.where(is_common, rng.integers(0, alphabets).astype(np.uint8), table)
    twins = np.arange(7, len(alphabets), 7)
    twins = twins[alphabets[twins] == alphabets[twins - 1]]
    table[:, twins] = table[:, twins - 1]
    # Constant columns fill the counters to the brim.
    table[:, [2, -2]], table[:, [3, -3]] = 0, alphabets[[3, -3]] - 1
    return table


def searched(sample, k, leaders, way, parts=(0, EVERY_PART)):
    """Whether any rows were added. Rows and look-ups are used wherever they can be."""
    with mock.patch.object(pairs, "FEWEST_COLUMNS_LOOKED_UP", 0 if way == "look-ups" else math.inf):
        search = search_for(sample, information_score(sample.n_p, sample.n_q), leaders, np.zeros(1, np.uint8))
    assert bool(search.pairs.word_sums.spread) == (way == "look-ups")
    word_sums = search.pairs.word_sums._replace(cycles=1e9 if way == "rows" else 0.0)
    search = search._replace(pairs=search.pairs._replace(word_sums=word_sums))
    search_parts(search, sample, KEYS, *parts)
    return search.pairs.row_sums.places.any()


def check(n_p, n_q, alphabets, k):
    """The leaders, ties and number above the median, in each way. Returns whether rows were added."""
    rng = np.random.default_rng([n_p, n_q, len(alphabets), k])
    x, y = np.split(genotypes(rng, n_p + n_q, alphabets), [n_p])
    subsets, scores = oracle.every_information(x, y, k, int(alphabets.max()))
    score_of, ordered = dict(zip(subsets, scores, strict=True)), np.sort(scores)[::-1]
    sample, order = pack(x, y, alphabets)
    middle = len(ordered) // 2 + np.argmax(-np.diff(ordered[len(ordered) // 2 :][:50]))
    for way in WAYS:
        leaders, counter = leaders_for(k, 30, TIES), leaders_for(k, 1, ALL_ABOVE_FLOOR)
        counter.floors[0] = ordered[middle : middle + 2].mean()
        added_rows = searched(sample, k, leaders, way)
        searched(sample, k, counter, way)
        found = [tuple(sorted(order[subset])) for subset in leaders.sets[0]]
        assert len(set(found)) == 30
        assert leaders.scores[0] == pytest.approx(ordered[:30], abs=1e-11)
        assert leaders.scores[0] == pytest.approx([score_of[subset] for subset in found], abs=1e-11)
        assert leaders.ties[0] == np.count_nonzero(scores >= ordered[0] - oracle.TIE)
        assert counter.above_floor[0] == middle + 1
    return added_rows


def test_the_quick_oracle_is_the_plain_one():
    x, y = np.split(np.random.default_rng(0).integers(0, 3, (90, 6)), [40])
    for k in (2, 3):
        quick = dict(zip(*oracle.every_information(x, y, k, 3), strict=True))
        assert quick == pytest.approx(oracle.all_scores("mld", x, y, k, [3] * 6), abs=1e-14)


@pytest.mark.parametrize("d", [127, 128, 129, 255, 256, 257, 513])
def test_columns_around_a_band(d):
    added_rows = check(1500, 1100, np.full(d, 3), 2)
    assert added_rows or d < 255


@pytest.mark.parametrize("n", [447, 448, 449, 1791, 1792, 1793, 4095, 4096, 4097])
def test_rows_around_a_run_of_words_and_the_table_of_logarithms(n):
    check(n, n + 32, np.full(260, 3), 2)


@pytest.mark.parametrize(("n_p", "n_q"), [(65535, 65536), (65537, 100), (140_000, 65536)])
def test_counts_past_sixteen_bits(n_p, n_q):
    assert check(n_p, n_q, np.full(70, 5), 2)


def test_mixed_alphabets_whose_blocks_straddle_bands():
    assert check(900, 1300, np.repeat([2, 3, 4, 6, 11], [70, 65, 200, 30, 3]), 2)


def test_triples_in_strata():
    assert check(6000, 5000, np.full(66, 5), 3)


@pytest.mark.parametrize("d", [2047, 2048, 2049, 2113])
def test_columns_around_a_stripe(d):
    check(150, 170, np.full(d, 2), 2)


@pytest.mark.parametrize("d", [2048, 2049, 4200])
def test_the_parts_of_several_stripes_cover_every_pair_once(d):
    zeros = np.zeros((1, d), np.uint8)
    sample, _ = pack(zeros, zeros, np.full(d, 2))
    cuts, ties = [0, *np.sort(np.random.default_rng(d).choice(count_parts(sample, 2), 6))], 0
    for parts in itertools.pairwise([*cuts, count_parts(sample, 2)]):
        leaders = leaders_for(2, 1, TIES)
        searched(sample, 2, leaders, "rows", parts)
        ties += leaders.ties[0]
    assert ties == d * (d - 1) // 2


@kernel
def add_rows_of(sums, sample, lane, alphabet, omitted, out):
    strata, lists = unsplit(sample), 2 * (alphabet - 1)
    call(sums.turn, (sums.turned, strata, sample.first_plane[-1] - 2 * BAND, 2))
    call(sums.list_rows, (sums, strata, sample.first_plane[0], lane, alphabet, omitted))
    for band in range(2):
        call(sums.add_rows, (sums, band * band_rows(strata), lists, out[band * BAND * lists * LANES :]))


LISTED = st.sampled_from([0, 1, 15, 16, 17, 127, 128, 239, 240, 241, 255, 256, 257, 480, 481])


@settings(max_examples=60)
@given(st.lists(LISTED, min_size=6, max_size=6), st.integers(0, 2), st.integers(0, 63))
def test_lists_of_every_length_are_added_exactly(listed, omitted, lane):
    rng, d = np.random.default_rng(listed), BAND * LANES
    classes = []
    for own in (listed[:3], listed[3:]):
        left = rng.permutation(np.repeat(range(3), np.add(own, [0, 0, not any(own)])))
        # Some columns are constant, so that their counts are as large as any can be.
        classes.append((rng.integers(0, 3, (len(left), d)) * (rng.random(d) < 0.8)).astype(np.uint8))
        classes[-1][:, lane] = left
    sample, _ = pack(*classes, np.full(d, 3))
    out = lane_array(2 * BAND * 4)
    add_rows_of(
        row_sums_for(lane_array(2 * (sample.words + 1) * BAND), sample.words, 4),
        sample,
        lane,
        3,
        omitted,
        out,
    )
    counted = out.reshape(BAND, 2, 2, 2, LANES)  # [block, right symbol, class, left symbol, lane]
    for label, rows in enumerate(classes):
        for slot, symbol in enumerate(sorted({0, 1, 2} - {omitted})):
            for right in range(2):
                expected = np.count_nonzero(rows[rows[:, lane] == symbol] == right, axis=0)
                np.testing.assert_array_equal(counted[:, right, label, slot].ravel(), expected)
