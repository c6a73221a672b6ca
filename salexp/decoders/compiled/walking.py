"""The order in which a search meets the sets of two columns or more, and the parts that it is cut into.

All but the last two columns of a set are its *outer* ones, and split the rows into strata. With outer
columns, a part is the sets that share them. Without, it is the pairs that start in one block and end in one
stripe of blocks.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.cells import note_leans
from salexp.decoders.compiled.panels import note_folds
from salexp.decoders.compiled.sifting import Sifting, sifter
from salexp.decoders.compiled.singles import count_singles, singles_row
from salexp.decoders.compiled.strata import Strata, split, unsplit
from salexp.decoders.compiled.tiles import Tile, last_tile, rows_are_quicker
from salexp.kernels.calling import Shared, address_of, call, contents
from salexp.kernels.compiling import inline, routine, spliced
from salexp.kernels.lanes import LANES, lane_array
from salexp.kernels.packed import Packed, alphabet_of

_STRIPE = 32  # blocks. Trials in lanes are never cut into parts, and take all as one


class Walker(NamedTuple):
    """The sample as the outer columns have split it, and the addresses of routines; 0 if not needed."""

    planes: np.ndarray  # [depth, ...]: split by that many outer columns and one more
    first_word: np.ndarray  # [depth, segment]: where the strata of each depth start
    boundaries: np.ndarray  # [depth]: how many entries of `first_word` are in use
    walk_pairs: int = 0
    walk_sets: int = 0
    sift: int = 0


def walker_for(sifting: Sifting, k: int, strata: int) -> Walker:
    """For outer columns that leave up to that many `strata`."""
    sample = sifting.sample
    # Across trials a stratum keeps every word. In one data set each segment may end in a part of one.
    words = sample.words * strata if sample.across_trials else sample.words + 2 * strata
    depth, rows = max(k - 2, 0), int(sample.first_plane[-1]) * (words + 2)
    walker = Walker(
        planes=lane_array(depth * rows).reshape(depth, rows * LANES),
        first_word=np.zeros((depth, 2 * strata + 1), np.int64),
        boundaries=np.zeros(depth, np.int64),
    )
    if k == 1:
        return walker
    shared, whole = (
        Shared(sifting),
        Strata(planes=sample.planes, words=0, first_word=walker.boundaries),
    )
    tile = Tile(first_block=0, end_block=0, by_rows=False, first_plane=0, ring=0)
    return walker._replace(
        walk_pairs=address_of(_walk_pairs, shared, whole, 0, 0, 0, 0, 0),
        walk_sets=address_of(_walk_sets, shared, walker, 0, 0, 0) if depth else 0,
        sift=address_of(sifter(sample, sifting.sieve, strata), shared, whole, tile, 0, 0),
    )


def count_parts(sample: Packed, k: int) -> int:
    """How many parts a search has. At k = 1 they are the blocks."""
    blocks = len(sample.first_plane) - 1
    if k > 2:
        return math.comb(len(sample.block_of) - 2, k - 2)
    return blocks if k == 1 else sum(range(blocks, 0, -_STRIPE))


@spliced
def walk_parts(walker: Walker, shared: int, sample: Packed, columns: int, first: int, end: int) -> None:
    """Offer the sets among the first `columns`, in the parts `first` to `end`, of a `shared` Sifting."""
    if walker.walk_sets:
        call(walker.walk_sets, (shared, walker, columns, first, end))
        return
    blocks = sample.block_of[columns - 1] + 1
    stripe = blocks if sample.across_trials else _STRIPE
    for end_block in range(blocks, 0, -stripe):
        if first < end_block and end > 0:
            start, stop = sample.first_column[max(first, 0)], sample.first_column[min(end, end_block)]
            first_block = max(end_block - stripe, 0)
            call(
                walker.walk_pairs, (shared, unsplit(sample), walker.sift, start, stop, first_block, end_block)
            )
        first, end = first - end_block, end - end_block


@routine
def _walk_sets(shared: Shared[Sifting], walker: Walker, columns: int, first: int, end: int) -> None:
    own = contents(shared)
    outer, blocks, changed = own.prefix[:-1], own.sample.block_of[columns - 1] + 1, 0
    _unrank(first, columns - 2, outer)
    for _ in range(first, end):
        strata = _split_by(walker, own.sample, outer, changed)
        call(walker.walk_pairs, (shared, strata, walker.sift, outer[-1] + 1, columns, 0, blocks))
        changed = _advance(outer, columns - 2)
        if changed < 0 or own.halt[0]:
            return


@spliced
def _split_by(walker: Walker, sample: Packed, outer: np.ndarray, changed: int) -> Strata:
    """The strata of the columns `outer`. Those before place `changed` have been split by already."""
    strata, words = unsplit(sample), walker.planes.shape[1] // LANES // sample.first_plane[-1]
    for depth in range(len(outer)):
        out = Strata(planes=walker.planes[depth], words=words, first_word=walker.first_word[depth])
        if depth >= changed:
            later = sample.block_of[outer[depth] + 1]
            made = split(sample, strata, outer[depth], first_block=later, keep_empty=True, out=out)
            walker.boundaries[depth] = len(made.first_word)
        strata = Strata(planes=out.planes, words=words, first_word=out.first_word[: walker.boundaries[depth]])
    return strata


@routine
def _walk_pairs(
    shared: Shared[Sifting],
    strata: Strata,
    sift: int,
    start: int,
    stop: int,
    first_block: int,
    end_block: int,
) -> None:
    """Offer the pairs that start in the columns `start` to `stop` and end in the given blocks."""
    own = contents(shared)
    sample, singles, sums = own.sample, own.pairs.singles, own.pairs.row_sums
    first_block = max(first_block, sample.block_of[start])
    for block in range(sample.block_of[start], end_block):
        if own.halt[0]:
            return
        if block >= first_block or sample.first_column[block] < stop:
            row = singles_row(sample, strata, block)
            count_singles(sample, strata, block, singles, row)
            note_folds(sample, strata, block, singles, row, own.pairs.word_sums)
            if len(own.pairs.leans):
                note_leans(singles, row, alphabet_of(sample, block), own.sieve.odds, own.pairs.leans)
    by_rows = sums.turn != 0 and rows_are_quicker(
        own.pairs, sample, strata, start, stop, first_block, end_block
    )
    while first_block < end_block and not own.halt[0]:
        tile = last_tile(own.pairs, sample, strata, first_block, end_block, by_rows)
        call(sift, (shared, strata, tile, start, min(stop, sample.first_column[end_block] - 1)))
        end_block = tile.first_block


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
