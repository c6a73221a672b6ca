"""Exhaustive search: every k-set, or a range of them, through counting and into the leader boards."""

import math
from typing import Any, NamedTuple

import numpy as np

from salexp.decoders.compiled.counting import (
    Strata,
    count_pairs,
    count_singles,
    lanes_from,
    pair_shape,
    singles_row,
    split,
    unsplit,
)
from salexp.decoders.compiled.leaders import WORST_PRIORITY, Leaders, offer, reset
from salexp.decoders.compiled.scores import Judge, bar_for, merit, screen
from salexp.kernels.compiling import inline, kernel, spliced, step
from salexp.kernels.lanes import LANES, Lanes, lane_array
from salexp.kernels.packed import Packed, alphabet_of

EVERY_PART = 2**62  # an end past the last part of any search


class Search(NamedTuple):
    """A search for sets of ``len(prefix) + 1`` columns, with its scratch arrays."""

    score: Any  # the Judge that ranks the sets
    leaders: Leaders  # the best sets so far
    prefix: np.ndarray  # all but the last column of the sets in hand
    planes: np.ndarray  # [depth, ...]: the sample, split by that many columns of the prefix and one more
    first_word: np.ndarray  # [depth, segment]: where the strata of each depth start
    boundaries: np.ndarray  # [depth]: how many entries of `first_word` are in use
    singles: np.ndarray  # [block, cell, class, lane]: each column's table within the deepest strata
    table: np.ndarray  # [cell, class, lane]: of the sets in hand
    halt: np.ndarray  # another thread sets halt[0] to end the search early

    def decode(self, sample: Packed, known: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
        leaders, k = self.leaders, chosen.shape[1]
        reset(leaders, sample, keys)
        if sample.across_trials:
            # The best set scores at least as much as any that we know, so the screen can start there.
            walk(self, known, k, 0, EVERY_PART)
            for trial in range(LANES):
                leaders.bars[trial] = bar_for(leaders.scores[trial, 0])
                leaders.scores[trial, 0] = -math.inf
                leaders.priorities[trial, 0] = leaders.last_priority[trial] = WORST_PRIORITY
        walk(self, sample, len(sample.block_of), 0, EVERY_PART)
        for trial in range(LANES if sample.across_trials else 1):
            for i in range(k):
                chosen[trial, i] = leaders.sets[trial, 0, i]


def search_for(sample: Packed, score: Judge, leaders: Leaders, halt: np.ndarray) -> Search:
    """A search for sets of the size that `leaders` holds."""
    k, planes, blocks = leaders.sets.shape[2], int(sample.first_plane[-1]), len(sample.first_plane) - 1
    depth, largest, given = max(k - 2, 0), largest_alphabets(sample, k), len(sample.first_word) // 2
    strata = given * math.prod(largest[:depth])
    # Across trials a stratum keeps every word. In one data set each segment may end in a part of one.
    words = sample.words * strata if sample.across_trials else sample.words + 2 * strata
    split_rows = planes * (words + 2)
    return Search(
        score=score,
        leaders=leaders,
        prefix=np.zeros(k - 1, np.int64),
        planes=lane_array(depth * split_rows).reshape(depth, split_rows * LANES),
        first_word=np.zeros((depth, 2 * strata + 1), np.int64),
        boundaries=np.zeros(depth, np.int64),
        singles=lane_array(2 * strata * (planes + blocks + 1) if k > 1 else 0),
        table=lane_array(2 * given * math.prod(largest)),
        halt=halt,
    )


def largest_alphabets(sample: Packed, k: int) -> list[int]:
    """Those of k different columns, the largest first."""
    of_blocks = np.diff(sample.first_plane) + 1
    if of_blocks.min() == of_blocks.max():
        return [int(of_blocks[0])] * k
    return np.sort(sample.alphabets)[::-1][:k].tolist()


def count_parts(sample: Packed, k: int) -> int:
    """How many parts a search has: its blocks or, past k = 2, the choices of its first k - 2 columns."""
    return math.comb(len(sample.block_of) - 2, k - 2) if k > 2 else len(sample.first_plane) - 1


@kernel
def search_parts(search: Search, sample: Packed, keys: np.ndarray, first: int, end: int) -> None:
    """Fill the leader boards from the parts `first` to `end`."""
    reset(search.leaders, sample, keys)
    walk(search, sample, len(sample.block_of), first, end)


@kernel
def single_merits(
    judge: Judge, sample: Packed, table: np.ndarray, prefix: np.ndarray, out: np.ndarray
) -> None:
    """Write the merit of every column to `out`, by packed position. `prefix` is empty."""
    for block in range(len(sample.first_plane) - 1):
        count_singles(sample, unsplit(sample), block, table, 0)
        cells, first = len(sample.first_word) // 2 * alphabet_of(sample, block), sample.first_column[block]
        screen(judge, sample, table, cells, prefix, block)
        for lane in range(sample.first_column[block + 1] - first):
            out[first + lane] = merit(judge, table, cells, lane)


@step
def walk(search: Search, sample: Packed, columns: int, first: int, end: int) -> None:
    """Offer the sets among the first `columns`, in the parts `first` to `end`."""
    blocks = sample.block_of[columns - 1] + 1
    if len(search.prefix) == 0:
        _scan_singles(search, sample, first, min(end, blocks))
        return
    outer = search.prefix[:-1]
    _unrank(first, columns - 2, outer)
    changed = 0
    for _ in range(first, end):
        strata = _split_by(search, sample, outer, changed)
        if len(outer):
            start = outer[-1] + 1
            first_block, end_block = sample.block_of[start + 1], blocks
        else:
            start, first_block, end_block = 0, first, min(end, blocks)
        _scan_pairs(search, sample, strata, start, first_block, end_block)
        changed = _advance(outer, columns - 2)
        if changed < 0 or search.halt[0]:
            return


@spliced
def _split_by(search: Search, sample: Packed, outer: np.ndarray, changed: int) -> Strata:
    """The strata of the columns `outer`. Those before place `changed` have been split by already."""
    strata, words = unsplit(sample), search.planes.shape[1] // LANES // sample.first_plane[-1]
    for depth in range(len(outer)):
        out = Strata(planes=search.planes[depth], words=words, first_word=search.first_word[depth])
        if depth >= changed:
            later = sample.block_of[outer[depth] + 1]
            made = split(sample, strata, outer[depth], first_block=later, keep_empty=True, out=out)
            search.boundaries[depth] = len(made.first_word)
        strata = Strata(planes=out.planes, words=words, first_word=out.first_word[: search.boundaries[depth]])
    return strata


@spliced
def _scan_singles(search: Search, sample: Packed, first_block: int, end_block: int) -> None:
    """Offer the columns of the given blocks."""
    for block in range(first_block, end_block):
        if search.halt[0]:
            break
        count_singles(sample, unsplit(sample), block, search.table, 0)
        cells, lanes = len(sample.first_word) // 2 * alphabet_of(sample, block), lanes_from(sample, block, 0)
        bounds = screen(search.score, sample, search.table, cells, search.prefix, block)
        offer(search.leaders, search.score, sample, search.table, cells, bounds, search.prefix, block, lanes)


@spliced
def _scan_pairs(
    search: Search, sample: Packed, strata: Strata, start: int, first_block: int, end_block: int
) -> None:
    """Offer the pairs from column `start` on that end in the given blocks."""
    prefix = search.prefix
    for block in range(sample.block_of[start], end_block):
        count_singles(sample, strata, block, search.singles, singles_row(sample, strata, block))
    # The block is the outer loop so that its planes stay in the first-level cache.
    for block in range(first_block, end_block):
        if search.halt[0]:
            break
        for column in range(start, sample.first_column[block + 1] - 1):
            prefix[np.uint64(len(prefix) - 1)] = column
            # Constant shapes let the compiler unroll the commonest tables and keep them in registers.
            shape = pair_shape(sample, strata, column, block)
            if shape == (2, 2, 2):
                cells, bounds = _bound_pairs(search, sample, strata, column, block, (2, 2, 2))
            elif shape[1] == shape[2] == 3:
                cells, bounds = _bound_pairs(search, sample, strata, column, block, (shape[0], 3, 3))
            else:
                cells, bounds = _bound_pairs(search, sample, strata, column, block, shape)
            lanes = lanes_from(sample, block, column + 1)
            offer(search.leaders, search.score, sample, search.table, cells, bounds, prefix, block, lanes)


@inline
def _bound_pairs(
    search: Search, sample: Packed, strata: Strata, column: int, block: int, shape: tuple[int, int, int]
) -> tuple[int, Lanes]:
    cells = count_pairs(sample, strata, search.singles, column, block, shape, search.table)
    return cells, screen(search.score, sample, search.table, cells, search.prefix, block)


@inline
def _advance(chosen: np.ndarray, size: int) -> int:
    """Step to the next combination of `size` things; return the first place that changed, or -1."""
    place = len(chosen) - 1
    while place >= 0 and chosen[place] == size - len(chosen) + place:
        place -= 1
    if place >= 0:
        chosen[place] += 1
        for later in range(place + 1, len(chosen)):
            chosen[later] = chosen[later - 1] + 1
    return place


@inline
def _unrank(rank: int, size: int, chosen: np.ndarray) -> None:
    """The combination of `size` things that has `rank` in lexicographic order."""
    thing = 0
    for place in range(len(chosen)):
        while rank:
            starting_here = 1
            for i in range(len(chosen) - place - 1):
                starting_here = starting_here * (size - thing - 1 - i) // (i + 1)
            if rank < starting_here:
                break
            rank -= starting_here
            thing += 1
        chosen[place] = thing
        thing += 1
