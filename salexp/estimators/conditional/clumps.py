"""The clump of a rival that beats S: the sets that share a noise column with it and beat S too."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
lazy from scipy.special import hyp1f1

from salexp._util.numerics import log_comb
from salexp.estimators.conditional.contest import Bar, Contest, margin
from salexp.estimators.conditional.losses import log_any_of

# Neighbours with several fresh columns come in clumps of their own, so each further one counts this much.
LOG_FURTHER = np.log(0.3)
LOG_FEW = -15.0  # so few neighbours add nothing to the rival itself


class Clumps(NamedTuple):
    """What is known of the size N of each trial's clump, given the tables of S and of the rival."""

    log_size: np.ndarray  # an unbiased estimate of its mean
    log_guess: np.ndarray  # a steadier estimate, from other draws
    share: np.ndarray  # about E[1/N], the rival's share of the blame
    log_most_share: np.ndarray  # an estimate whose mean is at least that


def clumps_of(
    contest: Contest, own: np.ndarray, rival: np.ndarray, kept: tuple[int, ...], bar: Bar, fresh: int
) -> Clumps:
    """For rivals that keep the columns `kept` of S, when `fresh` noise columns are in neither set."""
    k, trials = contest.size, len(own)
    joint = _joint_tables(own, rival, kept, contest.rng)
    columns = range(joint.ndim - 2)

    def neighbours(size: int) -> list[np.ndarray]:
        """The tables of the other sets of so many known columns, with some of the rival's noise."""
        sets = (one for one in combinations(columns, size) if one[-1] >= k and one != (*kept, *columns[k:]))
        return [margin(joint, one) for one in sets]

    scores = np.column_stack([contest.scores(tables) for tables in neighbours(k)])
    # Ties are tossed for, since 1 over the mean of a count is less than the mean of 1 over it.
    known = 1 + (contest.rng.random(scores.shape) < np.exp(bar.log_beaten_by(scores))).sum(axis=1)
    log_size = log_guess = np.log(known)
    log_others, log_most_share = np.full(trials, -np.inf), -log_size
    for added in range(1, min(k - 1, fresh) + 1):
        tables = neighbours(k - added)
        log_ways, bars = log_comb(fresh, added), bar.at(np.tile(range(trials), len(tables)))
        deals = contest.complete(np.concatenate(tables), bars, LOG_FEW - log_ways, draws=2)
        guesses, chances = (
            deals.log_guesses[:, 0].reshape(-1, trials),
            deals.log_chances.reshape(-1, trials, 2),
        )
        log_guess = np.logaddexp(log_guess, log_ways + np.logaddexp.reduce(guesses))
        log_size = np.logaddexp(log_size, log_ways + np.logaddexp.reduce(chances[:, :, 1]))
        log_both = np.logaddexp.reduce(chances, axis=(0, 2)) - np.log(2)
        log_others = np.logaddexp(log_others, log_ways + log_both + (added - 1) * LOG_FURTHER)
        if added == 1:
            # Sets that differ in one fresh column are independent. One draw picks the likeliest kind and the
            # other measures it, so that the choice cannot flatter the bound.
            is_better = _log_share_among(fresh, guesses.max(axis=0)) < log_most_share
            measured = _log_share_among(fresh, chances[guesses.argmax(axis=0), range(trials), 1])
            log_most_share = np.where(is_better, measured, log_most_share)
    # E[1/(known + a Poisson count)]
    share = hyp1f1(1, known + 1, -np.exp(np.minimum(log_others, 12))) / known
    return Clumps(log_size=log_size, log_guess=log_guess, share=share, log_most_share=log_most_share)


def _log_share_among(others: int, log_chance: np.ndarray) -> np.ndarray:
    """ln E[1/(1 + Binomial(others, q))]. It is convex in q, so an unbiased q can only raise its mean."""
    log_chance = np.clip(log_chance, -1e4, 0)
    return log_any_of(others + 1, log_chance) - np.log(float(others + 1)) - log_chance


def _joint_tables(
    own: np.ndarray, rival: np.ndarray, kept: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    """Tables of S's columns and then the rival's noise columns, which pair off at random in each stratum."""
    trials, k, alphabet = len(own), own.ndim - 2, own.shape[-1]
    order = [*kept, *(column for column in range(k) if column not in kept)]
    shape = (trials, 2, alphabet ** len(kept), -1)
    wanted, urns = own.transpose(0, 1, *np.add(order, 2)).reshape(shape), rival.reshape(shape).copy()
    joint = np.empty((*wanted.shape, urns.shape[-1]), np.int64)
    for cell in range(wanted.shape[-1]):
        left, later = wanted[..., cell].copy(), urns.sum(axis=-1)
        for noise_cell in range(urns.shape[-1]):
            later -= urns[..., noise_cell]
            joint[..., cell, noise_cell] = rng.hypergeometric(urns[..., noise_cell], later, left)
            left -= joint[..., cell, noise_cell]
        urns -= joint[..., cell, :]
    joint = joint.reshape(trials, 2, *[alphabet] * (2 * k - len(kept)))
    return joint.transpose(0, 1, *np.argsort(order) + 2, *range(k + 2, joint.ndim))
