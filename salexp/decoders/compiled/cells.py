"""The cells of the table of a left column with a block of right ones, from those that were counted.

One symbol of each column is not counted: its cells follow from the tables of the single columns.
"""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.sieves import DIVERGENCE_SIEVE, MISSING_SIEVE, NO_SIEVE, Sieve, add_cell
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import (
    SLICES_IN_ROW,
    Lanes,
    greater,
    load,
    load_slice,
    repeat,
    repeat_slice,
    store,
    to_float,
)
from salexp.kernels.packed import EVERY_LANE, pick_slice


class Counted(NamedTuple):
    """What is known of one table in each lane."""

    segments: int
    height: int  # the left column's alphabet
    width: int  # the right ones'
    singles: np.ndarray  # [block, symbol, segment, lane]: each column's own table
    leans: np.ndarray  # [block, symbol, lane]: from `note_leans`, for MISSING_SIEVE alone
    left: int  # the row in `singles` of the left column's
    lane: int  # and its lane
    right: int  # the row there of the right block's
    counts: np.ndarray  # [right plane, segment, left symbol, lane], where the planes form a ring
    omitted: int  # the left symbol that it lacks
    first_plane: int  # of the right block
    ring: int  # the planes in the ring, a power of 2; or 0 if they do not wrap round


@inline
def visit_cells(own: Counted, part: int, table: np.ndarray, kind: int, sieve: Sieve) -> Lanes:
    """For one slice, sum the terms of a sieve of that `kind`, or with NO_SIEVE write `table`.

    Cells run [stratum, left symbol, right symbol].
    """
    segments, height, width = own.segments, own.height, own.width
    total = told_left = told_right = repeat_slice(np.float32(0))
    pseudo = sieve.smoothing / ((segments >> 1) * height * width) if kind == DIVERGENCE_SIEVE else 0.0
    for stratum in range(segments >> 1):
        for right in range(width - (kind == MISSING_SIEVE)):
            row = own.right + right * segments + 2 * stratum
            rest_p = load_slice(own.singles, row * SLICES_IN_ROW + part)
            rest_q = load_slice(own.singles, (row + 1) * SLICES_IN_ROW + part)
            for slot in range(height):
                left, in_p, in_q = own.omitted, rest_p, rest_q
                if slot < height - 1:
                    left = slot + (slot >= own.omitted)
                    in_p = _cell(own, part, 2 * stratum, left, slot, right)
                    in_q = _cell(own, part, 2 * stratum + 1, left, slot, right)
                    rest_p, rest_q = rest_p - in_p, rest_q - in_q
                if kind == NO_SIEVE:
                    at = 2 * ((stratum * height + left) * width + right)
                    store(table, at * SLICES_IN_ROW + part, in_p)
                    store(table, (at + 1) * SLICES_IN_ROW + part, in_q)
                elif kind != MISSING_SIEVE or left < height - 1:
                    p, q = to_float(in_p), to_float(in_q)
                    total = add_cell(total, sieve, kind, pseudo, p, q)
                    if kind == MISSING_SIEVE:
                        # The rows that lack one column are the other's own, less the complete ones.
                        told_left -= (p * sieve.odds - q) * _lean(own, part, own.left, left, own.lane)
                        told_right -= (p * sieve.odds - q) * _lean(own, part, own.right, right, EVERY_LANE)
    if kind == MISSING_SIEVE:
        told_left += _lean(own, part, own.left, height - 1, own.lane)
        told_right += _lean(own, part, own.right, width - 1, EVERY_LANE)
        total += greater(told_left, told_right) * sieve.lacking_weight
    return total


@inline
def _lean(own: Counted, part: int, singles: int, symbol: int, lane: int) -> Lanes:
    return pick_slice(own.leans, (singles >> 1) + symbol, part, lane)


@inline
def note_leans(singles: np.ndarray, row: int, alphabet: int, odds: np.float32, leans: np.ndarray) -> None:
    """Write each symbol's gap over its rows, for the block whose table starts at `row`.

    In the place of the last, which is the missing value, goes the sum of those times the gaps.
    """
    total = repeat(np.float32(0))
    for symbol in range(alphabet - 1):
        p, q = to_float(load(singles, row + 2 * symbol)), to_float(load(singles, row + 2 * symbol + 1))
        lean = (p * odds - q) / greater(p + q, 1.0)
        store(leans, (row >> 1) + symbol, lean)
        total += (p * odds - q) * lean
    store(leans, (row >> 1) + alphabet - 1, total)


@inline
def _cell(own: Counted, part: int, segment: int, left: int, slot: int, right: int) -> Lanes:
    """For a `left` symbol that was counted, in that `slot`."""
    if right < own.width - 1:
        return _count(own, part, segment, slot, right)
    rest = pick_slice(own.singles, own.left + left * own.segments + segment, part, own.lane)
    for other in range(own.width - 1):
        rest -= _count(own, part, segment, slot, other)
    return rest


@inline
def _count(own: Counted, part: int, segment: int, slot: int, right: int) -> Lanes:
    plane = own.first_plane + right & own.ring - 1
    return load_slice(
        own.counts, ((plane * own.segments + segment) * (own.height - 1) + slot) * SLICES_IN_ROW + part
    )
