"""Small numerical tools, kept free of SciPy so that start-up stays short."""

import math
from collections.abc import Callable, Iterable

import numpy as np

MAX_N = 10**307


def log(x: np.ndarray) -> np.ndarray:
    """The logarithm, silently -inf at 0."""
    with np.errstate(divide="ignore"):
        return np.log(x)


def log_sum(logs: Iterable[float]) -> float:
    """ln Σ exp(logs), for a handful of numbers."""
    terms = list(logs)
    top = max(terms, default=-math.inf)
    return top if math.isinf(top) else top + math.log(sum(math.exp(term - top) for term in terms))


def log_comb(total: int, chosen: int) -> float:
    """ln C(total, chosen) for a `total` of any size, where differences of lgamma would cancel."""
    if chosen > total:
        return -math.inf
    return math.fsum(math.log((total - i) / (i + 1)) for i in range(min(chosen, total - chosen)))


def convex_minimum(function: Callable[[np.ndarray], np.ndarray], low: float, high: float) -> float:
    """The least value on [low, high] of a convex function that takes an array of points."""
    for _ in range(14):
        points = np.linspace(low, high, 17)
        values = function(points)
        best = int(values.argmin())
        low, high = points[max(best - 1, 0)], points[min(best + 1, 16)]
    return float(values[best])


def least_n(holds: Callable[[int], bool]) -> int | None:
    """The least n ≥ 1 with a property that never lapses once it holds; None if no n has it.

    Past 2^50 the answer is rounded up in its 15th digit, since floats resolve no more.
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
