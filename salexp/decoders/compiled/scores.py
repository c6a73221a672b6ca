"""Scores of count tables: an exact value for one lane, and a cheap upper bound for all 64.

The bound is a rational function in float32, with margins that cover its rounding. A search takes logarithms
only for the few tables whose bound reaches the best score so far.
"""

import math
from itertools import permutations
from typing import NamedTuple, Protocol

import numpy as np

from salexp.decoders.compiled.sieves import OPEN_SIEVE, Sieve, divergence_sieve, information_sieve
from salexp.decoders.ties import TIE
from salexp.kernels.compiling import inline, method, spliced
from salexp.kernels.lanes import (
    LANES,
    SLICES_IN_ROW,
    Lanes,
    bits_as_float,
    float_bits,
    greater,
    lesser,
    load,
    load_slice,
    repeat,
    repeat_slice,
    store,
    to_float,
)
from salexp.kernels.packed import Packed, slices_of
from salexp.models.model import Model

KL, SYMMETRIC_KL, INFORMATION, POSTERIOR = range(4)

_LOGS = np.log(np.maximum(np.arange(4096.0), 1))
_X_LOG_X = np.arange(len(_LOGS)) * _LOGS
_FLOAT32_ULP = 2.0**-23
_TINY = 1e-30
_INFINITE_BAR = 1e12  # below the bound of any table with an infinite score, above any finite score


class Judge(Protocol):
    """A named tuple that ranks the sets of a search, through methods `screen` and `merit`."""

    @property
    def ceiling(self) -> float: ...
    def sieve(self, sample: Packed) -> Sieve: ...


class Score(NamedTuple):
    """How tables are scored. One type serves every kind, so that a search is compiled only once."""

    kind: int  # KL, SYMMETRIC_KL, INFORMATION or POSTERIOR
    n_p: int  # rows from P
    n_q: int  # rows from Q
    smoothing: float = 0.0  # pseudo-rows, spread evenly over the cells of each class
    ceiling: float = math.inf  # no table scores more
    # INFORMATION: Q's rows for each of P's, then the coefficients and cap of its bound
    curve: tuple[np.float32, ...] = (np.float32(0),) * 5
    # POSTERIOR: [ordering, (cell, class)], then ln of how often the ordering occurs
    weights: np.ndarray = np.zeros((0, 0))
    finite_weights: np.ndarray = np.zeros((0, 0), np.float32)  # POSTERIOR: those for its bound
    slack: float = 0.0  # POSTERIOR: what its bound adds to the best ordering

    def sieve(self, sample: Packed) -> Sieve:
        if self.kind == INFORMATION:
            return information_sieve(self.n_p, self.n_q)
        if self.kind == POSTERIOR:
            return OPEN_SIEVE
        return divergence_sieve(self.n_p, self.n_q, self.smoothing, symmetric=self.kind == SYMMETRIC_KL)

    def screen(
        self,
        sample: Packed,
        table: np.ndarray,
        cells: int,
        prefix: np.ndarray,
        block: int,
        lanes: np.uint64,
        bars: Lanes,
        out: np.ndarray,
    ) -> None:
        bound(self, table, cells, lanes, out)

    def merit(self, table: np.ndarray, cells: int, lane: int) -> float:
        return exact(self, table, cells, lane)


@method
def screen(
    judge: Judge,
    sample: Packed,
    table: np.ndarray,
    cells: int,
    prefix: np.ndarray,
    block: int,
    lanes: np.uint64,
    bars: Lanes,
    out: np.ndarray,
) -> None:
    """Write an upper bound on the merit of each set made of `prefix` and one of those `lanes` of `block`.

    `merit` may then be asked for those whose bounds reach their `bars`.
    """


@inline
def no_bars() -> Lanes:
    return repeat(np.float32(-math.inf))


@method
def merit(judge: Judge, table: np.ndarray, cells: int, lane: int) -> float:
    """What ranks one of the sets that were last screened."""
    raise NotImplementedError


def kl_score(n_p: int, n_q: int, smoothing: float) -> Score:
    """The Kullback-Leibler divergence D(P̂ ‖ Q̂)."""
    return Score(kind=KL, n_p=n_p, n_q=n_q, smoothing=float(smoothing))


def symmetric_kl_score(n_p: int, n_q: int, smoothing: float) -> Score:
    """Jeffreys' divergence D(P̂ ‖ Q̂) + D(Q̂ ‖ P̂)."""
    return Score(kind=SYMMETRIC_KL, n_p=n_p, n_q=n_q, smoothing=float(smoothing))


def information_score(n_p: int, n_q: int) -> Score:
    """The mutual information between a set's columns and the class."""
    share = n_p / (n_p + n_q)
    class_entropy = -share * math.log(share) - (1 - share) * math.log1p(-share)
    return Score(kind=INFORMATION, n_p=n_p, n_q=n_q, ceiling=class_entropy, curve=_curve(share))


def posterior_score(n_p: int, n_q: int, model: Model) -> Score:
    """The log-likelihood ratio against noise, over the number of rows, that a set is S in some order."""
    weights = _ordering_weights(model)
    largest = np.abs(weights[np.isfinite(weights)]).max()
    slack = math.lgamma(model.k + 1) / (n_p + n_q) + largest * (weights.shape[1] + 4) * _FLOAT32_ULP
    finite = np.maximum(weights, -1 / _TINY).astype(np.float32)
    return Score(kind=POSTERIOR, n_p=n_p, n_q=n_q, weights=weights, finite_weights=finite, slack=float(slack))


def _curve(share: float) -> tuple[np.float32, ...]:
    """Bound h(e) = D(share + e ‖ share) / e² by a parabola that touches it at 0, and by its largest value.

    h is an average of 1/(y(1 - y)), so h and h'' are convex and the ends of the range decide both.
    """
    variance = share * (1 - share)
    constant, linear = 1 / (2 * variance), (2 * share - 1) / (6 * variance**2)
    ends = {e: -math.log(mass) / e**2 for e, mass in ((-share, 1 - share), (1 - share, share))}
    quadratic = max((h - constant - linear * e) / e**2 for e, h in ends.items())
    # The kernel works with e/share, which it can find without cancellation however unequal the classes are.
    scaled = [constant * share**2, linear * share**3, quadratic * share**4, max(ends.values()) * share**2]
    return tuple(map(np.float32, [(1 - share) / share, *scaled]))


def _ordering_weights(model: Model) -> np.ndarray:
    """Log-likelihood ratios against noise for each distinct way to read a set's columns as S."""
    log_noise = np.log(np.maximum(model.noise, 1e-300))
    with np.errstate(divide="ignore"):
        ratios = np.log(model.salient) - log_noise[np.indices(model.salient.shape[1:])].sum(axis=0)
    rows = np.array([ratios.transpose(*order, 0).ravel() for order in permutations(range(1, model.k + 1))])
    _, first, counts = np.unique(rows.round(13), axis=0, return_index=True, return_counts=True)
    return np.column_stack([rows[first], np.log(counts)])


@inline
def log_count(count: float) -> float:
    """ln of a count, smoothed or not, with 0 for 0."""
    whole = int(count)
    return _LOGS[np.uint64(whole)] if whole == count and whole < len(_LOGS) else math.log(count)


@inline
def x_log_x(count: int) -> float:
    return _X_LOG_X[np.uint64(count)] if count < len(_LOGS) else count * math.log(count)


@inline
def count_at(table: np.ndarray, cell: int, label: int, lane: int) -> np.int64:
    return np.int64(table[np.uint64((2 * cell + label) * LANES + lane)])


@inline
def exact(score: Score, table: np.ndarray, cells: int, lane: int) -> float:
    """The score of one lane's table, in nats."""
    if score.kind == POSTERIOR:
        return _log_likelihood(score, table, cells, lane)
    if score.kind == INFORMATION:
        value = _information(score, table, cells, lane)
    elif score.kind in (KL, SYMMETRIC_KL):
        value = _divergence(score, table, cells, lane)
    else:
        raise ValueError("unknown kind of score")
    # Rounding must not make identical classes look different.
    return value if value > TIE / 100 else 0.0


@spliced
def _information(score: Score, table: np.ndarray, cells: int, lane: int) -> float:
    """The entropy of the class, less its entropy given the cell."""
    total = 0.0
    for cell in range(cells):
        a, b = count_at(table, cell, 0, lane), count_at(table, cell, 1, lane)
        if a + b < len(_LOGS):
            total += _X_LOG_X[np.uint64(a)] + _X_LOG_X[np.uint64(b)] - _X_LOG_X[np.uint64(a + b)]
        else:
            total += x_log_x(a) + x_log_x(b) - x_log_x(a + b)
    return score.ceiling + total / (score.n_p + score.n_q)


@spliced
def _divergence(score: Score, table: np.ndarray, cells: int, lane: int) -> float:
    pseudo = score.smoothing / cells
    n_p, n_q = score.n_p + score.smoothing, score.n_q + score.smoothing
    forward, backward, is_infinite = 0.0, 0.0, False
    for cell in range(cells):
        a, b = count_at(table, cell, 0, lane), count_at(table, cell, 1, lane)
        if pseudo == 0 and a + b < len(_LOGS):
            log_ratio = _LOGS[np.uint64(a)] - _LOGS[np.uint64(b)]
        else:
            log_ratio = log_count(a + pseudo) - log_count(b + pseudo)
        forward += (a + pseudo) * log_ratio
        backward -= (b + pseudo) * log_ratio
        # Without `or` and `and`, whose branches would be mispredicted.
        is_infinite |= bool(((b == 0) & (a > 0)) | ((a == 0) & (b > 0) & (score.kind == SYMMETRIC_KL)))
    if is_infinite and pseudo == 0:
        return math.inf
    if score.kind == SYMMETRIC_KL:
        return forward / n_p + backward / n_q
    return forward / n_p + (0.0 if n_p == n_q else math.log(n_q / n_p))


@spliced
def _log_likelihood(score: Score, table: np.ndarray, cells: int, lane: int) -> float:
    """A running log-sum-exp over the orderings."""
    largest, total = -math.inf, 0.0
    for weights in score.weights:
        value = weights[-1]
        for row in range(2 * cells):
            if table[row * LANES + lane]:
                value += table[row * LANES + lane] * weights[row]
        if value > largest:
            largest, total = value, total * math.exp(largest - value) + 1
        elif value > -math.inf:
            total += math.exp(value - largest)
    return (largest + np.log(total)) / (score.n_p + score.n_q)


@inline
def bar_for(value: float) -> np.float32:
    """What the bound of a table reaches whenever its score ties `value`."""
    value = min(value, _INFINITE_BAR)
    return np.float32(value - abs(value) * 1e-4 - 1e-9)


@inline
def with_margin(total: Lanes, terms: int, scale: float) -> Lanes:
    """A float32 sum of positive `terms`, scaled, and raised by more than its rounding can have lost."""
    return total * (scale * (1 + terms * _FLOAT32_ULP))


@inline
def reciprocal(x: Lanes) -> Lanes:
    """From 1/x to 1.004/x, and huge but finite at 0: a guess from the bits and one Newton step.

    A division would be the slowest instruction of the whole search.
    """
    guess = bits_as_float(0x7EF311C7 - float_bits(x))
    return guess * (2.003 - x * guess)


@inline
def divergence_bound(p: Lanes, q: Lanes) -> Lanes:
    """At least p ln(p/q) - p + q, from ln r ≤ (r - 1)(r + 5)/(4r + 2); huge when only q is 0."""
    gap, twice_q = p - q, q + q
    return gap * gap * (p + twice_q) / (twice_q * (p + p + q) + _TINY)


@inline
def bound(score: Score, table: np.ndarray, cells: int, lanes: np.uint64, out: np.ndarray) -> None:
    """Write an upper bound on the score of the table in each of those `lanes`."""
    if score.kind == INFORMATION:
        for part in slices_of(lanes):
            store(out, part, _information_bound(score, table, cells, part))
    elif score.kind == POSTERIOR:
        store(out, 0, _likelihood_bound(score, table, cells))
    elif score.kind in (KL, SYMMETRIC_KL):
        for part in slices_of(lanes):
            store(out, part, _kl_bound(score, table, cells, part))
    else:
        raise ValueError("unknown kind of score")


@inline
def _counts(table: np.ndarray, row: int, part: int) -> Lanes:
    return to_float(load_slice(table, row * SLICES_IN_ROW + part))


@spliced
def _information_bound(score: Score, table: np.ndarray, cells: int, part: int) -> Lanes:
    total = repeat_slice(np.float32(0))
    for cell in range(cells):
        total += information_term(score, _counts(table, 2 * cell, part), _counts(table, 2 * cell + 1, part))
    return with_margin(total, cells, 1 / (score.n_p + score.n_q))


@inline
def information_term(score: Score, in_p: Lanes, in_q: Lanes) -> Lanes:
    """At least a cell's share of the rows times the information: the capped parabola of `_curve`."""
    odds, constant, linear, quadratic, cap = score.curve
    excess = in_p * odds - in_q
    e = excess * reciprocal(in_p + in_q)
    return excess * e * lesser((e * quadratic + linear) * e + constant, cap)


@spliced
def _likelihood_bound(score: Score, table: np.ndarray, cells: int) -> Lanes:
    """The best ordering, as if all the others did as well."""
    best = repeat(np.float32(-math.inf))
    for weights in score.finite_weights:
        total = repeat(np.float32(0))
        for row in range(2 * cells):
            total += to_float(load(table, row)) * weights[np.uint64(row)]
        best = greater(best, total)
    return best * (1 / (score.n_p + score.n_q)) + score.slack


@spliced
def _kl_bound(score: Score, table: np.ndarray, cells: int, part: int) -> Lanes:
    total, pseudo = repeat_slice(np.float32(0)), score.smoothing / cells
    for cell in range(cells):
        total += _kl_term(score, pseudo, _counts(table, 2 * cell, part), _counts(table, 2 * cell + 1, part))
    return with_margin(total, 2 * cells, 1 / _larger_class(score))


@inline
def _larger_class(score: Score) -> float:
    return max(score.n_p, score.n_q) + score.smoothing


@inline
def _kl_term(score: Score, pseudo: float, in_p: Lanes, in_q: Lanes) -> Lanes:
    """At least a cell's share of the divergence, times the rows of the larger class."""
    # Both classes are scaled to the larger, so that one row against none always gives a huge bound.
    rows = _larger_class(score)
    p_scale, q_scale = rows / (score.n_p + score.smoothing), rows / (score.n_q + score.smoothing)
    p, q = in_p * p_scale + pseudo * p_scale, in_q * q_scale + pseudo * q_scale
    forward = divergence_bound(p, q)
    return forward + divergence_bound(q, p) if score.kind == SYMMETRIC_KL else forward
