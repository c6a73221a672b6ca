"""Counting a few left columns with a run of the right blocks of a tile, by rows or by words."""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.cells import Counted
from salexp.decoders.compiled.pairs import PANEL_ROWS, Pairs
from salexp.decoders.compiled.panels import MOST_LEFTS, Panel
from salexp.decoders.compiled.row_sums import BAND, band_rows
from salexp.decoders.compiled.singles import commonest_symbol, singles_row
from salexp.decoders.compiled.strata import Strata
from salexp.decoders.compiled.tiles import Tile
from salexp.kernels.calling import call
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import LANES
from salexp.kernels.packed import EVERY_LANE, Packed, alphabet_of, lane_of


class Lefts(NamedTuple):
    """Left columns in a row, with one alphabet. Rows are added for one at a time."""

    first: int
    columns: int
    alphabet: int
    first_plane: int  # of the first
    lane: int  # of the first
    singles: int  # the row of the first one's own table
    omitted: int  # their symbol that is not counted
    blocks: int  # the right ones whose words are counted at a time


class Run(NamedTuple):
    """Right blocks that have been counted."""

    first_block: int
    end_block: int
    first_plane: int
    ring: int  # as in `Counted`
    origin: int  # the plane that comes first in the counts
    reached: int  # the first that has not been counted


class Shape(NamedTuple):
    """Of the tables of a run. What is constant here is compiled in."""

    across_trials: int
    segments: int
    height: int
    width: int


@inline
def take_lefts(pairs: Pairs, sample: Packed, strata: Strata, tile: Tile, column: int, stop: int) -> Lefts:
    """As many as go together, from `column` to `stop`."""
    block = sample.block_of[np.uint64(column)]
    plane, lane = sample.first_plane[np.uint64(block)], lane_of(sample, column)
    alphabet = alphabet_of(sample, block)
    omitted, columns, blocks = alphabet - 1, 1, 1
    if tile.by_rows:
        omitted = commonest_symbol(pairs.singles, sample, strata, column)[0]
        call(pairs.row_sums.list_rows, (pairs.row_sums, strata, plane, lane, alphabet, omitted))
    else:
        lefts = alphabet - 1
        rows = max(lefts * (len(strata.first_word) - 1) * (alphabet_of(sample, tile.first_block) - 1), 1)
        # An odd number of planes takes four columns to fill up those that are counted at once.
        columns = 4 if lefts == 1 or lefts == 3 else 2
        if 2 * columns * lefts <= MOST_LEFTS and 2 * columns * rows <= PANEL_ROWS:
            columns *= 2
        blocks = max(pairs.word_sums.panel_rows // (columns * rows), 1)
        end = stop if sample.across_trials else min(stop, sample.first_column[np.uint64(block + 1)])
        columns = min(columns, end - column)
    return Lefts(
        first=column,
        columns=columns,
        alphabet=alphabet,
        first_plane=plane,
        lane=lane,
        singles=singles_row(sample, strata, block),
        omitted=omitted,
        blocks=blocks,
    )


@inline
def count_run(
    pairs: Pairs, sample: Packed, strata: Strata, tile: Tile, lefts: Lefts, block: int, reached: int
) -> Run:
    """Count `block` at least. Blocks come in order, and the planes before `reached` lie behind us."""
    plane, width = sample.first_plane[np.uint64(block)], alphabet_of(sample, block) - 1
    if not tile.by_rows:
        end = min(block + lefts.blocks, tile.end_block)
        is_own = not sample.across_trials and plane == lefts.first_plane
        panel = Panel(
            columns=lefts.columns,
            first_left=lefts.first_plane,
            lefts=lefts.alphabet - 1,
            lane=lefts.lane,
            first_right=plane,
            rights=(end - block) * width,
            width=width,
            first_lane=lefts.lane + 1 if is_own else 0,
            first_spread=tile.first_plane,
        )
        call(pairs.word_sums.count_panel, (strata, pairs.word_sums, panel, pairs.counts))
        return Run(
            first_block=block,
            end_block=end,
            first_plane=plane,
            ring=0,
            origin=plane,
            reached=plane + panel.rights,
        )
    lists, end = (len(strata.first_word) - 1) * (lefts.alphabet - 1), block + 1
    reached = max(reached, plane - (plane - tile.first_plane) % BAND)
    while reached < plane + width:
        at = reached - tile.first_plane
        out = pairs.counts[np.uint64((at & tile.ring - 1) * lists * LANES) :]
        call(pairs.row_sums.add_rows, (pairs.row_sums, at // BAND * band_rows(strata), lists, out))
        reached += BAND
    while end < tile.end_block and sample.first_plane[np.uint64(end + 1)] <= reached:
        end += 1
    return Run(
        first_block=block,
        end_block=end,
        first_plane=plane,
        ring=tile.ring,
        origin=tile.first_plane,
        reached=reached,
    )


@inline
def counted_in(pairs: Pairs, lefts: Lefts, run: Run, member: int, block: int, shape: Shape) -> Counted:
    """Of one of the `lefts` with one `block` of a run."""
    across_trials, segments, height, width = shape
    plane = run.first_plane + (block - run.first_block) * (width - 1)
    return Counted(
        segments=segments,
        height=height,
        width=width,
        singles=pairs.singles,
        leans=pairs.leans,
        left=lefts.singles + (member * height * segments if across_trials else 0),
        lane=EVERY_LANE if across_trials else max(lefts.lane + member, 0),
        right=(plane - 1 + block) * segments,
        counts=pairs.counts,
        omitted=height - 1 if across_trials else lefts.omitted,
        first_plane=plane - run.origin + member * (run.reached - run.origin),
        ring=0 if across_trials else run.ring,
    )
