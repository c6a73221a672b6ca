"""Confidence intervals for an error rate."""

import math
from collections.abc import Callable
from statistics import NormalDist

lazy from scipy.optimize import brentq
lazy from scipy.special import betainc, betaincc, betaincinv


def clopper_pearson(errors: float, trials: int, tail: float) -> tuple[float, float]:
    """The exact binomial interval. It also covers when a run stops at its last allowed error.

    `errors` may be a sum of fractions, one a trial. These vary less than 0s and 1s of the same mean do, so
    the interval is then on the wide side.

    Examples
    --------
    >>> low, high = clopper_pearson(3, 100, tail=0.025)
    >>> round(low, 4), round(high, 4)
    (0.0062, 0.0852)
    """
    low, high = 0.0, 1.0
    if errors > 0:
        at_least = (errors, trials - errors + 1)
        low = _rate_at(tail, lambda p: betainc(*at_least, p), guess=betaincinv(*at_least, tail))
    if errors < trials:
        at_most = (errors + 1, trials - errors)
        high = _rate_at(tail, lambda p: betaincc(*at_most, p), guess=betaincinv(*at_most, 1 - tail))
    return low, high


def _rate_at(tail: float, chance: Callable[[float], float], guess: float) -> float:
    """The rate at which `chance` equals `tail`. SciPy's own inverse, the guess, can be off by a factor 2."""
    if math.isclose(chance(guess), tail, rel_tol=1e-8):
        return float(guess)

    def excess(log_rate: float) -> float:
        return chance(math.exp(log_rate)) - tail

    if excess(-700) * excess(0) > 0:
        return 0.0  # a small fraction of one error puts the rate below every float
    return math.exp(brentq(excess, -700, 0, xtol=1e-16, maxiter=500))


def log_normal(log_rate: float, relative_error: float, tail: float) -> tuple[float, float]:
    """ln of the ends of an interval that is symmetric in the logarithm, and so skewed as weights are."""
    width = -NormalDist().inv_cdf(tail) * relative_error
    return log_rate - width, log_rate + width
