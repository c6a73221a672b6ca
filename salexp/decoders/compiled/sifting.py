"""The innermost loop of a search: counting the pairs of one tile, and offering those that pass the sieve.

It is compiled apart for each kind of sieve and each small alphabet, whose cells then stay in registers.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.cells import visit_cells
from salexp.decoders.compiled.leaders import Leaders, board_of
from salexp.decoders.compiled.pairs import Left, Pairs, Tile, count_pairs, take_left
from salexp.decoders.compiled.sieves import NO_SIEVE, Sieve
from salexp.decoders.compiled.singles import lanes_from
from salexp.decoders.compiled.strata import Strata
from salexp.kernels.calling import Shared, call, contents
from salexp.kernels.compiling import inline, routine
from salexp.kernels.lanes import SLICE, store
from salexp.kernels.packed import Packed, alphabet_of, pick_slice, slices_of

_UNROLLED_ALPHABETS = (2, 3, 4)
_ROUNDING = 2.0**-22  # more than a float32 sum can lose with each term


class Sifting(NamedTuple):
    """What a search hands on to the routines that know nothing of its judge."""

    sample: Packed
    pairs: Pairs
    sieve: Sieve
    leaders: Leaders
    prefix: np.ndarray  # its last entry follows the left column
    halt: np.ndarray
    offer: int  # the address of the routine that takes the sets that pass
    search: int  # and of the search that it is handed


def sifter(sample: Packed, sieve: Sieve) -> Callable[..., None]:
    """The routine for that sieve, and for the alphabet of the last block, which is the commonest."""
    alphabet = int(sample.first_plane[-1] - sample.first_plane[-2]) + 1
    return _sifter(sieve.kind, alphabet if alphabet in _UNROLLED_ALPHABETS else 0)


@cache
def _sifter(kind: int, alphabet: int) -> Callable[..., None]:
    @routine
    def sift(shared: Shared[Sifting], strata: Strata, tile: Tile, start: int, stop: int) -> None:
        own = contents(shared)
        sample, width = own.sample, alphabet_of(own.sample, tile.first_block)
        for column in range(start, stop):
            if own.halt[0]:
                return
            own.prefix[np.uint64(len(own.prefix) - 1)] = column
            left = take_left(own.pairs, sample, strata, tile.by_rows, column)
            if alphabet and left.alphabet == width == alphabet:
                _sift_blocks(shared, own, strata, tile, left, kind, alphabet, alphabet)
            else:
                _sift_blocks(shared, own, strata, tile, left, kind, left.alphabet, width)

    return sift


@inline
def _sift_blocks(
    shared: Shared[Sifting],
    own: Sifting,
    strata: Strata,
    tile: Tile,
    left: Left,
    kind: int,
    height: int,
    width: int,
) -> None:
    sample, table, sieve = own.sample, own.pairs.table, own.sieve
    cells, reached = len(strata.first_word) // 2 * height * width, tile.first_plane
    pseudo, scale = sieve.smoothing / cells, sieve.scale * (1 + cells * _ROUNDING)
    offset = sieve.offset + cells * sieve.per_cell
    for block in range(max(tile.first_block, sample.block_of[np.uint64(left.column + 1)]), tile.end_block):
        lanes, plane = lanes_from(sample, block, left.column + 1), sample.first_plane[np.uint64(block)]
        counted, reached = count_pairs(
            own.pairs, strata, tile, left, block, plane, height, width, lanes, reached
        )
        if offset < math.inf:
            board, passed = board_of(own.leaders, sample, own.prefix, block), np.uint64(0)
            for part in slices_of(lanes):
                bounds = visit_cells(counted, part, table, sieve, kind, pseudo) * scale + offset
                store(own.leaders.bounds, part, bounds)
                passed |= (bounds >= pick_slice(own.leaders.bars, 0, part, board)) << np.uint64(part * SLICE)
            lanes &= passed
        if lanes:
            for part in slices_of(lanes):
                visit_cells(counted, part, table, sieve, NO_SIEVE, pseudo)
            call(own.offer, (own.search, shared, cells, block, lanes))
