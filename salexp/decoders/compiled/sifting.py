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
from salexp.decoders.compiled.scores import Score, term_scale
from salexp.decoders.compiled.sieves import INFORMATION_SIEVE, MISSING_SIEVE, NO_SIEVE, Sieve
from salexp.decoders.compiled.singles import lanes_from
from salexp.decoders.compiled.strata import Strata
from salexp.kernels.calling import Shared, call, contents
from salexp.kernels.compiling import inline, routine
from salexp.kernels.lanes import SLICE, store
from salexp.kernels.packed import Packed, alphabet_of, pick_slice, slices_of

_UNROLLED_ALPHABETS = (2, 3, 4)
_FEW_CELLS = 9
_ROUNDING = 2.0**-22  # more than a float32 sum can lose with each term
# Where many blocks pass, as in small or sparse tables, the sieve runs into debt. The score's tighter screen
# then takes its place, for a block for each unit over the limit.
_PASSING_DEBT, _STOPPING_CREDIT, _MOST_DEBT = 24, 16, 256


class Sifting(NamedTuple):
    """What a search hands on to the routines that know nothing of its judge."""

    sample: Packed
    pairs: Pairs
    sieve: Sieve
    score: Score  # whose screen may take the place of the sieve, if it is `screened`
    screened: bool
    leaders: Leaders
    prefix: np.ndarray  # its last entry follows the left column
    debt: np.ndarray  # [0]: of the sieve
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
    sample, table, sieve, score, debt = own.sample, own.pairs.table, own.sieve, own.score, own.debt
    cells, reached = len(strata.first_word) // 2 * height * width, tile.first_plane
    margin, offset = 1 + cells * _ROUNDING, sieve.offset + cells * sieve.per_cell
    scale, tight_scale = sieve.scale * margin, term_scale(score) * margin
    for block in range(max(tile.first_block, sample.block_of[np.uint64(left.column + 1)]), tile.end_block):
        lanes, plane = lanes_from(sample, block, left.column + 1), sample.first_plane[np.uint64(block)]
        counted, reached = count_pairs(
            own.pairs, strata, tile, left, block, plane, height, width, lanes, reached
        )
        tight = kind != MISSING_SIEVE and debt[0] >= _MOST_DEBT
        if offset < math.inf:
            board, passed = board_of(own.leaders, sample, own.prefix, block), np.uint64(0)
            for part in slices_of(lanes):
                if tight:
                    bounds = visit_cells(counted, part, table, kind, sieve, score, True) * tight_scale
                else:
                    bounds = visit_cells(counted, part, table, kind, sieve, score, False) * scale + offset
                store(own.leaders.bounds, part, bounds)
                passed |= (bounds >= pick_slice(own.leaders.bars, 0, part, board)) << np.uint64(part * SLICE)
            lanes &= passed
            if own.screened:
                debt[0] = max(debt[0] + (-1 if tight else _PASSING_DEBT if lanes else -_STOPPING_CREDIT), 0)
        if lanes:
            for part in slices_of(lanes):
                visit_cells(counted, part, table, NO_SIEVE, sieve, score, False)
            # The information of a small table takes less time than its screen.
            is_screened = tight or (own.screened and kind == INFORMATION_SIEVE and cells <= _FEW_CELLS)
            call(own.offer, (own.search, shared, cells, block, lanes, is_screened))
