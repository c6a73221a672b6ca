"""Regimes: how n, d and k are tied together. Each function's keywords are its `regime.*` keys."""

import math
from typing import NamedTuple

from salexp._util.parameters import OpenFraction, Positive, show
from salexp.errors import InputError

MAX_LOG_D = math.log(1e300)


class Sizes(NamedTuple):
    n: int
    d: int
    k: int
    alphabet: int


def grid(sizes: Sizes) -> Sizes:
    """n, d and k as given."""
    return sizes


def exponential(sizes: Sizes, *, rate: Positive = 0.4) -> Sizes:
    """d = e^(n·rate), rounded."""
    _check_columns(sizes.n * rate)
    return sizes._replace(d=round(math.exp(sizes.n * rate)))


def polynomial(sizes: Sizes, *, gamma: Positive = 1.0) -> Sizes:
    """d = n^gamma, rounded."""
    _check_columns(gamma * math.log(sizes.n))
    return sizes._replace(d=sizes.n ** int(gamma) if gamma.is_integer() else round(sizes.n**gamma))


def rescaled(sizes: Sizes, *, theta: Positive | None = None) -> Sizes:
    """n = theta·k·ln((d - k)/k), rounded. Without `theta`, n is as given and θ follows from it."""
    scale = rescaling(sizes.d, sizes.k)
    return sizes if theta is None else sizes._replace(n=max(1, round(theta * scale)))


def growing_k(sizes: Sizes, *, epsilon: OpenFraction = 0.1) -> Sizes:
    """The largest k for which n > g1 = exp(2k·ln A/(1 - epsilon)), and at least 1."""
    most = (1 - epsilon) * math.log(sizes.n) / (2 * math.log(sizes.alphabet))
    return sizes._replace(k=max(1, math.ceil(most - 1e-12) - 1))


def rescaling(d: int, k: int) -> float:
    if d <= 2 * k:
        raise InputError(f"regime=rescaled needs d > 2k, so that ln((d-k)/k) > 0, but d={show(d)} and k={k}")
    return k * math.log((d - k) / k)


def _check_columns(log_d: float) -> None:
    if log_d > MAX_LOG_D:
        raise InputError(f"d=e^{log_d:.4g} is past the limit of 1e300; lower n or the regime's parameter")


REGIMES = {regime.__name__: regime for regime in (grid, exponential, polynomial, rescaled, growing_k)}
# The size that each regime works out, and that therefore cannot be given.
DERIVED = {"exponential": "d", "polynomial": "d", "growing_k": "k"}
