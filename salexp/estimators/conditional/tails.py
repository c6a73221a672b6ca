"""The chance that noise columns raise a table's score by a given need, and tables at which they do.

It is sequential importance sampling. The rows of each stratum are dealt to the cells of noise one split at
a time, each drawn from its true law times the chance that the later splits gain the rest. A draw's weight
is an unbiased estimate of the chance, however few the rows in a cell and however rare the event.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.scores import INFORMATION, Score
from salexp.decoders.ties import TIE
from salexp.errors import RunError
from salexp.estimators.conditional.lookahead import STEPS, look_ahead
from salexp.estimators.conditional.splits import (
    MAX_POINTS,
    Lattice,
    Split,
    gain_of,
    gain_per_nat,
    information_term,
    lay_out,
    next_uniform,
)
from salexp.kernels.compiling import kernel, spliced

# Cells at most this many times as likely as the rarest take turns to be split off first.
LEADERS = 1.5
BEYOND_FINITE = 1e6  # a need that only an infinite score meets


class Deals(NamedTuple):
    """Several independent draws for each table."""

    log_chances: np.ndarray  # [table, draw]: their weights
    log_guesses: np.ndarray  # [table, draw]: what their first splits expected
    tables: np.ndarray  # [table, draw, class, stratum, cell of noise]


class Goal(NamedTuple):
    need: float  # the gain in score
    log_floor: float  # ways to gain it whose chances are below this are left out
    log_tie: float  # what meeting the need exactly is worth; this steers, but is left out of the weights


class Dealer(NamedTuple):
    score: Score
    lattice: Lattice
    chances: np.ndarray  # of the cells of noise, rarest first
    pseudo: float  # smoothing's pseudo-rows in a cell
    ahead: np.ndarray  # [split]: the tail of the splits after it; then three rows of scratch
    halt: np.ndarray


def deal(
    tables: np.ndarray,
    goals: np.ndarray,
    chances: np.ndarray,
    *,
    draws: int,
    score: Score,
    lattice: Lattice,
    rng: np.random.Generator,
    halt: np.ndarray,
) -> Deals:
    """Deal the rows of ``tables[table, class, stratum]`` to cells with these `chances`.

    `goals` has a row for each table, with the fields of a `Goal`.
    """
    order = np.argsort(chances, kind="stable")[np.count_nonzero(chances == 0) :]
    count, _, strata = tables.shape
    # The last splits must make up what the others left, which the largest strata can do best.
    by_size = tables.sum(axis=1).argsort(axis=1, kind="stable")[:, None]
    dealer = Dealer(
        score=score,
        lattice=lattice,
        chances=chances[order],
        pseudo=score.smoothing / (strata * len(chances)),
        ahead=np.empty((strata * len(order) + 3, STEPS + 1)),
        halt=halt,
    )
    log_chances, log_guesses = np.zeros((2, count, draws))
    dealt = np.zeros((count, draws, 2, strata, len(order)), np.int64)
    deals = Deals(log_chances=log_chances, log_guesses=log_guesses, tables=dealt)
    keys = rng.integers(2**64, size=count, dtype=np.uint64)
    try:
        _deal_all(dealer, np.take_along_axis(tables, by_size, axis=2).copy(), goals, keys, deals)
    except OverflowError as error:
        raise RunError(f"method=conditional needs over {MAX_POINTS} points here; lower n or d") from error
    if halt[0]:
        raise InterruptedError
    every_cell = np.zeros((*dealt.shape[:-1], len(chances)), np.int64)
    every_cell[..., order] = np.take_along_axis(dealt, by_size.argsort()[:, None, :, :, None], axis=3)
    return deals._replace(tables=every_cell)


@kernel
def _deal_all(dealer: Dealer, tables: np.ndarray, goals: np.ndarray, keys: np.ndarray, deals: Deals) -> None:
    for index in range(len(tables)):
        if dealer.halt[0]:
            return
        table, need, floor = tables[index], min(goals[index, 0], BEYOND_FINITE), goals[index, 1]
        goal = Goal(need, floor, goals[index, 2])
        dealer.lattice.stream[0], dealer.lattice.stream[1] = keys[index], 0
        if need > TIE:
            look_ahead(
                dealer.lattice, dealer.score, table, dealer.chances, dealer.pseudo, need, floor, dealer.ahead
            )
        for draw in range(deals.tables.shape[1]):
            log_chance, log_guess = _deal_one(dealer, table, goal, deals.tables[index, draw])
            deals.log_chances[index, draw], deals.log_guesses[index, draw] = log_chance, log_guess


@spliced
def _deal_one(dealer: Dealer, table: np.ndarray, goal: Goal, dealt: np.ndarray) -> tuple[float, float]:
    """Deal all the rows of `table`; return ln of the weight, and of what the first split expected."""
    score, lattice, chances = dealer.score, dealer.lattice, dealer.chances
    strata, splits = table.shape[1], len(chances) - 1
    leaders = 1
    while score.kind != INFORMATION and leaders <= splits > 1 and chances[leaders] <= LEADERS * chances[0]:
        leaders += 1
    need, log_weight, log_guess = goal.need, 0.0, -math.inf
    for stratum in range(strata):
        a, b = table[0, stratum], table[1, stratum]
        leader, left = int(next_uniform(lattice) * leaders), 1.0
        for turn in range(splits):
            cell = leader if turn == 0 else 0 if turn == leader else turn
            index = stratum * splits + turn
            is_last = index == strata * splits - 1
            rest, log_tie = dealer.pseudo * (splits - turn), goal.log_tie if is_last else 0.0
            split = Split(a, b, chances[cell] / left, dealer.pseudo, rest, goal.log_floor, log_tie)
            ahead = dealer.ahead[index, : 0 if is_last else STEPS + 1]
            count = lay_out(lattice, score, split, need, ahead, goal.need, not is_last)
            if count == MAX_POINTS:
                raise OverflowError
            if score.kind == INFORMATION and need > TIE:
                _drop_hopeless(dealer, table[:, stratum + 1 :], split, turn == splits - 1, need, count)
            point, log_total = _pick(lattice, count)
            if index == 0:
                log_guess = log_total
            if log_total == -math.inf:
                return -math.inf, log_guess
            # The lookahead steered the choice, and so is divided out again.
            log_weight += log_total - lattice.log_value[point]
            log_weight += lattice.log_chance[point] + math.log(lattice.width[point])
            x, y = lattice.x[point], lattice.y[point]
            dealt[0, stratum, cell], dealt[1, stratum, cell] = x, y
            a, b, left, need = a - x, b - y, left - chances[cell], need - lattice.gain[point]
        last = 0 if leader == splits else splits
        dealt[0, stratum, last], dealt[1, stratum, last] = a, b
        if leaders > 1 and goal.need > TIE:
            log_weight += _log_leader_share(dealer, table[:, stratum], dealt[:, stratum], leader, leaders)
    return (log_weight if need <= TIE else -math.inf), log_guess


@spliced
def _drop_hopeless(
    dealer: Dealer, later: np.ndarray, split: Split, ends: bool, need: float, count: int
) -> None:
    """Information cannot gain more than the entropy of the class in the rows that are still to be split."""
    lattice, rows = dealer.lattice, dealer.score.n_p + dealer.score.n_q
    entropy = 0.0
    for stratum in range(later.shape[1]):
        entropy -= information_term(later[0, stratum], later[1, stratum])
    if entropy < need * rows:
        for point in range(count):
            rest = 0.0 if ends else -information_term(split.a - lattice.x[point], split.b - lattice.y[point])
            if lattice.gain[point] + (entropy + rest) / rows < need - 2 * TIE:
                lattice.log_value[point] = -math.inf


@spliced
def _pick(lattice: Lattice, count: int) -> tuple[int, float]:
    """A point, drawn in proportion to its value, and ln of the sum of the values."""
    top = -math.inf
    for point in range(count):
        top = max(top, lattice.log_value[point])
    total = 0.0
    for point in range(count):
        if lattice.log_value[point] > top - 20:
            total += math.exp(lattice.log_value[point] - top)
        lattice.running[point] = total
    ticket, chosen = next_uniform(lattice) * total, 0
    while chosen < count - 1 and lattice.running[chosen] <= ticket:
        chosen += 1
    return chosen, top + np.log(total)


@spliced
def _log_leader_share(
    dealer: Dealer, rows: np.ndarray, dealt: np.ndarray, leader: int, leaders: int
) -> float:
    """ln of the leader's share of a stratum's table, over its chance of leading.

    A divergence gains most cheaply by draining one cell, and the lookahead sees that well only for the cell
    that is split off first. So each table counts mostly when the cell that gained most cheaply led. The
    shares sum to 1 over the leaders, which keeps the weight unbiased.
    """
    score, a, b = dealer.score, rows[0], rows[1]
    if a == 0 or b == 0:
        return 0.0
    split = Split(a, b, 0.0, dealer.pseudo, dealer.pseudo * (len(dealer.chances) - 1), 0.0, 0.0)
    own, total = 0.0, -math.inf
    for cell in range(leaders):
        x, y = dealt[0, cell], dealt[1, cell]
        cost = information_term(x, y) + information_term(a - x, b - y) - information_term(a, b)
        saving = max(0.0, min(gain_of(score, split, x, y) / gain_per_nat(score, a, b) - cost, cost / 2))
        total = np.logaddexp(total, saving)
        if cell == leader:
            own = saving
    return own - total + math.log(leaders)
