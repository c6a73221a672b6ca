"""Exhaustive search: every k-set, or a range of them, through counting and into the leader boards."""

import math
from typing import NamedTuple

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
from salexp.decoders.compiled.leaders import Leaders, offer, reset
from salexp.decoders.compiled.scores import Score, bar_for, bound
from salexp.kernels.compiling import inline, kernel, spliced, step
from salexp.kernels.lanes import LANES, Lanes, lane_array
from salexp.kernels.packed import Packed, alphabet_of

EVERY_PART = 2**62


class Search(NamedTuple):
    """A search for sets of ``len(prefix) + 1`` columns, with its scratch arrays."""

    score: Score
    leaders: Leaders
    prefix: np.ndarray  # all but the last column of the sets in hand
    planes: np.ndarray  # [depth, ...]: the sample, split by that many columns of the prefix and one more
    first_word: np.ndarray  # [depth, segment]
    segments: np.ndarray  # [depth]
    singles: np.ndarray
    table: np.ndarray
    halt: np.ndarray  # another thread sets halt[0] to end the search early

    def decode(self, sample: Packed, known: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
        """Write each trial's best set to `chosen`. The first columns of `known` are one of its sets."""
        leaders, k = self.leaders, chosen.shape[1]
        reset(leaders, sample, keys)
        if sample.across_trials:
            # The best set scores at least as much as any that we know, so the screen can start there.
            walk(self, known, k, 0, EVERY_PART)
            for trial in range(LANES):
                leaders.bars[trial] = bar_for(leaders.scores[trial, 0])
                leaders.scores[trial, 0] = -math.inf
                leaders.priorities[trial, 0] = leaders.last_priority[trial] = ~np.uint64(0)
        walk(self, sample, len(sample.block_of), 0, EVERY_PART)
        for trial in range(LANES if sample.across_trials else 1):
            for i in range(k):
                chosen[trial, i] = leaders.sets[trial, 0, i]


def scratch_rows(largest: list[int], planes: int, symbols: int, words: int, across_trials: bool) -> list[int]:
    """Rows of lanes for one depth's planes, the singles and the table, given the k largest alphabets."""
    strata = math.prod(largest[: max(len(largest) - 2, 0)])
    split_words = (words * strata if across_trials else words + 2 * strata) + 2
    return [planes * split_words, 2 * strata * symbols * (len(largest) > 1), 2 * math.prod(largest)]


def search_for(sample: Packed, score: Score, leaders: Leaders, halt: np.ndarray) -> Search:
    k, planes = leaders.sets.shape[2], int(sample.first_plane[-1])
    alphabets = sample.alphabets if len(set(np.diff(sample.first_plane))) > 1 else sample.first_plane[[1] * k]
    largest = np.sort(alphabets)[::-1][:k].tolist()
    symbols, words = planes + len(sample.first_plane), int(sample.first_word[2])
    split_rows, singles, table = scratch_rows(largest, planes, symbols, words, sample.across_trials)
    depth = max(k - 2, 0)
    return Search(
        score,
        leaders,
        np.zeros(k - 1, np.int64),
        lane_array(depth * split_rows).reshape(depth, split_rows * LANES),
        np.zeros((depth, 2 * math.prod(largest[:depth]) + 1), np.int64),
        np.zeros(depth, np.int64),
        lane_array(singles),
        lane_array(table),
        halt,
    )


def count_parts(sample: Packed, k: int) -> int:
    """How many parts a search has: its blocks or, past k = 2, the choices of its first k - 2 columns."""
    return math.comb(len(sample.block_of) - 2, k - 2) if k > 2 else len(sample.first_plane) - 1


@kernel
def search_parts(search: Search, sample: Packed, keys: np.ndarray, first: int, end: int) -> None:
    """Fill the leader boards from the parts `first` to `end`."""
    reset(search.leaders, sample, keys)
    walk(search, sample, len(sample.block_of), first, end)


@step
def walk(search: Search, sample: Packed, columns: int, first: int, end: int) -> None:
    """Offer the sets among the first `columns`, in the parts `first` to `end`."""
    depth, blocks = max(len(search.prefix) - 1, 0), sample.block_of[columns - 1] + 1
    outer, words = search.prefix[:depth], search.planes.shape[1] // LANES // sample.first_plane[-1]
    _unrank(first, columns - 2, outer)
    changed = 0
    for _ in range(first, end):
        strata = unsplit(sample)
        for level in range(depth):
            room = Strata(search.planes[level], words, search.first_word[level])
            if level >= changed:
                later = sample.block_of[outer[level] + 1]
                search.segments[level] = len(
                    split(sample, strata, outer[level], later, True, room).first_word
                )
            strata = Strata(room.planes, words, room.first_word[: search.segments[level]])
        start = outer[-1] + 1 if depth else 0
        first_block = sample.block_of[start + 1] if depth else first
        end_block = blocks if depth else min(end, blocks)
        _scan(search, sample, strata, start, first_block, end_block)
        changed = _advance(outer, columns - 2)
        if changed < 0 or search.halt[0]:
            return


@spliced
def _scan(
    search: Search, sample: Packed, strata: Strata, start: int, first_block: int, end_block: int
) -> None:
    """Offer the pairs from column `start` on, or for k = 1 the columns, that end in the given blocks."""
    table, prefix, paired = search.table, search.prefix, len(search.prefix) > 0
    if paired:
        for block in range(sample.block_of[start], end_block):
            count_singles(sample, strata, block, search.singles, singles_row(sample, strata, block))
    # The block is the outer loop so that its planes stay in the first-level cache.
    for block in range(first_block, end_block):
        if search.halt[0]:
            break
        for column in range(start, sample.first_column[block + 1] - 1) if paired else range(-1, 0):
            if not paired:
                count_singles(sample, strata, block, table, 0)
                cells = alphabet_of(sample, block)
                bounds = bound(search.score, table, cells)
            else:
                # Constant shapes let the compiler unroll the commonest tables and keep them in registers.
                shape = pair_shape(sample, strata, column, block)
                if shape == (2, 2, 2):
                    cells, bounds = _bound_pairs(search, sample, strata, column, block, (2, 2, 2))
                elif shape[1] == shape[2] == 3:
                    cells, bounds = _bound_pairs(search, sample, strata, column, block, (shape[0], 3, 3))
                else:
                    cells, bounds = _bound_pairs(search, sample, strata, column, block, shape)
                prefix[np.uint64(len(prefix) - 1)] = column
            lanes = lanes_from(sample, block, column + 1)
            offer(search.leaders, search.score, sample, table, cells, bounds, prefix, block, lanes)


@inline
def _bound_pairs(
    search: Search, sample: Packed, strata: Strata, column: int, block: int, shape: tuple[int, int, int]
) -> tuple[int, Lanes]:
    cells = count_pairs(sample, strata, search.singles, column, block, shape, search.table)
    return cells, bound(search.score, search.table, cells)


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
