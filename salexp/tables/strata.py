"""The strata that the `given=` columns make: the rows that agree on all of them."""

from dataclasses import replace

import numpy as np

from salexp.errors import InputError
from salexp.tables.given import kind_of
from salexp.tables.names import counted, listed
from salexp.tables.table import Table

ROWS_A_RANGE = 20  # what a stratum should hold, where measurements are cut to make it
_ROWS_A_TERM = 10  # of the smaller class, in a regression
_NEWTON_STEPS = 10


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
    table: Table, n_p: int, given: list[int], is_uncut: np.ndarray, to_cut: list[int], bins: int
) -> tuple[np.ndarray, list[str]]:
    """Each row's stratum, numbered from 0, and notes. `is_uncut` and `to_cut` are the user's own choices."""
    rows = len(table.cells)
    notes: list[str] = []
    _check_cut(table, given, is_uncut, to_cut)
    if not given:
        return np.zeros(rows, np.int64), notes
    in_p = np.arange(rows) < n_p
    kinds = {at: kind_of(table, at, in_p) for at in given if not is_uncut[at] and at not in to_cut}
    cut = [column for column in given if column in to_cut or kinds.get(column) == "measurement"]
    strata, ranges = _strata(table, in_p, given, cut, bins)
    # Cutting ids would leave confounding, so columns in doubt stay whole unless that strands most rows.
    for doubt in ("unclear", "numbered"):
        if doubt in kinds.values() and in_mixed_strata(strata, in_p).mean() < 0.5:
            cut = [column for column in given if column in cut or kinds.get(column) == doubt]
            strata, ranges = _strata(table, in_p, given, cut, bins)
    if cut:
        by = "at quantiles" if len(cut) == 1 else "by the chance of the class that they predict together"
        notes.append(
            f"cut the given {listed(table.names[column] for column in cut)} {by}, into {ranges} ranges at "
            "most; keep each value apart, as ids need, with include="
        )
    if whole := [table.names[at] for at, kind in kinds.items() if kind != "few" and at not in cut]:
        notes.append(
            f"made a stratum of each value of the given {listed(whole)}, as ids need; "
            "cut a measurement into ranges with cut="
        )
    names = listed(table.names[column] for column in given)
    is_mixed = in_mixed_strata(strata, in_p)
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


def _check_cut(table: Table, given: list[int], is_uncut: np.ndarray, to_cut: list[int]) -> None:
    for column in to_cut:
        if column not in given or is_uncut[column]:
            raise InputError(f"cut={table.names[column]}: that column must be in given=, and not in include=")
        ranks = np.unique(table.cells[:, column])
        if np.count_nonzero(ranks < len(table.values.numbers)) < 2:
            raise InputError(f"cut={table.names[column]}: that column has no two numbers to cut between")


def _strata(
    table: Table, in_p: np.ndarray, given: list[int], cut: list[int], bins: int
) -> tuple[np.ndarray, int]:
    """The strata if those of the `given` columns are `cut`, and into how many ranges at most.

    Measurements are cut more finely than candidates are, since a coarse range leaves confounding inside it.
    """
    codes, numbers = table.cells[:, given].astype(np.int64), table.values.numbers
    # Text in a measurement makes strata of its own.
    is_measured = np.isin(given, cut) & (codes < len(numbers))
    strata = cells_of(np.where(is_measured, 0, codes + 1))
    if not cut:
        return strata, 0
    values = np.where(is_measured, numbers[codes * is_measured], np.nan)[:, np.isin(given, cut)]
    scores = values[:, 0] if len(cut) == 1 else _propensity(values, strata, in_p)
    ranges = max(bins, len(in_p) // ROWS_A_RANGE // (int(strata.max()) + 1))
    return cells_of(np.column_stack([strata, _ranges(scores, ranges)])), ranges


def _ranges(scores: np.ndarray, ranges: int) -> np.ndarray:
    """Each row's quantile range. A value that fills whole ranges, such as a dose of 0, has one to itself."""
    cuts = np.nanquantile(scores, np.arange(1, ranges) / ranges, method="lower")
    filling = cuts[1:][cuts[1:] == cuts[:-1]]
    return np.searchsorted(cuts, scores) + np.searchsorted(filling, scores, side="right")


def _propensity(values: np.ndarray, strata: np.ndarray, in_p: np.ndarray) -> np.ndarray:
    """The log-odds of P from a logistic regression on ``values[row, column]``, with second-order terms.

    A grid over several measurements is too coarse to remove their confounding. Rows with one chance of the
    class are as good as rows that agree on all of them (Rosenbaum and Rubin), and a score can be cut finely.
    """
    values = np.where(np.isfinite(values), values, np.nan)
    terms = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)).clip(-5, 5)
    first, second = np.triu_indices(terms.shape[1])
    if len(first) * _ROWS_A_TERM <= min(in_p.sum(), (~in_p).sum()):
        terms = np.column_stack([terms, terms[:, first] * terms[:, second]])
    sizes = np.bincount(strata)
    within = terms - np.column_stack([np.bincount(strata, term) / sizes for term in terms.T])[strata]
    share = (np.bincount(strata, in_p) + 0.5) / (sizes + 1)
    offset, design = np.log(share / (1 - share))[strata], np.column_stack([np.ones(len(terms)), within])
    slopes = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        # A ridge of 1 keeps the slopes finite where the classes are separated.
        chance = (1 + np.tanh((offset + design @ slopes) / 2)) / 2
        curvature = (design.T * chance * (1 - chance)) @ design + np.eye(len(slopes))
        slopes += np.linalg.solve(curvature, design.T @ (in_p - chance) - slopes)
    return within @ slopes[1:]
