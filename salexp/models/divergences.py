"""Divergences, in nats. Laws lie on the last axis; other axes broadcast."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import minimize_scalar

from salexp._util.numerics import log


def kl(p: ArrayLike, q: ArrayLike) -> np.ndarray:
    """D(p‖q) = Σ p·ln(p/q), which is +∞ where q misses a cell of p.

    It is summed as Σ p·ln(p/q) − p + q, whose terms are never negative and so cannot cancel.

    Parameters
    ----------
    p, q : array_like
        Laws on the last axis.

    Examples
    --------
    >>> kl([0.5, 0.5], [[0.25, 0.75], [1, 0]]).round(4).tolist()
    [0.1438, inf]
    """
    p, q = np.asarray(p, dtype=float), np.asarray(q, dtype=float)
    gap = p - q
    with np.errstate(all="ignore"):
        log_ratio = np.where(np.abs(gap) < q / 2, np.log1p(gap / q), np.log(p) - np.log(q))
        terms = np.where(p > 0, p * log_ratio - gap, q)
    return np.einsum("...i->...", np.maximum(terms, 0))


def js(p: ArrayLike, q: ArrayLike, share: float = 0.5) -> np.ndarray:
    """Jensen-Shannon: π·D(p‖m) + (1−π)·D(q‖m), with m = πp + (1−π)q and π = `share`.

    Parameters
    ----------
    p, q : array_like
        Laws on the last axis.
    share : float
        The fraction of all rows that are drawn from p.

    Examples
    --------
    >>> float(js([1, 0], [0, 1]).round(4))
    0.6931
    """
    mixture = share * np.asarray(p) + (1 - share) * np.asarray(q)
    return share * kl(p, mixture) + (1 - share) * kl(q, mixture)


def bhattacharyya(p: ArrayLike, q: ArrayLike) -> np.ndarray:
    """The Bhattacharyya distance −ln Σ √(pq)."""
    root_p, root_q = np.sqrt(p), np.sqrt(q)
    hellinger = np.minimum(((root_p - root_q) ** 2).sum(axis=-1) / 2, 0.5)
    return np.where(hellinger < 0.5, -np.log1p(-hellinger), -log((root_p * root_q).sum(axis=-1)))


def chernoff(p: ArrayLike, q: ArrayLike) -> float:
    """The Chernoff information −min over t in [0, 1] of ln Σ p^t·q^(1−t), for one pair of laws.

    Examples
    --------
    >>> round(chernoff([0.9, 0.1], [0.1, 0.9]), 4)
    0.5108
    """
    return chernoff_of(lambda t: np.logaddexp.reduce(log_blend(p, q, t), axis=-1))


def chernoff_of(log_moment: Callable[[np.ndarray], np.ndarray]) -> float:
    """The Chernoff information, given t ↦ ln Σ p^t·q^(1−t) for an array of t."""

    # Brent's method never tries the ends, where the minimum can lie if the laws have zeros.
    least, options = log_moment(np.array([0.0, 1.0])).min(), {"xatol": 1e-9}
    if np.isfinite(least):
        inside = minimize_scalar(lambda t: log_moment(np.array([t]))[0], bounds=(0, 1), options=options)
        least = min(least, inside.fun)
    return max(0.0, -float(least))


def log_blend(p: ArrayLike, q: ArrayLike, t: np.ndarray) -> np.ndarray:
    """ln p^t·q^(1−t), with `t` on a new first axis. At t = 0 and 1 it is the limit from inside."""
    common = (np.asarray(p) > 0) & (np.asarray(q) > 0)
    log_p, log_q = np.log(np.where(common, p, 1)), np.log(np.where(common, q, 1))
    return np.where(common, log_q + np.multiply.outer(t, log_p - log_q), -np.inf)


def renyi(p: np.ndarray, log_q: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """D_α(p‖q) = ln Σ p^α·q^(1−α) / (α−1) for one pair of laws, at each of `orders` in (1, ∞].

    q comes as logarithms, since a product of rare noise symbols underflows.
    """
    mass, log_ratio = p[p > 0], np.log(p[p > 0]) - log_q[p > 0]
    values = np.full(len(orders), log_ratio.max())
    if np.isfinite(log_ratio.max()):
        finite = np.isfinite(orders)
        powers = np.multiply.outer(orders[finite] - 1, log_ratio - log_ratio.max())
        deficit = np.maximum(np.expm1(powers) @ mass, -0.5)
        log_moment = np.where(deficit > -0.5, np.log1p(deficit), np.log(np.exp(powers) @ mass))
        values[finite] += log_moment / (orders[finite] - 1)
    return np.maximum(values, 0)
