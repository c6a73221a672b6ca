"""The difference between two error rates that were measured on the same trials.

Only the discordant trials tell: `only_a` on which A alone errs, and `only_b` on which B alone does.

Stopping at a decoder's r-th error leaves McNemar's test exact. Given which trials are discordant and on
which both err, a run that stops early enough to reject would also reject at one fixed later trial, since
counts of errors never fall.
"""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import betainc, betaln, logsumexp

# Where a beta law is summed: its logit, in standard deviations. A count of 1 has a long left tail.
_STEPS = np.arange(-12, 7, 0.125)


class McNemar(NamedTuple):
    p_value: float
    log10_p_value: float  # which survives below the smallest float


def mcnemar(only_a: int, only_b: int) -> McNemar:
    """The exact two-sided test that both decoders err equally often.

    Examples
    --------
    >>> round(mcnemar(9, 1).p_value, 4)
    0.0215
    """
    fewer, more = sorted((only_a, only_b))
    if more - fewer <= 1:
        return McNemar(p_value=1.0, log10_p_value=0.0)
    p_value = 2 * float(betainc(more, fewer + 1, 0.5))
    if p_value > 1e-250:
        return McNemar(p_value=p_value, log10_p_value=math.log10(p_value))
    # This far out, the binomial's terms fall by e^-60 within √total of the first.
    total = fewer + more
    counts = np.arange(max(0, fewer - math.isqrt(total)), fewer + 1)
    log_ways = float(logsumexp(-betaln(counts + 1, total - counts + 1))) - math.log(total + 1)
    log = log_ways - (total - 1) * math.log(2)
    return McNemar(p_value=math.exp(log), log10_p_value=log / math.log(10))


def paired_interval(only_a: int, only_b: int, trials: int, tail: float) -> tuple[float, float]:
    """The interval for A's error less B's: Clopper and Pearson's, carried over to three outcomes.

    Their lower end is a quantile of the beta law of the counts with one more trial against. Here it is that
    of D₁ − D₂, where D has the Dirichlet law of ``(only_a, only_b + 1, the other trials)``. It is above 0
    just when McNemar's p-value is below twice `tail`, and the interval never shrinks to a point.

    Examples
    --------
    >>> [round(end, 4) for end in paired_interval(9, 1, 1000, tail=0.025)]
    [0.0011, 0.0162]
    >>> [round(end, 4) for end in paired_interval(0, 0, 1000, tail=0.025)]
    [-0.0037, 0.0037]
    """
    return _lower_end(only_a, only_b, trials, tail), -_lower_end(only_b, only_a, trials, tail)


def _lower_end(only_a: int, only_b: int, trials: int, tail: float) -> float:
    if only_b == trials:
        return -1.0
    counts = {1: only_a, -1: only_b + 1, 0: trials - only_a - only_b}  # by what a trial adds to A − B
    # Given the share of the rarest outcome, the other two split the rest by a beta law. That law is the
    # wider, so the sum over the share is of a smooth function.
    rarest = min(counts, key=counts.__getitem__)
    low, high = sorted(counts.keys() - {rarest})
    shares, weights = _beta_grid(counts[rarest], counts[low] + counts[high])

    def excess(difference: float) -> float:
        split = ((difference - rarest * shares) / (1 - shares) - low) / (high - low)
        return weights @ betainc(counts[high], counts[low], split.clip(0, 1)) - tail

    mean = (counts[1] - counts[-1]) / (trials + 1)
    spread = math.sqrt(((counts[1] + counts[-1]) / (trials + 1) - mean**2) / (trials + 2))
    reach = spread / math.sqrt(tail)  # by Chebyshev's inequality
    return brentq(excess, mean - reach, mean + reach, xtol=1e-9 * spread)


def _beta_grid(a: int, b: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights that stand for Beta(a, b), where a ≤ b."""
    if not a:
        return np.zeros(1), np.ones(1)
    odds = a / b * np.exp(_STEPS * math.sqrt(1 / a + 1 / b))
    log_weights = a * np.log(odds) - (a + b) * np.log1p(odds)
    weights = np.exp(log_weights - log_weights.max())
    return odds / (1 + odds), weights / weights.sum()
