"""The tables of a set and of its parts, each on the rows that are complete for it, and merits built on them.

Where values are missing, every column has one more symbol, the last, for them. Sets are then scored on
different rows, and neither a score nor its rows times the score is a fair way to compare them. So a set's
merit is built up column by column: what the last adds is taken on the rows complete for the whole set, and
the merit of the others on the rows complete for them. The last is the one whose absence costs least.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from salexp.decoders.compiled.association import EXCESS, RESULT_ROWS, VARIANCE
from salexp.kernels.calling import Shared, address_of, contents
from salexp.kernels.compiling import inline, method, routine, spliced, step
from salexp.kernels.lanes import (
    ALL_LANES,
    LANES,
    SLICES_IN_ROW,
    lane_array,
    load,
    load_slice,
    repeat_slice,
    store,
)
from salexp.kernels.packed import Packed, alphabet_of, slices_of, span_of

# The rows of `Margins.values` past the results: scratch, and then the merit of each part of a set.
_BUILT, _ADDED, _LEAD, _PARTS = range(RESULT_ROWS, RESULT_ROWS + 4)


class Margins(NamedTuple):
    """Scratch for the tables of parts of the sets in hand, with the columns as the bits of a mask."""

    has_missing: bool  # the last symbol of every column stands for a missing value
    builds_up: bool  # a merit is built up column by column
    shape: np.ndarray  # the number of strata, the number of columns, and their alphabets
    targets: np.ndarray  # [cell of the set]: its cell in `table`; negative if it is left out
    table: np.ndarray  # [stratum, cell, class, lane]
    values: np.ndarray  # [row, lane]


def margins_for(k: int, cells: int, has_missing: bool, builds_up: bool) -> Margins:
    """For sets of up to k columns whose tables have up to that many cells, over all strata."""
    builds_up = builds_up and has_missing
    return Margins(
        has_missing=has_missing,
        builds_up=builds_up,
        shape=np.zeros(k + 2, np.int64),
        targets=np.zeros(cells, np.int64),
        table=lane_array(2 * cells),
        values=lane_array(_PARTS + (2**k if builds_up else 0), np.float64),
    )


@spliced
def note_shape(margins: Margins, sample: Packed, cells: int, prefix: np.ndarray, block: int) -> None:
    shape, size = margins.shape, alphabet_of(sample, block)
    shape[1], shape[2 + len(prefix)] = len(prefix) + 1, size
    for place in range(len(prefix)):
        shape[2 + place] = alphabet_of(sample, sample.block_of[prefix[place]])
        size *= shape[2 + place]
    shape[0] = cells // size


@inline
def subsets_needed(margins: Margins) -> range:
    """Each after its own parts. The last is the whole set."""
    end = 1 << margins.shape[1]
    return range(1 if margins.builds_up else end - 1, end)


@step
def note_targets(margins: Margins, kept: int, complete: int) -> tuple[np.ndarray, int]:
    """`margins.targets` for the columns `kept`, on the rows that have all of `complete`; and their cells."""
    alphabets, targets = margins.shape[2 : 2 + margins.shape[1]], margins.targets
    cells = size = 1
    targets[0] = 0
    # A column's cells are those of the later columns, once for each of its symbols.
    for column in range(len(alphabets) - 1, -1, -1):
        alphabet, stride = alphabets[column], cells * (kept >> column & 1)
        lacking = alphabet - (margins.has_missing & complete >> column)
        for symbol in range(1, alphabet):
            further = symbol * stride if symbol < lacking else -len(targets)
            for cell in range(size):
                targets[np.uint64(symbol * size + cell)] = targets[np.uint64(cell)] + further
        size *= alphabet
        cells *= lacking if stride else 1
    return targets[:size], cells


@step
def margin(margins: Margins, table: np.ndarray, kept: int, complete: int, lanes: np.uint64) -> int:
    """Sum those `lanes` of `table` into `margins.table`, as `note_targets` says, and return the cells."""
    strata, out = margins.shape[0], margins.table
    targets, cells = note_targets(margins, kept, complete)
    # Single columns are counted as [symbol, stratum], and larger sets the other way round.
    cell_step, stratum_step = (strata, 1) if margins.shape[1] == 1 else (1, len(targets))
    for part in slices_of(lanes):
        for row in range(2 * strata * cells):
            store(out, row * SLICES_IN_ROW + part, repeat_slice(np.uint32(0)))
        for cell, target in enumerate(targets):
            for stratum in range(strata if target >= 0 else 0):
                for label in range(2):
                    at = (2 * (stratum * cells + target) + label) * SLICES_IN_ROW + part
                    source = (2 * (cell * cell_step + stratum * stratum_step) + label) * SLICES_IN_ROW + part
                    store(out, at, load_slice(out, at) + load_slice(table, source))
    return cells


@method
def measure(judge: Any, cells: int, test: int, lanes: np.uint64) -> None:
    """Write the result for the table in `judge.margins`, which has that many cells in each stratum."""


def address_to_evaluate(judge: Any) -> int:
    """For a judge with `margins` and a method `measure`."""
    return address_of(_evaluate, Shared(judge), judge.margins.table, 0, ALL_LANES)


@routine
def _evaluate(shared: Shared[Any], table: np.ndarray, test: int, lanes: np.uint64) -> None:
    """Write the result for the sets in those `lanes`, built up from those of their parts if need be."""
    judge = contents(shared)
    margins, values, excess = judge.margins, judge.margins.values, EXCESS + test
    for subset in subsets_needed(margins):
        measure(judge, margin(margins, table, subset, subset, lanes), test, lanes)
        if not margins.builds_up:
            return
        own, variance = load(values, excess), load(values, VARIANCE + test)
        store(values, _BUILT, own)
        store(values, _LEAD, -math.inf)
        for column in range(margins.shape[1]):
            part = subset & ~(1 << column)
            if 0 < part < subset:
                measure(judge, margin(margins, table, part, subset, lanes), test, lanes)
                store(values, _ADDED, own - load(values, excess))
                _build_on(values, part, lanes)
        store(values, _PARTS + subset, load(values, _BUILT))
        store(values, excess, load(values, _BUILT))
        store(values, VARIANCE + test, variance)


@spliced
def _build_on(values: np.ndarray, part: int, lanes: np.uint64) -> None:
    """In the lanes where `part` is the best so far, a set's merit is the part's and what is added to it."""
    for lane in span_of(lanes, 1):
        before = values[(_PARTS + part) * LANES + lane]
        if before > values[_LEAD * LANES + lane] and values[_BUILT * LANES + lane] < math.inf:
            values[_LEAD * LANES + lane] = before
            values[_BUILT * LANES + lane] = before + values[_ADDED * LANES + lane]
