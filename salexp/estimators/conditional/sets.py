"""Trials of an exhaustive decoder with k ≥ 2.

Given S's table, λ rivals beat it on average. If N do, each takes 1/N of the blame for the error. Rivals that
share no noise column are independent, so N is a rival's clump, plus at most λ others on average. Each trial
draws two rivals that beat S, with their clumps, and a third estimate of λ that only steers.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from salexp._util.numerics import log, log_comb
from salexp.bounds.rivals import overlaps
from salexp.estimators.conditional.clumps import Clumps, clumps_of
from salexp.estimators.conditional.contest import Bar, Contest, margin
from salexp.estimators.conditional.losses import Losses, log_any, log_mean, ratio
from salexp.estimators.conditional.tails import Deals
from salexp.estimators.conditional.tilting import Tilts, log_floor_of, log_weights_under, shares_of, tilts_of
from salexp.models.model import Model

# From e^this many rivals, 1 is the better upper bound.
LOG_CERTAIN = 0.6


class SetTrials(NamedTuple):
    """A mixture of tilted laws for S's table."""

    model: Model
    log_counts: dict[tuple[int, ...], float]  # of the rivals that keep these salient columns
    tilts: Tilts
    shares: np.ndarray

    @classmethod
    def of(cls, model: Model, contest: Contest) -> "SetTrials":
        log_counts = {
            kept: log_comb(model.d - model.k, model.k - overlap)
            for overlap in overlaps(model)
            for kept in combinations(range(model.k), overlap)
        }
        tilts = tilts_of(model, contest, log_counts)
        return cls(model=model, log_counts=log_counts, tilts=tilts, shares=shares_of(tilts.log_worth))

    def losses(self, contest: Contest, trials: int) -> Losses:
        rng = contest.rng
        laws = self.tilts.laws[rng.choice(len(self.shares), trials, p=self.shares)]
        own = rng.multinomial(contest.rows, laws).reshape(trials, *self.model.salient.shape)
        log_weights = log_weights_under(self.tilts.log_ratios(own), self.shares)
        bar = contest.bar(contest.scores(own)[:, None])
        deals = [
            contest.complete(margin(own, kept), bar, log_floor_of(self.tilts.log_worth) - log_count, draws=3)
            for kept, log_count in self.log_counts.items()
        ]
        log_counts = np.reshape(list(self.log_counts.values()), (-1, 1, 1))
        by_kind = log_counts + [one.log_chances for one in deals]  # [kind, trial, draw]
        log_rivals = np.logaddexp.reduce(by_kind)
        log_guess = np.logaddexp.reduce(log_counts + [one.log_guesses for one in deals])[:, 2]
        clumps = self._clumps(contest, own, bar, deals, by_kind[:, :, :2])
        log_scale = np.minimum(log_mean(log_rivals), 0)
        return Losses(
            log_scale=log_scale + log_weights,
            estimate=_estimate(log_rivals, clumps.share, log_weights, log_scale),
            lower=_lower(log_rivals[:, :2], log_guess, clumps, log_scale),
            upper=_upper(log_rivals[:, :2], log_guess, clumps, log_scale),
        )

    def _clumps(
        self, contest: Contest, own: np.ndarray, bar: Bar, deals: list[Deals], by_kind: np.ndarray
    ) -> Clumps:
        """For each trial and draw, the clump of one rival, whose kind is drawn by its share of λ."""
        kinds = (by_kind + contest.rng.gumbel(size=by_kind.shape)).argmax(axis=0)
        found = np.zeros((len(Clumps._fields), *kinds.shape))
        for kind, kept in enumerate(self.log_counts):
            trial, draw = np.nonzero((kinds == kind) & (by_kind[kind] > -np.inf))
            if len(trial):
                rivals, fresh = deals[kind].tables[trial, draw], self.model.d - 2 * self.model.k + len(kept)
                found[:, trial, draw] = clumps_of(contest, own[trial], rivals, kept, bar.at(trial), fresh)
        return Clumps(*found)


def _estimate(
    log_rivals: np.ndarray, shares: np.ndarray, log_weights: np.ndarray, log_scale: np.ndarray
) -> np.ndarray:
    """1 − e^(−θλ), as if clumps were a Poisson count, θ being a rival's mean share of the blame.

    One trial tells too little of θ, so it is pooled over the batch, by how much each trial depends on it.
    """
    log_theta, log_all = math.log(0.5), log_mean(log_rivals)
    for _ in range(4):
        log_slopes = log_rivals[:, :2] - _capped_exp(log_theta + log_all)[:, None]
        pulls = ratio(log_slopes + log_weights[:, None], (log_slopes + log_weights[:, None]).max())
        log_theta = math.log(max(np.average(shares, weights=pulls + 1e-300), 1e-6))
    clumps = _capped_exp(log_theta + log_all)
    log_slopes = np.where(log_all < 30, -clumps, -np.inf)
    own_theta = ratio(log_slopes[:, None] + log_rivals[:, :2], log_scale[:, None]) * (
        shares - math.exp(log_theta)
    )
    # The noise in λ would lower a concave function by half its variance times the curvature.
    variance = _capped_exp(log_theta + log_rivals).var(axis=1, ddof=1) / log_rivals.shape[1]
    unbiasing = ratio(log_slopes + log(variance / 2), log_scale)
    return ratio(log_any(log_theta + log_all), log_scale) + own_theta.mean(axis=1) + unbiasing


def _lower(
    log_rivals: np.ndarray, log_guess: np.ndarray, clumps: Clumps, log_scale: np.ndarray
) -> np.ndarray:
    """The second-moment bound Pr(N > 0) ≥ 2·E[Z] − E[Z²], Z summing h over the rivals that beat S.

    It holds for any h, and h = 1/(clump + λ) is near the best. Pairs within a clump add at most h²·clump for
    each rival to E[Z²], and other pairs E[Z]², which the product of two independent draws estimates.
    """
    log_h = -np.logaddexp(clumps.log_guess, log_guess[:, None])
    log_z, scale = log_rivals + log_h, log_scale[:, None]
    within = ratio(log_z + log_h + clumps.log_size, scale).mean(axis=1)
    return 2 * ratio(log_z, scale).mean(axis=1) - within - ratio(log_z.sum(axis=1), log_scale)


def _upper(
    log_rivals: np.ndarray, log_guess: np.ndarray, clumps: Clumps, log_scale: np.ndarray
) -> np.ndarray:
    """1, or the rivals' largest shares of the blame. Another draw chooses, or the choice would bias it."""
    blame = ratio(log_rivals + clumps.log_most_share, log_scale[:, None]).mean(axis=1)
    return np.where(log_guess > LOG_CERTAIN, ratio(np.zeros_like(log_scale), log_scale), blame)


def _capped_exp(logs: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(logs, 30))
