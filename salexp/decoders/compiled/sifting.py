"""The innermost loop of a search: counting the pairs of one tile, and offering those that pass the sieve.

It is compiled apart for each kind of sieve, each layout and each small alphabet, and for a single stratum.
The cells of a table then stay in registers.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.cells import visit_cells
from salexp.decoders.compiled.leaders import Leaders, board_of
from salexp.decoders.compiled.pairs import Pairs
from salexp.decoders.compiled.runs import Lefts, Run, Shape, count_run, counted_in, take_lefts
from salexp.decoders.compiled.scores import Judge, Score, bound, information_score
from salexp.decoders.compiled.sieves import INFORMATION_SIEVE, NO_SIEVE, Sieve
from salexp.decoders.compiled.singles import lanes_from
from salexp.decoders.compiled.strata import Strata
from salexp.decoders.compiled.tiles import Tile
from salexp.kernels.calling import Shared, call, contents
from salexp.kernels.compiling import inline, routine
from salexp.kernels.lanes import ALL_LANES, SLICE, SLICES_IN_ROW, load, store
from salexp.kernels.packed import EVERY_LANE, Packed, alphabet_of, lane_of, pick, pick_slice, slices_of

_UNROLLED_ALPHABETS = (2, 3, 4)
_FEW_CELLS = 9
_ROUNDING = 2.0**-22  # more than a float32 sum can lose with each term
# Where many blocks pass, as in small or sparse tables, the sieve runs into debt. It is then skipped, for a
# block for each unit over the limit.
_PASSING_DEBT, _STOPPING_CREDIT, _MOST_DEBT = 24, 16, 256


class Shortcuts(NamedTuple):
    """What spares sets the trip to the judge, beside the sieve."""

    score: Score  # the judge, if that is a Score, and otherwise any
    screens: bool  # it is the judge, so its screen follows the sieve
    held: np.ndarray  # [column]: across trials, those whose hint holds it. Such a set leads already
    debt: np.ndarray  # [0]: of the sieve


def shortcuts_for(sample: Packed, judge: Judge) -> Shortcuts:
    return Shortcuts(
        score=judge if isinstance(judge, Score) else information_score(1, 1),
        screens=isinstance(judge, Score),
        held=np.zeros(len(sample.block_of) if sample.across_trials else 0, np.uint64),
        debt=np.zeros(1, np.int64),
    )


class Sifting(NamedTuple):
    """What a search hands on to the routines that know nothing of its judge."""

    sample: Packed
    pairs: Pairs
    sieve: Sieve
    shortcuts: Shortcuts
    leaders: Leaders
    prefix: np.ndarray  # its last entry follows the left column
    halt: np.ndarray
    offer: int  # the address of the routine that takes the sets that pass
    judge: int  # and of the judge that it is handed


def sifter(sample: Packed, sieve: Sieve, strata: int) -> Callable[..., None]:
    """For that sieve, up to that many `strata`, and the last block's alphabet, which is the commonest."""
    alphabet = int(sample.first_plane[-1] - sample.first_plane[-2]) + 1
    alphabet *= alphabet in _UNROLLED_ALPHABETS
    return _sifter(sieve.kind, int(sample.across_trials), alphabet, 2 * (strata == 1))


@cache
def _sifter(sieve: int, across_trials: int, alphabet: int, known_segments: int) -> Callable[..., None]:
    @routine
    def sift(shared: Shared[Sifting], strata: Strata, tile: Tile, start: int, stop: int) -> None:
        own = contents(shared)
        sample, width = own.sample, alphabet_of(own.sample, tile.first_block)
        segments = known_segments or len(strata.first_word) - 1
        while start < stop and not own.halt[0]:
            lefts = take_lefts(own.pairs, sample, strata, tile, start, stop)
            block, reached = max(tile.first_block, sample.block_of[np.uint64(start + 1)]), tile.first_plane
            while block < tile.end_block:
                run = count_run(own.pairs, sample, strata, tile, lefts, block, reached)
                # Written out twice, so that the compiler sees the usual alphabet as a constant.
                if alphabet and (across_trials or lefts.alphabet == width == alphabet):
                    shape = Shape(across_trials, segments, alphabet, alphabet)
                    _sift_run(shared, own, lefts, run, sieve, shape)
                else:
                    shape = Shape(across_trials, segments, lefts.alphabet, width)
                    _sift_run(shared, own, lefts, run, sieve, shape)
                block, reached = run.end_block, run.reached
            start += lefts.columns

    return sift


@inline
def _sift_run(shared: Shared[Sifting], own: Sifting, lefts: Lefts, run: Run, kind: int, shape: Shape) -> None:
    sample, table, sieve, leaders = own.sample, own.pairs.table, own.sieve, own.leaders
    score, screens, holders, debts = own.shortcuts
    cells, debt = (shape.segments >> 1) * shape.height * shape.width, debts[0]
    scale, offset = sieve.scale * (1 + cells * _ROUNDING), sieve.offset + cells * sieve.per_cell
    for member in range(lefts.columns):
        column = own.prefix[np.uint64(len(own.prefix) - 1)] = lefts.first + member
        next_block = sample.block_of[np.uint64(column + 1)]
        first_lane = 0 if shape.across_trials or next_block < run.first_block else lane_of(sample, column + 1)
        held = ALL_LANES
        for earlier in own.prefix[: len(own.prefix) * shape.across_trials]:
            held &= holders[np.uint64(earlier)]
        for block in range(max(run.first_block, next_block), run.end_block):
            counted = counted_in(own.pairs, lefts, run, member, block, shape)
            sieves = offset < math.inf and debt < _MOST_DEBT
            board = (
                EVERY_LANE if shape.across_trials else max(board_of(leaders, sample, own.prefix, block), 0)
            )
            lanes = np.uint64(0) if sieves else ALL_LANES
            for part in range(first_lane // SLICE, SLICES_IN_ROW if sieves else 0):
                bounds = visit_cells(counted, part, table, kind, sieve) * scale + offset
                store(leaders.bounds, part, bounds)
                lanes |= (bounds >= pick_slice(leaders.bars, 0, part, board)) << np.uint64(part * SLICE)
            first_lane = 0
            if shape.across_trials:
                lanes &= ~(held & holders[np.uint64(block)])
            if not (lanes or debt):
                continue
            if not shape.across_trials:
                lanes &= lanes_from(sample, block, column + 1)
            if screens:
                debt = max(debt + (-1 if not sieves else _PASSING_DEBT if lanes else -_STOPPING_CREDIT), 0)
            if not lanes:
                continue
            for part in slices_of(lanes):
                visit_cells(counted, part, table, NO_SIEVE, sieve)
            # The information of a small table takes less time than its screen.
            if screens and not (sieves and kind == INFORMATION_SIEVE and cells <= _FEW_CELLS):
                bound(score, table, cells, lanes, leaders.bounds)
                lanes &= load(leaders.bounds, 0) >= pick(leaders.bars, 0, board)
            if lanes:
                call(own.offer, (own.judge, shared, cells, block, lanes))
    debts[0] = debt
