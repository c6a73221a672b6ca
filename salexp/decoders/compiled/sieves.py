"""The first test of a set: a loose upper bound on its score, cheap enough to take as its cells are counted.

Each is a chi-square: the sum over the cells of the squared gap between the classes, over a weight that is
linear in the counts on either side of no gap. Only the few sets that pass have their tables written out.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.association import TAIL_OFFSET, TAIL_SLOPE
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import Lanes, bits_as_float, float_bits, lesser

NO_SIEVE, INFORMATION_SIEVE, MISSING_SIEVE, DIVERGENCE_SIEVE = range(4)
CHAIN_ROUNDING = 2.0**-22  # more than a chain's link can lose to rounding, in nats a row
_ONE, _ZERO = np.float32(1), np.float32(0)


class Sieve(NamedTuple):
    """One type for every kind, so that a search is compiled only once."""

    kind: int
    scale: float = 1.0  # of the sum
    offset: float = 0.0  # what is added to that
    per_cell: float = 0.0  # and for each cell
    odds: np.float32 = _ONE  # Q's rows for each of P's
    p_weight: np.float32 = _ZERO  # for information: of P's rows in a cell's weight, where Q's count once
    gap_weight: np.float32 = _ZERO  # and of the size of its gap
    q_weight: np.float32 = _ZERO  # for a divergence: of Q's rows, beside the lesser class's
    lacking_weight: np.float32 = _ZERO  # of what each column tells of the rows that lack the other
    smoothing: float = 0.0  # as in `Score`


# It is skipped, and has a kind only so that it needs no routine of its own.
OPEN_SIEVE = Sieve(kind=INFORMATION_SIEVE, offset=math.inf)


def information_sieve(n_p: int, n_q: int) -> Sieve:
    """For the mutual information with the class.

    A cell of t rows with the gap g adds g²/t times h(g/t), and 1/h is concave. So it lies above its two
    chords, from no gap to a cell of one class.
    """
    share, odds = n_p / (n_p + n_q), n_q / n_p
    middle = 2 * odds
    up, down = (odds**2 / -math.log(share) - middle) / odds, (middle - 1 / -math.log1p(-share))
    # t·(middle + slope·g/t), with the slope `up` or `down`, is linear in the two counts and in |g|.
    mean = (up + down) / 2
    q_weight = middle - mean
    return Sieve(
        kind=INFORMATION_SIEVE,
        scale=1 / (q_weight * (n_p + n_q)),
        odds=np.float32(odds),
        p_weight=np.float32((middle + mean * odds) / q_weight),
        gap_weight=np.float32((up - down) / 2 / q_weight),
    )


def missing_sieve(n_p: int, n_q: int) -> Sieve:
    """For pairs whose last symbols stand for missing values, by the bound of `missing.py`."""
    sieve = information_sieve(n_p, n_q)
    weight = np.float32(n_p / n_q / (n_p + n_q) / sieve.scale)
    return sieve._replace(kind=MISSING_SIEVE, offset=2 * CHAIN_ROUNDING, lacking_weight=weight)


def evidence_sieve(n_p: int, n_q: int) -> Sieve:
    """For one stratum's test: at most Pearson's, with a mean up to 1/4 a cell below its variance."""
    return Sieve(
        kind=INFORMATION_SIEVE,
        scale=TAIL_SLOPE / 2 * n_p / n_q,
        offset=TAIL_OFFSET,
        per_cell=TAIL_SLOPE / 8,
        odds=np.float32(n_q / n_p),
        p_weight=_ONE,
    )


def divergence_sieve(n_p: int, n_q: int, smoothing: float, symmetric: bool) -> Sieve:
    """From p ln(p/q) - p + q ≤ (p - q)²/(q + min(p, q)), and (p - q) ln(p/q) ≤ (p - q)²/min(p, q)."""
    return Sieve(
        kind=DIVERGENCE_SIEVE,
        scale=1 / (n_q + smoothing),
        odds=np.float32((n_q + smoothing) / (n_p + smoothing)),
        q_weight=np.float32(not symmetric),
        smoothing=float(smoothing),
    )


@inline
def _rough_reciprocal(x: Lanes) -> Lanes:
    """From 1/x to 1.125/x, and huge but finite at 0: the bits of a float are nearly its logarithm."""
    return bits_as_float(0x7F000000 - float_bits(x))


@inline
def add_cell(total: Lanes, sieve: Sieve, kind: int, pseudo: float, in_p: Lanes, in_q: Lanes) -> Lanes:
    """`total` with the term of a cell with those rows. `kind` is the sieve's, as a constant."""
    if kind != DIVERGENCE_SIEVE:
        gap = in_p * sieve.odds - in_q
        weight = in_p * sieve.p_weight + in_q + bits_as_float(float_bits(gap) & 0x7FFFFFFF) * sieve.gap_weight
    else:
        p, q = in_p * sieve.odds + pseudo * sieve.odds, in_q + pseudo
        gap, weight = p - q, q * sieve.q_weight + lesser(p, q)
    return total + gap * gap * _rough_reciprocal(weight)
