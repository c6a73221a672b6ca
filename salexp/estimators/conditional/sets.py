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
from salexp.estimators.conditional.losses import Losses, log_any, log_any_of, log_mean, log_none_of, ratio
from salexp.estimators.conditional.tails import Deals
from salexp.estimators.conditional.tilting import log_floor_of, shares_of, tilts_of
from salexp.estimators.conditional.tuning import Mixture, tuned
from salexp.models.model import Model

# From e^this many rivals, 1 is the better upper bound.
LOG_CERTAIN = 0.6
LOG_KAPPAS, LOG_LARGEST_Z = np.arange(-4.0, 1).reshape(-1, 1), 1.2


class SetTrials(NamedTuple):
    """A mixture of tilted laws for S's table."""

    model: Model
    log_counts: dict[tuple[int, ...], float]  # of the rivals that keep these salient columns
    mixture: Mixture

    @classmethod
    def of(cls, model: Model, contest: Contest) -> SetTrials:
        log_counts = {
            kept: log_comb(model.d - model.k, model.k - overlap)
            for overlap in overlaps(model)
            for kept in combinations(range(model.k), overlap)
        }
        tilts = tilts_of(model, contest, log_counts)
        untuned = cls(model=model, log_counts=log_counts, mixture=Mixture(tilts, shares_of(tilts.log_worth)))

        def log_error(tables: np.ndarray) -> np.ndarray:
            deals = untuned._rivals(contest, tables, draws=1)[1]
            by_kind = [
                count + one.log_guesses[:, 0] for count, one in zip(log_counts.values(), deals, strict=True)
            ]
            return log_any(np.logaddexp.reduce(by_kind))

        return untuned._replace(mixture=tuned(untuned.mixture, contest, log_error))

    def losses(self, contest: Contest, trials: int) -> Losses:
        own, log_weights, _ = self.mixture.draw(contest, trials)
        own = own.reshape(trials, *self.model.salient.shape)
        bar, deals = self._rivals(contest, own, draws=3)
        log_counts = np.reshape(list(self.log_counts.values()), (-1, 1, 1))
        by_kind = log_counts + [one.log_chances for one in deals]  # [kind, trial, draw]
        log_rivals = np.logaddexp.reduce(by_kind)
        log_guess = np.logaddexp.reduce(log_counts + [one.log_guesses for one in deals])[:, 2]
        clumps = self._clumps(contest, own, bar, deals, by_kind[:, :, :2])
        log_scale = np.minimum(log_mean(log_rivals), 0)
        return Losses(
            log_scale=log_scale + log_weights,
            estimate=_estimate(log_rivals, clumps.share, self.model.d - self.model.k, log_weights, log_scale),
            lower=_lower(log_rivals[:, :2], log_guess, clumps, log_weights, log_scale),
            upper=_upper(log_rivals[:, :2], log_guess, clumps, log_scale),
        )

    def _rivals(self, contest: Contest, tables: np.ndarray, draws: int) -> tuple[Bar, list[Deals]]:
        """The bar that these tables of S set, and rivals of each kind that beat it."""
        own = tables.reshape(len(tables), *self.model.salient.shape)
        bar, log_floor = contest.bar(contest.scores(own)[:, None]), log_floor_of(self.mixture.tilts.log_worth)
        return bar, [
            contest.complete(margin(own, kept), bar, log_floor - log_count, draws)
            for kept, log_count in self.log_counts.items()
        ]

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
    log_rivals: np.ndarray, shares: np.ndarray, columns: int, log_weights: np.ndarray, log_scale: np.ndarray
) -> np.ndarray:
    """About 1 − e^(−θλ), as if θλ clumps on average each fell to one of the noise `columns` independently.

    θ is a rival's mean share of the blame. One trial tells too little of it, so it is pooled over the batch,
    by how much each trial depends on it.
    """
    log_theta, log_each = math.log(0.5), log_mean(log_rivals) - math.log(columns)
    for _ in range(4):
        log_slopes = log_none_of(columns - 1, log_theta + log_each)
        log_pulls = log_rivals[:, :2] + (log_slopes + log_weights)[:, None]
        pooled = np.average(shares, weights=ratio(log_pulls, log_pulls.max()) + 1e-300)
        log_theta = math.log(max(pooled, 1e-6))
    log_clumps = log_theta + log_each
    slopes = ratio(log_none_of(columns - 1, log_clumps)[:, None] + log_rivals[:, :2], log_scale[:, None])
    own_theta = (slopes * (shares - math.exp(log_theta))).mean(axis=1)
    # The noise in λ would lower a concave function by half its variance times the curvature.
    variance = np.exp(np.minimum(log_theta + log_rivals, 30)).var(axis=1, ddof=1) / log_rivals.shape[1]
    unbiasing = ratio(log_none_of(columns - 1, log_clumps) + log(variance / 2 * (1 - 1 / columns)), log_scale)
    return ratio(log_any_of(columns, log_clumps), log_scale) + own_theta + unbiasing


def _lower(
    log_rivals: np.ndarray,
    log_guess: np.ndarray,
    clumps: Clumps,
    log_weights: np.ndarray,
    log_scale: np.ndarray,
) -> np.ndarray:
    """The second-moment bound Pr(N > 0) ≥ 2·E[Z] − E[Z²], Z summing h over the rivals that beat S.

    Pairs within a clump add at most h²·clump for each rival to E[Z²], and other pairs at most E[Z]², which
    the product of two independent draws estimates. Any h is valid, and 1/(clump + κλ) is near the best.
    """
    log_others = (LOG_KAPPAS + log_guess)[:, :, None]  # [κ, trial, draw]
    log_h = -np.maximum(np.logaddexp(clumps.log_guess, log_others), log_rivals - LOG_LARGEST_Z)
    log_z, scale = log_rivals + log_h, log_scale[:, None]
    within = ratio(log_z + log_h + clumps.log_size, scale).mean(axis=2)
    bounds = 2 * ratio(log_z, scale).mean(axis=2) - within - ratio(log_z.sum(axis=2), log_scale)
    # Each trial takes the κ that serves the other trials best, so that the choice cannot flatter the bound.
    worth = bounds * ratio(log_scale + log_weights, (log_scale + log_weights).max())
    sums, squares = ((terms.sum(axis=1, keepdims=True) - terms) for terms in (worth, worth**2))
    return np.choose((sums - np.sqrt(np.abs(squares))).argmax(axis=0), bounds)


def _upper(
    log_rivals: np.ndarray, log_guess: np.ndarray, clumps: Clumps, log_scale: np.ndarray
) -> np.ndarray:
    """1, or the rivals' largest shares of the blame. Another draw chooses, or the choice would bias it."""
    blame = ratio(log_rivals + clumps.log_most_share, log_scale[:, None]).mean(axis=1)
    return np.where(log_guess > LOG_CERTAIN, ratio(np.zeros_like(log_scale), log_scale), blame)
