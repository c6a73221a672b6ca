"""The strata that the `given=` columns make: the rows that agree on all of them."""

from dataclasses import replace

import numpy as np

from salexp.errors import InputError
from salexp.tables.columns import FEW_VALUES
from salexp.tables.names import counted, listed
from salexp.tables.table import Table

ROWS_A_RANGE = 20  # what a stratum should hold, where measurements are cut to make it


def with_given(table: Table, n_p: int, given: list[int]) -> tuple[Table, int]:
    """The rows that have a value in every given column, and how many of them are P."""
    is_kept = (table.cells[:, given] != table.values.missing).all(axis=1)
    if is_kept.all():
        return table, n_p
    names = listed(table.names[column] for column in given)
    if not (is_kept[:n_p].any() and is_kept[n_p:].any()):
        raise InputError(f"given={names}: a value is missing in every row of one class")
    dropped = counted(int((~is_kept).sum()), "row")
    note = f"dropped {dropped} with a missing value in {names}; fill it in, or keep them with missing=symbol"
    return replace(table, cells=table.cells[is_kept], notes=(*table.notes, note)), int(is_kept[:n_p].sum())


def strata_of(
    table: Table, n_p: int, given: list[int], is_uncut: np.ndarray, bins: int
) -> tuple[np.ndarray, list[str]]:
    """Each row's stratum, numbered from 0, and notes.

    Measurements are cut more finely than candidates are, since a coarse range leaves confounding inside it.
    """
    rows = len(table.cells)
    notes: list[str] = []
    if not given:
        return np.zeros(rows, np.int64), notes
    cut = [column for column in given if not is_uncut[column] and _is_measurement(table, column)]
    strata = cells_of(table.cells[:, [column for column in given if column not in cut]])
    if cut:
        ranges = max(bins, int((rows / ROWS_A_RANGE / (strata.max() + 1)) ** (1 / len(cut))))
        strata = cells_of(np.column_stack([strata, *(_ranges(table, column, ranges) for column in cut)]))
        notes.append(
            f"cut the given {listed(table.names[column] for column in cut)} at quantiles into {ranges} "
            "ranges at most; keep each value apart with include="
        )
    names = listed(table.names[column] for column in given)
    is_mixed = in_mixed_strata(strata, np.arange(rows) < n_p)
    if not is_mixed.any():
        raise InputError(
            f"given={names}: none of its {counted(strata.max() + 1, 'group')} of rows holds both classes, "
            "so there is nothing to compare; give fewer or coarser columns"
        )
    if lost := np.count_nonzero(~is_mixed):
        notes.append(f"given {names}, {lost} of {rows} rows are in strata of one class, and so tell nothing")
    return strata, notes


def in_mixed_strata(strata: np.ndarray, in_p: np.ndarray) -> np.ndarray:
    """For each row, whether its stratum holds both classes."""
    of_p = np.bincount(strata, in_p)
    return ((of_p > 0) & (of_p < np.bincount(strata)))[strata]


def cells_of(codes: np.ndarray) -> np.ndarray:
    """For ``codes[row, column]``, each row's rank among the different rows.

    Examples
    --------
    >>> cells_of(np.array([[3, 0], [1, 7], [3, 0]])).tolist()
    [1, 0, 1]
    """
    cells = np.zeros(len(codes), np.int64)
    for column in codes.T:
        cells = cells * (int(column.max(initial=0)) + 1) + column
        if cells.max(initial=0) < 16 * len(cells):  # quicker than sorting
            cells = (np.cumsum(np.bincount(cells) > 0) - 1)[cells]
        else:
            cells = np.unique(cells, return_inverse=True)[1]
    return cells


def _is_measurement(table: Table, column: int) -> bool:
    """Whole numbers that repeat name families or pairs, however many there are."""
    ranks, counts = np.unique(table.cells[:, column], return_counts=True)
    is_number = ranks < len(table.values.numbers)
    numbers, alone = table.values.numbers[ranks[is_number]], int((counts[is_number] == 1).sum())
    has_fractions = bool((numbers != np.floor(numbers)).any())
    return len(numbers) > FEW_VALUES and (has_fractions or 2 * alone > len(table.cells))


def _ranges(table: Table, column: int, ranges: int) -> np.ndarray:
    """Each row's quantile range. Text keeps its rank, above them."""
    ranks = table.cells[:, column].astype(np.int64)
    is_number = ranks < len(table.values.numbers)
    cuts = np.quantile(ranks[is_number], np.arange(1, ranges) / ranges, method="lower")
    # A value that fills whole ranges, such as a dose of 0, is kept apart from those below it too.
    cuts = np.union1d(cuts, cuts[1:][cuts[1:] == cuts[:-1]] - 1)
    return np.where(is_number, np.searchsorted(cuts, ranks), len(cuts) + ranks)
