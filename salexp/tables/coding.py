"""From values to symbols: which columns are candidates, which are cut, and their codes.

Every symbol is a run of a sorted column, named by its largest rank: one value, or one quantile range.
So all columns are coded at once, by counting the runs that end below each cell.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from salexp.errors import InputError
from salexp.tables.columns import FEW_VALUES, ColumnSummary
from salexp.tables.dataset import MAX_SYMBOLS, Coding, Dataset
from salexp.tables.labels import class_names, plink_columns
from salexp.tables.missing_codes import without_failed_calls
from salexp.tables.missingness import missingness_note, unequal_missingness
from salexp.tables.names import find_columns, listed
from salexp.tables.strata import strata_of, with_given
from salexp.tables.table import ColumnType, Table
from salexp.tables.times import show_time
from salexp.tables.values import CellValues, show_number

_GATHERING_COST = 30  # of picking a column out of its rows, over that of comparing it in place
_CASE_TWINS = "symbols that differ only in letter case stay apart in {}; respell them if they are the same"


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnSymbols(Sequence[tuple[str, ...]]):
    """Each column's symbols as text, made on demand because few columns are ever shown."""

    values: CellValues
    tops: np.ndarray  # the largest rank of each symbol, column after column
    starts: np.ndarray  # where each column begins in `tops`, then where the last one ends
    is_cut: np.ndarray  # for each column, whether its numbers are merged into ranges
    types: Sequence[ColumnType | None]

    def __len__(self) -> int:
        return len(self.is_cut)

    def __getitem__(self, index: int | slice) -> tuple:
        column = range(len(self))[index]
        if isinstance(column, range):
            return tuple(self[each] for each in column)
        tops = self.tops[self.starts[column] : self.starts[column + 1]]
        is_number = tops < len(self.values.numbers)
        numbers, words = (
            self.values.numbers[tops[is_number]],
            map(self.values.show, tops[~is_number].tolist()),
        )
        if not self.is_cut[column]:
            return (*_shown(numbers, self.types[column], rounded=False), *words)
        ends = _shown(numbers[:-1], self.types[column], rounded=True)
        ranges = [f"≤ {ends[0]}", *(f"({low}, {high}]" for low, high in pairwise(ends)), f"> {ends[-1]}"]
        return (*ranges, *words)


def _shown(numbers: np.ndarray, column_type: ColumnType | None, *, rounded: bool) -> list[str]:
    """Numbers as text. `rounded` ones keep as few digits as tell them apart."""
    if column_type in ("date", "span"):
        return [show_time(days, column_type) for days in numbers]
    if not rounded:
        return list(map(show_number, numbers))
    digits = next(each for each in range(4, 18) if len({f"{n:.{each}g}" for n in numbers}) == len(numbers))
    return [show_number(float(f"{number:.{digits}g}")) for number in numbers]


class _Candidates:
    """The columns that are still in, and a note for each decision about them."""

    def __init__(self, table: Table, coding: Coding, label: int | None) -> None:
        self.names, self.notes = table.names, list(table.notes)
        self.is_included, self.is_kept = np.zeros(len(self.names), bool), np.ones(len(self.names), bool)
        self.is_included[find_columns("include", coding.include, self.names)] = True
        self.is_kept[find_columns("exclude", coding.exclude, self.names)] = False
        if label is not None:
            self.is_kept[label] = False
        if (barred := np.flatnonzero(self.is_included & ~self.is_kept)).size:
            raise InputError(f"include={self.names[barred[0]]}: that column is excluded, or is the label")

    def report(self, is_meant: np.ndarray, note: str) -> None:
        if columns := np.flatnonzero(is_meant & self.is_kept).tolist():
            self.notes.append(note.format(listed(self.names[column] for column in columns)))

    def leave_out(
        self, columns: list[int] | np.ndarray, reason: str, remedy: str = "keep with include="
    ) -> None:
        is_meant = np.zeros(len(self.names), bool)
        is_meant[columns] = True
        is_meant[self.is_included] = False
        self.report(is_meant, f"left out {{}} ({reason}); {remedy}")
        self.is_kept[is_meant] = False


def code(
    table: Table, n_p: int, classes: tuple[str, str], coding: Coding, label: int | None = None
) -> Dataset:
    """Code a table whose first `n_p` rows are P and the rest Q. `label` is its label column, if any."""
    given = list(dict.fromkeys(find_columns("given", coding.given, table.names)))
    if label in given:
        raise InputError(f"given={table.names[label]}: that column is the label")
    is_open = ~table.has_type("date", "span")
    is_open[find_columns("include", coding.include, table.names)] = False
    if label is not None:
        is_open[label] = False
    table = without_failed_calls(table, is_open)
    ignores = coding.missing == "ignore"
    if given and ignores:
        table, n_p = with_given(table, n_p, given)
    candidates = _Candidates(table, coding, label)
    to_cut = find_columns("cut", coding.cut, table.names)
    is_whole = table.has_type("category")
    is_whole[to_cut] = False
    strata, notes = strata_of(table, n_p, given, candidates.is_included | is_whole, to_cut, coding.bins)
    candidates.notes += notes
    candidates.is_kept[given] = candidates.is_included[given] = False
    ordered, ends_run = _sorted_runs(_columns_to_sort(table))
    summary = ColumnSummary(table, n_p, ordered, ends_run)

    if twins := [table.names[column] for column in given if summary.has_case_twins()[column]]:
        candidates.notes.append(_CASE_TWINS.format(listed(twins)))
    candidates.leave_out(plink_columns(table.names), "PLINK's details of the person")
    candidates.leave_out(summary.row_ids(), "row ids, or text that hardly repeats")
    if label is None:
        candidates.leave_out(summary.stray_labels(), "the label itself")

    is_cut = candidates.is_kept & ~candidates.is_included & summary.is_continuous(coding.bins)
    for column in np.flatnonzero(is_cut):
        _merge_into_quantiles(ordered[column], ends_run[column], len(table.values.numbers), coding.bins)
    alphabets = np.count_nonzero(ends_run, axis=1) if is_cut.any() else summary.distinct
    _limit_alphabets(candidates, alphabets)
    kept = np.flatnonzero(candidates.is_kept)
    if not kept.size:
        raise InputError("; ".join([f"{table.source} has no column left to search", *candidates.notes]))
    _report_symbols(candidates, summary, is_cut, alphabets, coding)
    named = class_names(table, label, classes)
    if (partial := kept[summary.has_missing[kept]]).size:
        is_missing, names = (
            _columns(table.cells, partial) == table.values.missing,
            [table.names[at] for at in partial],
        )
        candidates.notes += filter(None, [unequal_missingness(is_missing, n_p, names, named)])

    ends_run[~candidates.is_kept] = False
    starts = np.append(0, np.cumsum(alphabets[kept]))
    kept_names = tuple(compress(table.names, candidates.is_kept.tolist()))
    symbols = ColumnSymbols(
        values=table.values,
        tops=ordered[ends_run],
        starts=starts,
        is_cut=is_cut[kept],
        types=list(map(table.types.get, kept_names)),
    )
    codes = _codes(_columns(table.cells, kept), symbols)
    return Dataset(
        p=np.ascontiguousarray(codes[:n_p]),
        q=np.ascontiguousarray(codes[n_p:]),
        names=kept_names,
        positions=tuple(kept.tolist()),
        symbols=symbols,
        alphabets=alphabets[kept],
        has_missing=summary.has_missing[kept] & ignores,
        given=tuple(table.names[column] for column in given),
        strata=strata,
        classes=classes,
        class_names=named,
        notes=tuple(candidates.notes),
    )


def _columns_to_sort(table: Table) -> np.ndarray:
    """As [column, row]. Where the values are too few for any column to be cut, one row of each will do."""
    ranks = np.arange(min(table.values.missing + 1, 8), dtype=np.uint8)
    if table.values.missing >= len(ranks) or len(table.cells) < 2 * FEW_VALUES:
        return np.ascontiguousarray(table.cells.T)
    is_shown = np.column_stack([(table.cells == rank).any(axis=0) for rank in ranks])
    return np.where(is_shown, ranks, ranks[is_shown.argmax(axis=1), None])


def _sorted_runs(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column sorted, and whether each of those cells is the last of its value."""
    ordered = np.sort(columns, kind="stable" if columns.itemsize <= 2 else None)  # stable means radix here
    ends_run = np.ones(ordered.shape, bool)
    np.not_equal(ordered[:, :-1], ordered[:, 1:], out=ends_run[:, :-1])
    return ordered, ends_run


def _merge_into_quantiles(ordered: np.ndarray, ends_run: np.ndarray, first_word: int, bins: int) -> None:
    """Join the runs of one column's numbers into ranges that are closed above, in place."""
    size = np.count_nonzero(ordered < first_word)
    cuts = ordered[(size - 1) * np.arange(1, bins) // bins]
    ends = np.searchsorted(ordered, cuts, side="right") - 1
    # Two cuts at one heavily tied value, as in imputed dosages, go on either side of it.
    repeated = np.flatnonzero(cuts[:-1] == cuts[1:])
    ends[repeated] = np.searchsorted(ordered, cuts[repeated]) - 1
    # A cut at the largest value would separate nothing, so it moves just below.
    below_largest = np.searchsorted(ordered, ordered[size - 1]) - 1
    ends_run[: size - 1] = False
    ends_run[np.minimum(ends, below_largest)] = True


def _limit_alphabets(candidates: _Candidates, alphabets: np.ndarray) -> None:
    is_large = alphabets > MAX_SYMBOLS
    if (refused := np.flatnonzero(is_large & candidates.is_included)).size:
        raise InputError(
            f"include={candidates.names[refused[0]]}: the column has {alphabets[refused[0]]} values, "
            f"and the limit is {MAX_SYMBOLS} symbols"
        )
    candidates.leave_out(is_large, f"more than {MAX_SYMBOLS} symbols", "group the values to use them")


def _report_symbols(
    candidates: _Candidates, summary: ColumnSummary, is_cut: np.ndarray, alphabets: np.ndarray, coding: Coding
) -> None:
    report, drop = candidates.report, "drop columns with exclude="
    is_mixed = (summary.numbers > 0) & (summary.words > 0) & ~summary.is_category
    has_many = ~candidates.is_included & ~is_cut & ~summary.is_category & (alphabets > FEW_VALUES)
    ranges = f"{coding.bins} ranges at most"
    report(is_cut, f"cut {{}} at quantiles into {ranges}; change with bins=, or undo with include=")
    report(summary.has_missing, missingness_note(coding.missing))
    report(summary.is_sorted(), "the rows are in the order of {}; if that is an id, drop it with exclude=")
    report(is_mixed, f"text among the numbers of {{}} makes symbols of its own; correct it, or {drop}")
    report(has_many, f"kept more than {FEW_VALUES} symbols in {{}}; group the values, or {drop}")
    report(summary.has_case_twins(), _CASE_TWINS)


def _columns(cells: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return cells if len(chosen) == cells.shape[1] else cells.take(chosen, axis=1)


def _codes(cells: np.ndarray, symbols: ColumnSymbols) -> np.ndarray:
    """For each row and each column of `symbols`, the number of symbols that end below the cell."""
    codes, alphabets = np.zeros_like(cells, np.uint8), np.diff(symbols.starts)
    for symbol in range(alphabets.max() - 1):
        # No cell lies above the top of its column's last symbol.
        tops, live = (
            symbols.tops[symbols.starts[:-1] + np.minimum(symbol, alphabets - 1)],
            alphabets > symbol + 1,
        )
        if np.count_nonzero(live) * _GATHERING_COST > len(live):
            codes += (cells > tops).view(np.uint8)
        else:
            codes[:, live] += cells[:, live] > tops[live]
    return codes
