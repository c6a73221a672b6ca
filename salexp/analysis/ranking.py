"""Ranking tables of different sizes fairly: by how unlikely their mutual information is under no signal."""

import math
from collections import Counter

import numpy as np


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
    from scipy.special import gammainc, gammaincc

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
    from scipy.optimize import brentq

    if level <= 0:
        return 0.0
    if minus_log_p_value(1.0, cells, rows) < level:
        return math.inf
    return brentq(lambda information: minus_log_p_value(information, cells, rows) - level, 0, 1, xtol=1e-15)
