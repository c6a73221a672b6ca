"""Whether the numbers of a given column name groups, such as families, or measure something, such as age."""

import math
import re
from typing import Literal

import numpy as np

from salexp.tables.columns import FEW_VALUES
from salexp.tables.table import Table

# "few" values need no decision. "unclear" ones could be either, and "numbered" ones also start as ids do.
Kind = Literal["few", "ids", "measurement", "unclear", "numbered"]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ID_WORD = re.compile(
    r"[fi]?id|(fam|family|pair|set|match|batch|plate|site|cent(er|re)|cluster|group|litter|cage|household"
    r"|subject|patient)(id|s)?|families|matched|strat(um|a)|sibship|pedigree|twin|block|chip|run|cohort"
    r"|clinic|hospital|school|village|region|pop|population|code|zip"
)
_MEASUREMENT_WORD = re.compile(
    r"(age|year|month|week|day|score|count|dose)s?|bmi|height|weight|size|income|duration|pressure|[sd]bp|yob"
)
_STANDARD_ERRORS = 3
_COLUMNS_TRIED, _INDEPENDENT_COLUMNS = 100, 10
_GAPS_EXPECTED = 5  # so many are all absent in under 1% of measurements


def kind_of(table: Table, column: int, in_p: np.ndarray) -> Kind:
    """By the last word of its name that tells, and failing that by how the rows fall on its values."""
    is_number = table.cells[:, column] < len(table.values.numbers)
    ranks, groups, counts = np.unique(table.cells[is_number, column], return_inverse=True, return_counts=True)
    numbers = table.values.numbers[ranks]
    if len(numbers) <= FEW_VALUES:
        return "few"
    is_whole = bool((np.abs(numbers) < 2**53).all() and (numbers == np.floor(numbers)).all())
    hardly_repeats = 2 * np.count_nonzero(counts == 1) > len(in_p)
    for word in map(str.lower, reversed(_WORD.findall(table.names[column]))):
        if _MEASUREMENT_WORD.fullmatch(word):
            return "measurement"
        if _ID_WORD.fullmatch(word) and (is_whole or counts.min() > 1):
            return "ids"
    if hardly_repeats or not is_whole:
        return "measurement"
    if (
        _sizes_show_groups(numbers, counts)
        or _is_not_chance(_differences(counts, np.bincount(groups, in_p[is_number])))
        or _rows_are_alike(table.cells[is_number, :: -(-len(table.names) // _COLUMNS_TRIED)], groups, counts)
    ):
        return "ids"
    return "numbered" if numbers[0] in (0, 1) else "unclear"


def _sizes_show_groups(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """A measurement's counts are Poisson about a smooth curve, so small ones leave some values unused."""
    steps = np.diff(numbers).astype(np.int64)
    steps //= np.gcd.reduce(steps)
    if steps.max() == 1 and len(counts) * math.exp(-counts.mean()) > _GAPS_EXPECTED:
        return True
    with_gaps = np.insert(counts, np.flatnonzero(steps > 1) + 1, 0)
    return _is_not_chance(np.diff(with_gaps) ** 2 / (with_gaps[1:] + with_gaps[:-1]))


def _rows_are_alike(cells: np.ndarray, groups: np.ndarray, counts: np.ndarray) -> bool:
    """Whether rows with one value agree in the other columns, as relatives do, more than with the next."""
    each = [_differences(counts, np.bincount(groups, own > np.median(own))) for own in cells.T]
    # A column that follows from the value, as its own does, has one huge step, which must not decide.
    squares = np.concatenate(each).clip(max=_STANDARD_ERRORS**2)
    # Columns may be correlated, so only a few count as independent.
    independent = len(squares) * min(1, _INDEPENDENT_COLUMNS / len(each))
    return bool(squares.size) and squares.mean() > 1 + _margin(independent)


def _differences(counts: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The chi-square of each two neighbouring values, for how many of their rows are marked, as P's may be.

    Along a measurement it is 1 on average. Matched sets differ less than that, and families more.
    """
    rows = counts[1:] + counts[:-1]
    share = (marked[1:] + marked[:-1]) / rows
    variances = share * (1 - share) * counts[1:] * counts[:-1] / (rows - 1)
    return (marked[1:] - share * counts[1:])[variances > 0] ** 2 / variances[variances > 0]


def _is_not_chance(squares: np.ndarray) -> bool:
    """Whether the chi-squares of neighbours are too large or too small."""
    return not squares.any() or abs(math.log(squares.mean())) > _margin(len(squares))


def _margin(squares: float) -> float:
    """For the mean of that many. Each has a variance of 2, and a covariance of 1/2 with the next."""
    return _STANDARD_ERRORS * math.sqrt(3 / squares)
