"""Count tables of single columns, 64 at a time, as ``table[symbol, stratum, class, lane]``."""

import numpy as np

from salexp.decoders.compiled.popcounts import count_both
from salexp.decoders.compiled.strata import Strata
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import ALL_LANES, LANES, load, popcount, store
from salexp.kernels.packed import EVERY_LANE, Packed, alphabet_of, lane_of


@inline
def lanes_from(sample: Packed, block: int, column: int) -> np.uint64:
    """The lanes of `block` that hold `column` or a later one."""
    if sample.across_trials:
        return ALL_LANES
    first, end = sample.first_column[block], sample.first_column[block + 1]
    return (ALL_LANES >> np.uint64(LANES - end + first)) & (ALL_LANES << np.uint64(max(column - first, 0)))


@inline
def singles_row(sample: Packed, strata: Strata, block: int) -> int:
    """Where a block's table starts when those of all blocks are kept together."""
    return (sample.first_plane[block] - 1 + block) * (len(strata.first_word) - 1)


@inline
def count_singles(sample: Packed, strata: Strata, block: int, table: np.ndarray, row: int) -> None:
    """The table of each column of `block`, from `row` on, with cells running [symbol, stratum]."""
    segments, last = len(strata.first_word) - 1, alphabet_of(sample, block) - 1
    for segment in range(segments):
        start, end = strata.first_word[np.uint64(segment)], strata.first_word[np.uint64(segment + 1)]
        rest = row + last * segments + segment
        # Only the strata of several trials have other rows in each lane.
        if sample.counted or (sample.across_trials and segments > 2):
            _count(strata.planes, start, end, sample.counted, table, rest)
        else:
            rows = 0
            for word in range(start, end):
                rows += popcount(np.int64(strata.planes[np.uint64(word * LANES)]))
            store(table, rest, rows)
        for symbol in range(last):
            plane, own = (
                (sample.first_plane[np.uint64(block)] + symbol) * strata.words,
                row + symbol * segments + segment,
            )
            _count(strata.planes, plane + start, plane + end, sample.counted, table, own)
            store(table, rest, load(table, rest) - load(table, own))


@inline
def _count(planes: np.ndarray, start: int, end: int, counted: bool, table: np.ndarray, row: int) -> None:
    if counted:
        store(table, row, load(planes, start))
    else:
        count_both(planes, start, EVERY_LANE, start, 1, end - start, table, row)


@inline
def commonest_symbol(singles: np.ndarray, sample: Packed, strata: Strata, column: int) -> tuple[int, int]:
    """Of a column of one data set, and the rows that show another. `singles` holds every block's table."""
    segments, block = len(strata.first_word) - 1, sample.block_of[column]
    at = singles_row(sample, strata, block) * LANES + lane_of(sample, column)
    commonest = most = everything = 0
    for symbol in range(alphabet_of(sample, block)):
        rows = 0
        for segment in range(segments):
            rows += int(np.int64(singles[np.uint64(at + (symbol * segments + segment) * LANES)]))
        commonest, most, everything = (
            symbol if rows >= most else commonest,
            max(rows, most),
            everything + rows,
        )
    return commonest, everything - most
