"""Ranking tables of different sizes fairly: by what they show beyond the best of all sets of noise."""

import math
from collections import Counter

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import gammainc, gammaincc, gammainccinv

from salexp.tables.dataset import Dataset

_LOPSIDED = 0.9  # the share of its rows from which one symbol leaves a column nearly constant
_MOST_INFLATION = 2 * math.log(2)  # of chi-square's mean, which a lone row in a cell comes to
_LEAST_SETS = 1000


def charged_symbols(data: Dataset, k: int) -> np.ndarray:
    """For each column, the number of symbols by which the size of a table is reckoned.

    Rare symbols beyond the usual number fill few cells, and count for as much. A nearly constant column
    counts as three symbols, if that is usual: else it would be a cheap way to fill a place in a set.
    """
    symbols = data.observed
    if symbols.min() == symbols.max():
        return symbols
    counts = data.symbol_counts()
    counts *= np.arange(len(counts))[:, None] < symbols
    is_lopsided = counts.max(axis=0) >= _LOPSIDED * counts.sum(axis=0)
    usual = int(np.median(symbols if is_lopsided.all() else symbols[~is_lopsided]))
    filled = np.minimum(counts * (_MOST_INFLATION * float(usual) ** (1 - k)), 1).sum(axis=0)
    least = np.minimum(np.where(is_lopsided, np.maximum(symbols, 3), symbols), usual)
    return np.maximum(np.rint(filled).astype(int), least)


def luck(cells: int, n_p: int, n_q: int, sets: int) -> float:
    """The rows times the mutual information that one of that many `sets` of noise reaches, in nats.

    That is a point of the chi-square law, raised by Williams's correction where cells hold few rows.
    """
    rows = n_p + n_q
    inflation = 1 + (cells + 1) * (rows / n_p + rows / n_q - 1) / (6 * rows)
    return float(gammainccinv((cells - 1) / 2, 1 / max(sets, _LEAST_SETS))) * min(inflation, _MOST_INFLATION)


def table_sizes(alphabets: np.ndarray, k: int) -> tuple[int, ...]:
    """Every number of cells that k of these columns can have, ascending."""
    sizes = {(0, 1)}
    for alphabet, count in Counter(alphabets.tolist()).items():
        sizes = {
            (used + more, size * alphabet**more)
            for used, size in sizes
            for more in range(min(count, k - used) + 1)
        }
    return tuple(sorted({size for used, size in sizes if used == k}))


def minus_log_p_value(information: float, cells: int, rows: int) -> float:
    """Of the G-test: -ln P(χ² ≥ 2·rows·information), with cells - 1 degrees of freedom."""
    a, x = (cells - 1) / 2, rows * information
    if a <= 0 or x <= 0:
        return 0.0
    if x < a:
        return -math.log1p(-gammainc(a, x))
    if (tail := gammaincc(a, x)) > 1e-280:
        return -math.log(tail)
    # Past underflow x is far above a, where the asymptotic series is exact to rounding.
    series = 1 + np.cumprod((a - np.arange(1, 400)) / x).sum()
    return x - (a - 1) * math.log(x) + math.lgamma(a) - math.log(series)


def information_for(level: float, cells: int, rows: int) -> float:
    """The least mutual information at which `minus_log_p_value` reaches `level` for a table of `cells`."""
    if level <= 0:
        return 0.0
    if minus_log_p_value(1.0, cells, rows) < level:
        return math.inf
    return brentq(lambda information: minus_log_p_value(information, cells, rows) - level, 0, 1, xtol=1e-15)
