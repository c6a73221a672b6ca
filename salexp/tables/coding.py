"""From values to symbols: which columns are candidates, which are cut, and their codes.

Every symbol is a run of a sorted column, named by its largest rank: one value, or one quantile range.
So all columns are coded at once, by counting the runs that end below each cell.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from salexp.errors import InputError
from salexp.tables.dataset import MAX_SYMBOLS, Coding, Dataset
from salexp.tables.labels import LABEL_NAMES, plink_columns
from salexp.tables.table import ROW_NAMES, Table, find, loosely, some
from salexp.tables.values import Values

FEW_VALUES = 10  # so few may be all different by chance, or the steps of a scale
MOST_WHOLE_SYMBOLS = 32
NEARLY_ALL = 0.9
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(i?id|index|instance|name|row|sample|subject|patient))|.*[a-z]I[Dd]")


@dataclass(frozen=True, eq=False)
class Symbols(Sequence[tuple[str, ...]]):
    """Each column's symbols as text, made on demand because few columns are ever shown."""

    values: Values
    tops: np.ndarray  # the largest rank of each symbol, column after column
    starts: np.ndarray  # where each column begins in `tops`, then where the last one ends
    is_cut: np.ndarray

    def __len__(self) -> int:
        return len(self.is_cut)

    def __getitem__(self, index: Any) -> Any:
        column = range(len(self))[index]
        if isinstance(column, range):
            return tuple(self[each] for each in column)
        tops = self.tops[self.starts[column] : self.starts[column + 1]]
        if not self.is_cut[column]:
            return tuple(map(self.values.show, tops.tolist()))
        is_range = tops < len(self.values.numbers)
        cuts = self.values.numbers[tops[is_range][:-1]]
        digits = next(each for each in range(4, 18) if len({f"{cut:.{each}g}" for cut in cuts}) == len(cuts))
        ends = [f"{float(f'{cut:.{digits}g}')!r}".removesuffix(".0") for cut in cuts]
        ranges = [f"≤ {ends[0]}", *(f"({low}, {high}]" for low, high in pairwise(ends)), f"> {ends[-1]}"]
        return (*ranges, *map(self.values.show, tops[~is_range].tolist()))


def code(table: Table, n_p: int, classes: tuple[str, str], coding: Coding, ignored: Sequence[int]) -> Dataset:
    """Code a table whose first `n_p` rows are P and the rest Q. `ignored` columns go without a note."""
    names, values = table.names, table.values
    included, excluded = find("include", coding.include, names), find("exclude", coding.exclude, names)
    if barred := sorted(set(included) & {*excluded, *ignored}):
        raise InputError(f"include={names[barred[0]]}: that column is excluded, or is the label")
    is_kept, is_free = np.ones(len(names), bool), np.ones(len(names), bool)
    is_kept[[*excluded, *ignored]] = is_free[included] = False
    notes = list(table.notes)

    def report(columns: np.ndarray, note: str) -> None:
        if (chosen := np.flatnonzero(columns & is_kept)).size:
            notes.append(note.format(some(names[column] for column in chosen.tolist())))

    def leave_out(columns: Any, reason: str, override: str = "keep with include=") -> None:
        chosen = np.zeros(len(names), bool)
        chosen[columns] = True
        report(chosen & is_free, f"left out {{}} ({reason}); {override}")
        is_kept[chosen & is_free] = False

    columns = np.ascontiguousarray(table.cells.T)
    ordered = np.sort(columns, kind="stable" if columns.itemsize <= 2 else None)  # stable means radix here
    ends_run = np.ones(ordered.shape, bool)
    np.not_equal(ordered[:, :-1], ordered[:, 1:], out=ends_run[:, :-1])
    census = _Census.of(ordered, ends_run, values)

    leave_out(plink_columns(names), "PLINK's details of the person")
    leave_out(_row_ids(table, n_p, census, is_kept), "row ids, or text that hardly repeats")
    if not ignored:
        leave_out(_class_labels(table, n_p, census), "the label itself")

    is_cut = is_kept & is_free & _is_continuous(census, len(table.cells), coding.bins)
    for column in np.flatnonzero(is_cut):
        _merge_into_quantiles(ordered[column], ends_run[column], len(values.numbers), coding.bins)
    alphabets = np.count_nonzero(ends_run, axis=1) if is_cut.any() else census.distinct
    leave_out(alphabets > MAX_SYMBOLS, f"more than {MAX_SYMBOLS} symbols", "group the values to use them")
    for column in np.flatnonzero(is_kept & (alphabets > MAX_SYMBOLS)):
        raise InputError(
            f"include={names[column]}: the column has {alphabets[column]} values, "
            f"and the limit is {MAX_SYMBOLS} symbols"
        )
    if not is_kept.any():
        raise InputError("; ".join([f"{table.source} has no column left to search", *notes]))

    report(
        is_cut,
        f"cut {{}} at quantiles into {coding.bins} ranges at most; change with bins=, or undo with include=",
    )
    report(census.has_missing, "a missing value is a symbol of its own in {}; drop columns with exclude=")
    report(
        (census.numbers > 0) & (census.words > 0),
        "text among the numbers of {} makes symbols of its own; correct it, or drop columns with exclude=",
    )
    report(
        is_free & ~is_cut & (alphabets > FEW_VALUES),
        f"kept more than {FEW_VALUES} symbols in {{}}; group the values, or drop columns with exclude=",
    )
    report(
        census.has_case_twins,
        "symbols that differ only in letter case stay apart in {}; respell them if they are the same",
    )

    kept = np.flatnonzero(is_kept)
    ends_run[~is_kept] = False
    starts = np.append(0, np.cumsum(alphabets[kept]))
    symbols = Symbols(values, ordered[ends_run], starts, is_cut[kept])
    codes = _codes(columns, kept, symbols).T
    return Dataset(
        p=np.ascontiguousarray(codes[:n_p]),
        q=np.ascontiguousarray(codes[n_p:]),
        names=names if is_kept.all() else tuple(names[column] for column in kept.tolist()),
        positions=tuple(kept.tolist()),
        symbols=symbols,
        alphabets=alphabets[kept],
        classes=classes,
        notes=tuple(notes),
    )


@dataclass(frozen=True)
class _Census:
    """For each column, how many different values of each kind it holds."""

    distinct: np.ndarray
    numbers: np.ndarray
    words: np.ndarray
    has_fractions: np.ndarray
    has_missing: np.ndarray
    has_case_twins: np.ndarray

    @staticmethod
    def of(ordered: np.ndarray, ends_run: np.ndarray, values: Values) -> "_Census":
        ranks, distinct = ordered[ends_run], np.count_nonzero(ends_run, axis=1)
        starts, first_word = np.cumsum(distinct) - distinct, len(values.numbers)
        numbers = np.add.reduceat(ranks < first_word, starts, dtype=int)
        has_missing = ordered[:, -1] == values.missing
        words = distinct - numbers - has_missing
        is_fraction = np.zeros(values.missing + 1, bool)
        is_fraction[:first_word] = values.numbers != np.floor(values.numbers)
        has_case_twins = np.zeros(len(ordered), bool)
        folded = [word.casefold() for word in values.words]
        if len(set(folded)) < len(folded):
            for column in np.flatnonzero(words > 1):
                own = ranks[starts[column] + numbers[column] :][: words[column]].tolist()
                has_case_twins[column] = len({folded[rank - first_word] for rank in own}) < len(own)
        has_fractions = np.logical_or.reduceat(is_fraction[ranks], starts)
        return _Census(distinct, numbers, words, has_fractions, has_missing, has_case_twins)


def _row_ids(table: Table, n_p: int, census: _Census, is_kept: np.ndarray) -> list[int]:
    """Columns that name rows. Each class is judged alone, since two files may both count from 1."""
    ids = [table.names.index(ROW_NAMES)] if ROW_NAMES in table.names else []
    varied = census.distinct >= max(2, NEARLY_ALL * max(n_p, len(table.cells) - n_p))
    measured = census.has_fractions & (census.numbers > census.words)
    for column in np.flatnonzero(is_kept & varied & ~measured).tolist():
        is_named = _ID_NAME.fullmatch(table.names[column])
        if not is_named and census.distinct[column] <= FEW_VALUES:
            continue
        parts = np.split(table.cells[:, column], [n_p])
        if sum(len(np.unique(part)) for part in parts) < NEARLY_ALL * len(table.cells):
            continue
        is_text = census.words[column] > census.numbers[column]
        if is_named or is_text or _is_serial(parts, table.values.numbers):
            ids.append(column)
    return ids


def _is_serial(parts: list[np.ndarray], numbers: np.ndarray) -> bool:
    """Whether whole numbers count the rows, all together or class by class, and do not measure them."""

    def is_dense(ranks: np.ndarray) -> bool:
        own = numbers[ranks[ranks < len(numbers)]]
        return bool(own.size and NEARLY_ALL * (own.max() - own.min()) < own.size)

    is_rising = all((part[:-1] < part[1:]).all() for part in parts)
    return is_rising or is_dense(np.concatenate(parts)) or all(map(is_dense, parts))


def _class_labels(table: Table, n_p: int, census: _Census) -> list[int]:
    """Label columns that stayed behind when a table was split into its two classes."""
    if LABEL_NAMES.isdisjoint(map(str.lower, table.names)) or len(table.names) == 1:
        return []
    return [
        column
        for column in np.flatnonzero(census.distinct == 2).tolist()
        if loosely(table.names[column]) in LABEL_NAMES - {"y"}
        and not any(np.ptp(part) for part in np.split(table.cells[:, column], [n_p]))
    ]


def _is_continuous(census: _Census, rows: int, bins: int) -> np.ndarray:
    """Fractions are measurements unless they are a few steps that repeat; whole numbers only if many."""
    most_fractions = min(FEW_VALUES, rows // 2)
    most_whole = min(MOST_WHOLE_SYMBOLS, max(FEW_VALUES, NEARLY_ALL * rows))
    return census.numbers > np.maximum(bins, np.where(census.has_fractions, most_fractions, most_whole))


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


def _codes(columns: np.ndarray, kept: np.ndarray, symbols: Symbols) -> np.ndarray:
    codes = np.zeros((len(kept), columns.shape[1]), np.uint8)
    alphabets = np.diff(symbols.starts)
    for symbol in range(alphabets.max() - 1):
        live = np.flatnonzero(alphabets > symbol + 1)
        codes[live] += columns[kept[live]] > symbols.tops[symbols.starts[live] + symbol, None]
    return codes
