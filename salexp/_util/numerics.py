"""Small numerical tools."""

import math
from collections.abc import Callable

import numpy as np

MAX_N = 10**307
GRID = 2.0**-20


def log(x: np.ndarray) -> np.ndarray:
    """The logarithm, silently -inf at 0."""
    with np.errstate(divide="ignore"):
        return np.log(x)


def on_grid(x: np.ndarray) -> np.ndarray:
    """`x` to the nearest multiple of 2^−20, which drops the digits on which processors disagree.

    Examples
    --------
    >>> bool(on_grid(np.array(0.1 + 0.2)) == on_grid(np.array(0.3)))
    True
    """
    return np.round(x / GRID) * GRID


def log_comb(total: int, chosen: int) -> float:
    """ln C(total, chosen) for a `total` of any size, where differences of lgamma would cancel.

    Examples
    --------
    >>> round(log_comb(10**100, 2), 2)
    459.82
    """
    if chosen > total:
        return -math.inf
    return math.fsum(math.log((total - i) / (i + 1)) for i in range(min(chosen, total - chosen)))


def least_n(holds: Callable[[int], bool]) -> int | None:
    """The least n ≥ 1 with a property that never lapses once it holds; None if no n has it.

    Past 2^50 the answer is rounded up in its 15th digit, since floats resolve no more.

    Parameters
    ----------
    holds : callable
        Whether an n has the property.

    Examples
    --------
    >>> least_n(lambda n: n * n > 1000)
    32
    """
    low, high = 0, 1
    while not holds(high):
        if high == MAX_N:
            return None
        low, high = high, min(max(high * high, 16), MAX_N)
    while high - low > max(1, high >> 50):
        middle = math.isqrt(low * high) if high > 4 * low > 0 else (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def column_counts(flags: np.ndarray) -> np.ndarray:
    """The true entries in each column, added in bytes, which is several times quicker.

    Examples
    --------
    >>> column_counts(np.arange(2000).reshape(1000, 2) < 601).tolist()
    [301, 300]
    """
    whole = len(flags) // 255 * 255
    runs = flags[:whole].view(np.uint8).reshape(-1, 255, flags.shape[1]).sum(axis=1, dtype=np.uint8)
    return runs.sum(axis=0, dtype=int) + flags[whole:].view(np.uint8).sum(axis=0, dtype=np.uint8)
