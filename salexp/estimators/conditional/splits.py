"""One split: the rows that a cell of noise takes from a stratum, and what that adds to the score.

A cell of chance w takes x of P's a rows and y of Q's b, by two binomial laws. Every score is a sum over
cells, so the split's *gain* is the terms of the cell and of the rest, less the term of the whole.

Sums over (x, y) are taken on a randomly shifted lattice, which keeps them unbiased. Its lines have a fixed
total x + y. Along a line the gain rises on both sides, and the lattice is finest where it meets the need.
"""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.special import gammaln

from salexp.decoders.compiled.scores import INFORMATION, KL, Score, log_count, x_log_x
from salexp.decoders.ties import TIE
from salexp.kernels.compiling import inline, spliced, step
from salexp.kernels.random import uniform

NEGLIGIBLE = 8.0  # points this many nats below the best are left out
LINE_SPACING, WIDEST_BLOCK = 2.0, 1.5  # in standard deviations
MAX_POINTS = 1 << 18


class Split(NamedTuple):
    a: int
    b: int
    chance: float
    pseudo: float  # smoothing's pseudo-rows in the cell
    pseudo_rest: float  # and in the rest of the stratum
    log_floor: float  # chances below this are left out
    log_tie: float  # what meeting the need exactly is worth


class Lattice(NamedTuple):
    """The points of the last split laid out, each side of a line in the order of rising gain."""

    x: np.ndarray
    y: np.ndarray
    gain: np.ndarray
    log_chance: np.ndarray  # of the point, times the lines that its line stands for
    width: np.ndarray  # how many points of its line it stands for
    log_value: np.ndarray  # ln of width · chance · the chance of gaining the rest afterwards
    running: np.ndarray  # scratch for sums of the values
    log_factorial: np.ndarray
    stream: np.ndarray  # the key of the random shifts, and how many have been drawn


def lattice_for(rows: int) -> Lattice:
    """Scratch arrays for classes of up to `rows` rows."""
    x, y, width = np.empty((3, MAX_POINTS), np.int64)
    gain, log_chance, log_value, running = np.empty((4, MAX_POINTS))
    counts = np.arange(1.0, rows + 2)
    return Lattice(
        x=x,
        y=y,
        gain=gain,
        log_chance=log_chance,
        width=width,
        log_value=log_value,
        running=running,
        log_factorial=gammaln(counts, out=counts),
        stream=np.zeros(2, np.uint64),
    )


@inline
def next_uniform(lattice: Lattice) -> float:
    lattice.stream[1] += np.uint64(1)
    return uniform(lattice.stream[0], lattice.stream[1])


@inline
def information_term(x: int, y: int) -> float:
    """Minus the rows of a cell times the entropy of their classes."""
    return x_log_x(x) + x_log_x(y) - x_log_x(x + y)


@inline
def _term(score: Score, x: int, y: int, pseudo: float) -> float:
    """A cell's part of the score, but for a part that sums to the same in every table."""
    if score.kind == INFORMATION:
        return information_term(x, y) * (1 / (score.n_p + score.n_q))
    p, q = x + pseudo, y + pseudo
    if (q == 0 and p > 0) or (p == 0 and q > 0 and score.kind != KL):
        return math.inf
    weight = p * (1 / (score.n_p + score.smoothing))
    if score.kind != KL:
        weight -= q * (1 / (score.n_q + score.smoothing))
    return weight * (log_count(p) - log_count(q))


@inline
def _terms(score: Score, split: Split, x: int, y: int) -> float:
    return _term(score, x, y, split.pseudo) + _term(score, split.a - x, split.b - y, split.pseudo_rest)


@inline
def _whole_term(score: Score, split: Split) -> float:
    return _term(score, split.a, split.b, split.pseudo + split.pseudo_rest)


@step
def gain_of(score: Score, split: Split, x: int, y: int) -> float:
    return _terms(score, split, x, y) - _whole_term(score, split)


@step
def gain_per_nat(score: Score, a: int, b: int) -> float:
    """What a small split of these rows gains for each nat of its unlikeliness."""
    if score.kind == INFORMATION:
        return 1 / (score.n_p + score.n_q)
    return (a / score.n_p + (0 if score.kind == KL else b / score.n_q)) * (1 / max(a, 1) + 1 / max(b, 1))


@inline
def _log_ways(lattice: Lattice, split: Split, x: int, y: int) -> float:
    """ln of the chance of (x, y), but for a factor that depends on x + y alone."""
    logs, a, b = lattice.log_factorial, split.a, split.b
    return -logs[np.uint64(x)] - logs[np.uint64(a - x)] - logs[np.uint64(y)] - logs[np.uint64(b - y)]


@inline
def log_tail_at(tail: np.ndarray, share: float) -> float:
    """Interpolate a tail whose entry i is at the share (i/steps)² of the whole need."""
    steps = len(tail) - 1
    position = min(share, 1.0) * (steps * steps)
    below = min(int(math.sqrt(position)), steps - 1)
    low, high = tail[np.uint64(below)], tail[np.uint64(below + 1)]
    return low + (high - low) * (position - below * below) / (2 * below + 1)


@step
def lay_out(
    lattice: Lattice,
    score: Score,
    split: Split,
    need: float,
    ahead: np.ndarray,
    whole_need: float,
    inner: bool,
) -> int:
    """Lay out the points that matter for gaining `need`, and return their number.

    `ahead` is the tail of the later splits, up to `whole_need`; it is empty if they are to give no help.
    Without `inner`, points that gain less than `need` are left out.
    """
    a, b, w = split.a, split.b, split.chance
    mean, variance = (a + b) * w, (a + b) * w * (1 - w)
    usual, widest = int(mean), max(1, int(LINE_SPACING * math.sqrt(variance)))
    if inner and not len(ahead) and variance < 9:
        widest = 1  # a tail is laid out only once, and must not miss the few lines that reach a gain
    # Where the usual total can barely gain enough, a single line may hold the best points, so lines close up.
    all_p, all_q = min(usual, a), min(usual, b)
    most = max(gain_of(score, split, all_p, usual - all_p), gain_of(score, split, usual - all_q, all_q))
    is_cramped = most < 1.25 * need
    if is_cramped and not inner:
        widest = widest // 64 + 1
    # An empty cell can make a divergence infinite, and may lie beyond a valley.
    log_emptying = min(a, b) * math.log1p(-min(w, 1 - w)) if score.kind != INFORMATION else -math.inf
    log_none = lattice.log_factorial[a] + lattice.log_factorial[b] + (a + b) * math.log1p(-w)
    log_odds, shift = math.log(w / (1 - w)), next_uniform(lattice)
    count, best = 0, -math.inf
    for direction in (1, -1):
        edge = usual + 1 if direction > 0 else usual
        while 0 <= edge <= a + b:
            stride, is_far = widest, (edge - mean) ** 2 > 9 * variance + 16
            if is_cramped and (edge - mean) ** 2 > 4 * variance:
                stride = max(1, min(widest, int((2 if is_far else 4) * variance / abs(edge - mean))))
            stride = min(stride, a + b - edge + 1 if direction > 0 else edge + 1)
            total = edge + int(shift * stride) - (0 if direction > 0 else stride - 1)
            edge += direction * stride
            log_line, mode = log_none + total * log_odds + log_count(stride), total * a // max(a + b, 1)
            least = max(best - 2 * NEGLIGIBLE, split.log_floor) - log_line
            if is_far and _log_ways(lattice, split, mode, total - mode) < least:
                break
            first = count
            for side in (1, -1):
                count = _lay_out_side(lattice, score, split, need, total, side, inner, least, count)
            line_best = _value(lattice, first, count, log_line, need, split.log_tie, ahead, whole_need)
            best = max(best, line_best)
            # Close lines fall off slowly, so more of them are left to add up.
            if is_far and max(line_best, log_emptying) < best - NEGLIGIBLE * (1.5 if is_cramped else 1):
                break
    return count


@spliced
def _lay_out_side(
    lattice: Lattice,
    score: Score,
    split: Split,
    need: float,
    total: int,
    side: int,
    inner: bool,
    least: float,
    count: int,
) -> int:
    """Add the points of one line from its middle outwards, one for each block of neighbours.

    It ends where `_log_ways` falls below `least`.
    """
    a, b, whole = split.a, split.b, _whole_term(score, split)
    # The gain is least where the cell has the same share of each class.
    pseudo = split.pseudo + split.pseudo_rest
    even = (total + 2 * split.pseudo) * (a + pseudo) / max(a + b + 2 * pseudo, 1e-300) - split.pseudo
    middle = min(max(math.floor(even), total - b, 0), total, a)
    # Places on this side are numbered from 0; `origin + side * place` is x.
    origin = middle + 1 if side > 0 else middle
    places = min(total, a) - middle if side > 0 else middle - max(0, total - b) + 1
    short, reach = -1, places if need > TIE else 0
    while reach - short > 1:
        place = (short + reach) // 2
        x = origin + side * place
        if _terms(score, split, x, total - x) - whole >= need - TIE:
            reach = place
        else:
            short = place
    variance = total * (a + b - total) * (a / (a + b + 1)) * (b / (a + b + 1)) / (a + b + 1)
    widest = max(1, int(WIDEST_BLOCK * math.sqrt(variance)))
    # Around `reach`, the chance changes by less than a nat over a block.
    finest = min(widest, max(1, int(0.8 * variance / (reach + 1))))
    shift, place, before = next_uniform(lattice), 0 if inner else reach, -math.inf
    while place < places and count < MAX_POINTS:
        width = min(finest, places - place)
        if place < reach:
            width = min(max((reach - place) // 2, finest), widest, reach - place)
        x = origin + side * place + int(shift * width) - (0 if side > 0 else width - 1)
        point, log_ways = np.uint64(count), _log_ways(lattice, split, x, total - x)
        lattice.x[point], lattice.y[point], lattice.width[point] = x, total - x, width
        lattice.gain[point] = _terms(score, split, x, total - x) - whole if need > TIE else 0.0
        lattice.log_chance[point] = log_ways
        count += 1
        if place == reach:
            least = max(least, log_ways - NEGLIGIBLE)
        if log_ways < min(least, before):
            break
        before = log_ways
        place += width
    return count


@spliced
def _value(
    lattice: Lattice,
    first: int,
    end: int,
    log_line: float,
    need: float,
    log_tie: float,
    ahead: np.ndarray,
    whole_need: float,
) -> float:
    """Complete the chances and the values of one line's points, and return the largest value."""
    best, per_need = -math.inf, 1 / whole_need
    for point in range(np.uint64(first), np.uint64(end)):
        lattice.log_chance[point] += log_line
        value, left = lattice.log_chance[point] + log_count(lattice.width[point]), need - lattice.gain[point]
        if left > TIE:
            value += log_tail_at(ahead, left * per_need) if len(ahead) else -math.inf
        elif left >= -TIE and need > TIE:
            value += log_tie
        lattice.log_value[point] = value
        best = max(best, value)
    return best
