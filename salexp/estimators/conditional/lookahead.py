"""Rough tails of the gain of the splits still to come, which steer a draw and never bias its weight.

A tail holds ln Pr(gain ≥ need·(i/STEPS)²) for i = 0..STEPS. Each split is taken at its expected rows.
"""

import math

import numpy as np

from salexp.decoders.compiled.scores import Score
from salexp.decoders.ties import TIE
from salexp.estimators.conditional.splits import Lattice, Split, gain_of, gain_per_nat, lay_out, log_tail_at
from salexp.kernels.compiling import spliced

STEPS = 12
_NODES = np.linspace(0, 1, STEPS + 1) ** 2
# Two splits share a gain as sin² and cos² of evenly spaced angles, which resolves both ends.
_SHARES = np.sin(np.linspace(0, np.pi / 2, STEPS + 1)) ** 2


@spliced
def look_ahead(
    lattice: Lattice,
    score: Score,
    table: np.ndarray,
    chances: np.ndarray,
    pseudo: float,
    need: float,
    log_floor: float,
    ahead: np.ndarray,
) -> None:
    """Write to ``ahead[i]`` the tail of the splits after number i. Its last three rows are scratch."""
    splits = len(chances) - 1
    last = table.shape[1] * splits - 1
    for index in range(last, 0, -1):
        stratum, cell = divmod(index, splits)
        left = 0.0
        for chance in chances[cell:]:
            left += chance
        a, b = math.ceil(table[0, stratum] * left - 0.4), math.ceil(table[1, stratum] * left - 0.4)
        split = Split(a, b, chances[cell] / left, pseudo, pseudo * (splits - cell), log_floor, 0.0)
        own = ahead[index - 1] if index == last else ahead[-1]
        count = lay_out(lattice, score, split, need, own[:0], need, np.bool_(True))
        _tail_of(lattice, split, count, need, own)
        whole = Split(table[0, stratum], table[1, stratum], 0.0, pseudo, split.pseudo_rest, 0.0, 0.0)
        # After a stratum's first split, the real rows may reach gains that the expected ones cannot.
        limit = max(gain_of(score, whole, whole.a, 0), gain_of(score, whole, 0, whole.b)) if cell else 0.0
        _extend(lattice, count, need, limit, gain_per_nat(score, whole.a, whole.b), own)
        if index < last:
            _convolve(own, ahead[index], ahead[index - 1], ahead[-2], ahead[-3])


@spliced
def _tail_of(lattice: Lattice, split: Split, count: int, need: float, tail: np.ndarray) -> None:
    """Write the tail of one split, from where each side of each line passes each node."""
    for node in range(STEPS + 1):
        tail[node] = -math.inf if node else 0.0
    node, side = 0, -1
    for point in range(count):
        x, y, gain = lattice.x[point], lattice.y[point], lattice.gain[point]
        is_upper = x * split.b > y * split.a
        own_side = 2 * (x + y) + (1 if is_upper else 0)
        is_first = own_side != side
        if is_first:
            node, side = 1, own_side
        while node <= STEPS and gain >= need * _NODES[node] - TIE:
            log_chance = lattice.log_chance[point]
            if not is_first and abs(x - lattice.x[point - 1]) > 1 and gain < math.inf:
                back = (gain - need * _NODES[node]) / (gain - lattice.gain[point - 1])
                log_chance += back * (lattice.log_chance[point - 1] - log_chance)
            if log_chance > tail[node] - 8:
                tail[node] = np.logaddexp(tail[node], log_chance + _log_mills_ratio(split, x, y, is_upper))
            node += 1


@spliced
def _extend(lattice: Lattice, count: int, need: float, limit: float, rate: float, tail: np.ndarray) -> None:
    """Fill the nodes that the split did not reach: gently up to a gain of `limit`, and then steeply."""
    most, log_most = 0.0, 0.0  # the largest gain, and its chance
    for point in range(count):
        if lattice.gain[point] > most:
            most, log_most = lattice.gain[point], lattice.log_chance[point]
    for node in range(1, STEPS + 1):
        if tail[node] == -math.inf:
            before, rise = need * _NODES[node - 1], need * (_NODES[node] - _NODES[node - 1])
            drop = 8 - tail[node - 1]
            if most > before + TIE:
                drop = (tail[node - 1] - log_most) * rise / (most - before)
            if limit > before + TIE:
                drop = min(drop, 0.5 + 1.3 * rise / rate)
            tail[node] = tail[node - 1] - min(drop, 1e4)
        tail[node] = min(tail[node], tail[node - 1])


@spliced
def _log_mills_ratio(split: Split, x: int, y: int, is_upper: bool) -> float:
    """About ln of the chance of the line from (x, y) outwards, over that of the point."""
    a, b = split.a, split.b
    odds = (a - x) * y / ((x + 1) * (b - y + 1)) if is_upper else x * (b - y) / ((a - x + 1) * (y + 1))
    precision = 1 / (x + 1) + 1 / (y + 1) + 1 / (a - x + 1) + 1 / (b - y + 1)
    return math.log1p(2 * odds / (1 - odds + math.sqrt((1 - odds) ** 2 + 8 / math.pi * precision)))


@spliced
def _convolve(
    first: np.ndarray, second: np.ndarray, tail: np.ndarray, own: np.ndarray, both: np.ndarray
) -> None:
    """Write the tail of the sum of two gains, taking both tails as log-linear between the angles."""
    tail[0] = 0.0
    for node in range(1, STEPS + 1):
        top = -math.inf
        for angle in range(STEPS + 1):
            own[angle] = log_tail_at(first, _NODES[node] * _SHARES[angle])
            both[angle] = own[angle] + log_tail_at(second, _NODES[node] * _SHARES[STEPS - angle])
            top = max(top, both[angle])
        before, total = math.exp(both[0] - top), math.exp(both[STEPS] - top)
        for angle in range(STEPS):
            after, rise = math.exp(both[angle + 1] - top), both[angle + 1] - both[angle]
            total += (own[angle] - own[angle + 1]) * ((after - before) / rise if abs(rise) > 1e-6 else after)
            before = after
        tail[node] = min(top + math.log(total), tail[node - 1])
