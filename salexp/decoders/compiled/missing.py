"""An upper bound on the information of a set, built up column by column where values are missing.

The merit of a set S with the last column c is what c adds on the rows complete for S, plus the merit of S -
c. That is at most the information of S's complete cells, taken against the classes' overall shares, plus what
the cells of S - c tell of the rows that lack only c, and so on down the chain. With ln x ≤ x - 1, each such
cell adds its own gap between the classes, over its rows, times the gap of the rows that lack c.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.scores import Score, information_term, with_margin
from salexp.decoders.compiled.sieves import CHAIN_ROUNDING
from salexp.kernels.compiling import inline, routine
from salexp.kernels.lanes import (
    SLICES_IN_ROW,
    Lanes,
    greater,
    lane_array,
    load_slice,
    repeat_slice,
    store,
    to_float,
)
from salexp.kernels.packed import slices_of


class Chains(NamedTuple):
    """Scratch for one slice. A subset of a set's columns is a mask, whose bit 0 is the first column."""

    alphabets: np.ndarray  # those that `starts`, `sizes` and `is_complete` were last worked out for
    starts: np.ndarray  # [subset]: its first cell
    sizes: np.ndarray  # [subset]: its cells
    is_complete: np.ndarray  # [cell]: it has no missing value
    tables: np.ndarray  # [cell, class, lane]
    added: np.ndarray  # [subset, lane]: the most that any chain adds to its complete cells


def chains_for(largest: list[int]) -> Chains:
    """For sets with alphabets up to those."""
    subsets, cells = 2 ** len(largest), math.prod(alphabet + 1 for alphabet in largest)
    return Chains(
        alphabets=np.zeros(len(largest), np.int64),
        starts=np.zeros(subsets, np.int64),
        sizes=np.zeros(subsets, np.int64),
        is_complete=np.zeros(cells, bool),
        tables=lane_array(2 * cells // SLICES_IN_ROW + 1),
        added=lane_array(subsets // SLICES_IN_ROW + 1, np.float32),
    )


@routine
def bound_built_up(
    chains: Chains, score: Score, table: np.ndarray, alphabets: np.ndarray, lanes: np.uint64, out: np.ndarray
) -> None:
    """Write the bound of those `lanes` of `table`, where each column's last symbol is a missing value."""
    whole = len(chains.starts) - 1
    _lay_out(chains, alphabets)
    for part in slices_of(lanes):
        total = repeat_slice(np.float32(0))
        for cell in range(chains.sizes[whole]):
            in_p = load_slice(table, 2 * cell * SLICES_IN_ROW + part)
            in_q = load_slice(table, (2 * cell + 1) * SLICES_IN_ROW + part)
            store(chains.tables, 2 * cell, in_p)
            store(chains.tables, 2 * cell + 1, in_q)
            if chains.is_complete[cell]:
                total += information_term(score, to_float(in_p), to_float(in_q))
        for subset in range(whole - 1, 0, -1):
            _sum_over_a_column(chains, subset)
        for subset in range(1, whole + 1):
            most = repeat_slice(np.float32(0))
            for column in range(len(alphabets)):
                rest = subset & ~(1 << column)
                if 0 < rest < subset:
                    most = greater(
                        most, load_slice(chains.added, rest) + _told(chains, rest, column, score.curve[0])
                    )
            store(chains.added, subset, most)
        total += load_slice(chains.added, whole)
        store(
            out,
            part,
            with_margin(total, len(chains.is_complete), 1 / (score.n_p + score.n_q))
            + len(alphabets) * CHAIN_ROUNDING,
        )


@inline
def _lay_out(chains: Chains, alphabets: np.ndarray) -> None:
    """The whole set's table comes first."""
    is_known = True
    for column in range(len(alphabets)):
        is_known &= chains.alphabets[column] == alphabets[column]
        chains.alphabets[column] = alphabets[column]
    start = 0
    for subset in range(0 if is_known else len(chains.starts) - 1, 0, -1):
        size, chains.is_complete[start] = 1, True
        # A column's cells are those of the later columns, once for each of its symbols.
        for column in range(len(alphabets) - 1, -1, -1):
            if subset >> column & 1:
                for cell in range(size * alphabets[column] - 1, -1, -1):
                    is_present = cell < size * (alphabets[column] - 1)
                    chains.is_complete[start + cell] = is_present and chains.is_complete[start + cell % size]
                size *= alphabets[column]
        chains.starts[subset], chains.sizes[subset] = start, size
        start += size


@inline
def _later_cells(chains: Chains, subset: int, column: int) -> int:
    later = subset >> column + 1 << column + 1
    return chains.sizes[later] if later else 1


@inline
def _sum_over_a_column(chains: Chains, subset: int) -> None:
    """Make the table of `subset` from that of one column more."""
    column = 0
    while subset >> column & 1:
        column += 1
    rows, alphabet = 2 * _later_cells(chains, subset, column), chains.alphabets[column]
    source, first = 2 * chains.starts[subset | 1 << column], 2 * chains.starts[subset]
    for target in range(first, first + 2 * chains.sizes[subset], rows):
        for row in range(rows):
            total = load_slice(chains.tables, source + row)
            for symbol in range(1, alphabet):
                total += load_slice(chains.tables, source + symbol * rows + row)
            store(chains.tables, target + row, total)
        source += alphabet * rows


@inline
def _told(chains: Chains, subset: int, column: int, odds: np.float32) -> Lanes:
    """At least what the complete cells of `subset` tell of the class, in the rows that lack `column`."""
    later, alphabet = _later_cells(chains, subset, column), chains.alphabets[column]
    lacking, first = chains.starts[subset | 1 << column] - later, chains.starts[subset]
    total = repeat_slice(np.float32(0))
    for own in range(first, first + chains.sizes[subset], later):
        lacking += alphabet * later
        for cell in range(later):
            if chains.is_complete[own + cell]:
                in_p, in_q = _rows(chains, own + cell)
                lean = (in_p * odds - in_q) / greater(in_p + in_q, 1.0)
                in_p, in_q = _rows(chains, lacking + cell)
                total += (in_p * odds - in_q) * lean
    return total * (1 / odds)


@inline
def _rows(chains: Chains, cell: int) -> tuple[Lanes, Lanes]:
    return to_float(load_slice(chains.tables, 2 * cell)), to_float(load_slice(chains.tables, 2 * cell + 1))
