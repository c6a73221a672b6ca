"""Reducing count tables to the best few sets.

Among tied sets the least random priority wins. A priority is a hash of the set, so ties fall uniformly and
the same way in whatever order, layout or number of threads the sets are met.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.scores import Judge, bar_for, merit, screen
from salexp.decoders.ties import TIE
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import (
    LANE_NUMBERS,
    LANES,
    lane_array,
    load,
    lowest_lane,
    popcount,
    store,
)
from salexp.kernels.packed import EVERY_LANE, Packed, pick
from salexp.kernels.random import draw, skip

# What a search must find out, from the least to the most work.
WINNERS, TIES, ALL_ABOVE_FLOOR = range(3)
WORST_PRIORITY = np.uint64(2**64 - 1)
_FEW_LANES = 4  # up to this many, it is quicker to draw their priorities one by one


class Leaders(NamedTuple):
    """Leader boards, best first: one for each trial, or for each size of table, or just one."""

    wanted: int  # WINNERS, TIES or ALL_ABOVE_FLOOR
    sizes: np.ndarray  # the table size of each board, ascending; empty if size does not matter
    widths: np.ndarray  # [block]: what each of its columns multiplies that size by
    scores: np.ndarray  # [board, rank]: -inf where no set has entered
    priorities: np.ndarray  # [board, rank]: the least wins a tie
    sets: np.ndarray  # [board, rank, k]: the columns, as positions in the packed sample
    ties: np.ndarray  # [board]: sets that share the best score, unless only WINNERS are wanted
    floors: np.ndarray  # [board]: lower scores are ignored
    above_floor: np.ndarray  # [board]: sets that reach the floor, if ALL_ABOVE_FLOOR are wanted
    bars: np.ndarray  # [board]: what a set's bound must reach for its score to be worth computing
    last_priority: np.ndarray  # [board]: the worst that can still enter, once the scores cannot rise
    keys: np.ndarray  # [lane]: the streams that priorities come from
    bounds: np.ndarray  # scratch: [lane], the bounds of the sets on offer
    merits: np.ndarray  # and their merits


def leaders_for(
    k: int, ranks: int = 1, wanted: int = WINNERS, sizes: Sequence[int] = (), widths: Sequence[int] = ()
) -> Leaders:
    """Boards for the best `ranks` sets of k columns: one for each of `sizes`, or else for each lane."""
    boards = len(sizes) or LANES
    rows = math.ceil(boards / LANES)
    return Leaders(
        wanted=wanted,
        sizes=np.array(sizes, np.int64),
        widths=np.array(widths, np.int64),
        scores=np.full((boards, ranks), -math.inf),
        priorities=np.empty((boards, ranks), np.uint64),
        sets=np.zeros((boards, ranks, k), np.int64),
        ties=np.empty(boards, np.int64),
        floors=np.full(boards, -math.inf),
        above_floor=np.empty(boards, np.int64),
        bars=lane_array(rows, np.float32),
        last_priority=lane_array(rows, np.uint64),
        keys=lane_array(1, np.uint64),
        bounds=lane_array(1, np.float32),
        merits=lane_array(1, np.float64),
    )


@inline
def reset(leaders: Leaders, sample: Packed, keys: np.ndarray) -> None:
    """Empty the boards; `keys` holds each trial's stream for ties."""
    boards = LANES if sample.across_trials else max(1, len(leaders.sizes))
    for rank in range(leaders.scores.shape[1]):
        for board in range(boards):
            leaders.scores[board, rank] = -math.inf
            leaders.priorities[board, rank] = WORST_PRIORITY
    for board in range(boards):
        leaders.ties[board] = leaders.above_floor[board] = 0
        leaders.bars[board] = bar_for(leaders.floors[board])
        leaders.last_priority[board] = WORST_PRIORITY
    store(leaders.keys, 0, pick(keys, 0, EVERY_LANE if sample.across_trials else 0))


@inline
def beats(score: float, priority: np.uint64, other: float, other_priority: np.uint64) -> np.bool_:
    # Without `or` and `and`, whose branches would be mispredicted in the hot loops that call this.
    return (score > other + TIE) | ((score >= other - TIE) & (priority <= other_priority))


@inline
def board_of(leaders: Leaders, sample: Packed, prefix: np.ndarray, block: int) -> int:
    """Of the sets made of `prefix` and a column of `block`, or EVERY_LANE if each lane has its own."""
    board = EVERY_LANE if sample.across_trials else 0
    if len(leaders.sizes):
        size = leaders.widths[np.uint64(block)]
        for column in prefix:
            size *= leaders.widths[np.uint64(sample.block_of[np.uint64(column)])]
        while leaders.sizes[np.uint64(board)] < size:
            board += 1
    return board


@inline
def _hash_of(prefix: np.ndarray) -> np.uint64:
    hashed = np.uint64(0)
    for column in prefix:
        hashed = draw(hashed, column + 1)
    return hashed


@inline
def move_leaders(leaders: Leaders, places: np.ndarray, held: np.ndarray) -> None:
    """Give each trial's leader the columns ``places[trial]``, and mark the trial in ``held[column]``."""
    k = leaders.sets.shape[2]
    for trial in range(LANES):
        own, columns = places[trial], leaders.sets[trial, 0]
        for node in range(k):
            rank = 0
            for other in range(k):
                rank += own[other] < own[node]
            columns[np.uint64(rank)] = own[node]
            held[np.uint64(own[node])] |= np.uint64(1) << np.uint64(trial)
        priority = draw(leaders.keys[trial] + _hash_of(columns[: k - 1]), columns[k - 1])
        leaders.priorities[trial, 0] = priority
        if leaders.last_priority[trial] != WORST_PRIORITY:
            leaders.last_priority[trial] = priority


@inline
def offer(
    leaders: Leaders,
    score: Judge,
    sample: Packed,
    table: np.ndarray,
    cells: int,
    prefix: np.ndarray,
    block: int,
    lanes: np.uint64,
    is_screened: bool,
) -> None:
    """Consider the sets made of `prefix` and the column in each of the `lanes` of `block`.

    With `is_screened`, `leaders.bounds` holds their bounds already, and those reach the bars.
    """
    which = board_of(leaders, sample, prefix, block)
    if not is_screened:
        bars = pick(leaders.bars, 0, which)
        screen(score, sample, table, cells, prefix, block, lanes, bars, leaders.bounds)
        lanes &= load(leaders.bounds, 0) >= bars
        if not lanes:
            return
    prefix_hash = _hash_of(prefix)
    first = sample.first_column[block]
    if popcount(lanes) > _FEW_LANES:
        # Most likely ties at the ceiling, where a priority alone can rule a set out.
        keys = load(leaders.keys, 0) + prefix_hash
        if not sample.across_trials:
            keys = skip(keys, load(LANE_NUMBERS, 0))
        lanes &= draw(keys, first) <= pick(leaders.last_priority, 0, which)
    while lanes:
        # Trials have a board each, so their merits can be found together, with no branch to wait for.
        batch = waiting = lanes if sample.across_trials else lanes & (np.uint64(0) - lanes)
        while waiting:
            at = lowest_lane(waiting)
            leaders.merits[np.uint64(at)] = merit(score, table, cells, at)
            waiting &= waiting - np.uint64(1)
        lanes ^= batch
        while batch:
            lane = np.uint64(lowest_lane(batch))
            batch &= batch - np.uint64(1)
            own, column = (
                (lane, first) if sample.across_trials else (np.uint64(which), first + np.int64(lane))
            )
            priority = draw(leaders.keys[lane] + prefix_hash, column)
            _enter(leaders, own, leaders.merits[lane], priority, prefix, column, score.ceiling)
        if lanes:
            lanes &= load(leaders.bounds, 0) >= leaders.bars[np.uint64(which)]


@inline
def _enter(
    leaders: Leaders,
    board: int,
    value: float,
    priority: np.uint64,
    prefix: np.ndarray,
    column: int,
    ceiling: float,
) -> None:
    """Put one set in its place on a board, as in an insertion sort, and raise the board's bar."""
    if value < leaders.floors[board] - TIE:
        return
    scores, priorities, sets = leaders.scores[board], leaders.priorities[board], leaders.sets[board]
    leaders.above_floor[board] += 1
    if leaders.wanted != WINNERS:
        if value > scores[0] + TIE:
            leaders.ties[board] = 1
        elif value >= scores[0] - TIE:
            leaders.ties[board] += 1
    rank = last = len(scores) - 1
    if not beats(value, priority, scores[rank], priorities[rank]):
        return
    while rank and beats(value, priority, scores[rank - 1], priorities[rank - 1]):
        scores[rank], priorities[rank] = scores[rank - 1], priorities[rank - 1]
        for i in range(sets.shape[1]):
            sets[rank, i] = sets[rank - 1, i]
        rank -= 1
    scores[rank], priorities[rank] = value, priority
    # A search with a shorter prefix than its sets fills them up with its column.
    for i in range(sets.shape[1]):
        sets[np.uint64(rank), i] = prefix[i] if i < min(len(prefix), sets.shape[1] - 1) else column
    if leaders.wanted != ALL_ABOVE_FLOOR:
        leaders.bars[board] = max(leaders.bars[board], bar_for(scores[last]))
    if leaders.wanted == WINNERS and scores[last] >= ceiling - TIE / 2:
        leaders.last_priority[board] = priorities[last]
