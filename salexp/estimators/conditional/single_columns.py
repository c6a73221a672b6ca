"""Trials of a decoder that ranks single columns: it errs if any noise column beats the worst salient one.

The noise columns are independent, so if each does that with chance q, the error is 1 − (1 − q)^(d−k).
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.estimators.conditional.contest import Contest, margin
from salexp.estimators.conditional.losses import Losses, log_any_of, log_mean, log_none_of, ratio
from salexp.estimators.conditional.tails import Deals
from salexp.estimators.conditional.tilting import Tilts, log_floor_of, log_weights_under, shares_of, tilts_of
from salexp.estimators.tilts import as_laws
from salexp.models.model import Model, Node, rounded

DRAWS = 4  # in two halves


class ColumnTrials(NamedTuple):
    """A mixture in which each component tilts one salient column."""

    model: Model
    tilts: list[Tilts]  # of each column
    shares: np.ndarray  # of all their components in turn

    @classmethod
    def of(cls, model: Model, contest: Contest) -> ColumnTrials:
        alone = [
            Model(d=2, k=1, nodes=(Node(parents=(), laws=model.marginal([column])),), noise=model.noise)
            for column in range(model.k)
        ]
        distinct = {one.laws_key: one for one in alone}
        log_counts: dict[tuple[int, ...], float] = {(): math.log(model.d - model.k)}
        found = {key: tilts_of(one, contest, log_counts) for key, one in distinct.items()}
        tilts = [found[one.laws_key] for one in alone]
        log_worth = np.concatenate([own.log_worth for own in tilts])
        # Any of the columns can fail, so errors are common sooner than for one.
        worths = np.array([own.log_worth.max() for own in tilts])
        log_many = math.log(max(1, ratio(worths, worths.max()).sum() / 2))
        return cls(model=model, tilts=tilts, shares=shares_of(log_worth + log_many))

    def losses(self, contest: Contest, trials: int) -> Losses:
        counts, rivals = self._draw(contest, trials), self.model.d - self.model.k
        log_ratios = np.hstack([own.log_ratios(counts[:, column]) for column, own in enumerate(self.tilts)])
        log_weights = log_weights_under(log_ratios, self.shares)
        scores = contest.scores(counts.reshape(-1, *counts.shape[2:])).reshape(trials, -1)
        log_floor = log_floor_of(np.concatenate([own.log_worth for own in self.tilts])) - math.log(rivals)
        deals = contest.complete(np.tile(contest.rows, (trials, 1)), contest.bar(scores), log_floor, DRAWS)
        losses = _losses(deals, rivals)
        return losses._replace(log_scale=losses.log_scale + log_weights)

    def _draw(self, contest: Contest, trials: int) -> np.ndarray:
        """The salient columns' counts, as ``[trial, column, class, symbol]``."""
        model, rng = self.model, contest.rng
        components = rng.choice(len(self.shares), trials, p=self.shares)
        tilted = np.concatenate([own.laws for own in self.tilts])[components]
        columns = np.repeat(range(model.k), [len(own.laws) for own in self.tilts])[components]
        truth = np.array([own.laws[0] for own in self.tilts])
        if model.independent_salient:
            laws = np.tile(truth, (trials, 1, 1, 1))
            laws[range(trials), columns] = tilted
            return rng.multinomial(contest.rows, laws)
        # The other columns follow the tilted one by their true law given it.
        symbols = np.indices(model.salient.shape[1:]).reshape(model.k, 1, -1)[columns]
        factors = np.take_along_axis(tilted / np.maximum(truth[columns], 1e-300), symbols, axis=2)
        tables = rng.multinomial(contest.rows, as_laws(rounded(factors * model.salient.reshape(2, -1))))
        tables = tables.reshape(trials, *model.salient.shape)
        return np.stack([margin(tables, (column,)) for column in range(model.k)], axis=1)


def _losses(deals: Deals, rivals: int) -> Losses:
    """From two estimates of q. The error is concave in q, so noise lowers it and a tangent raises it."""
    halves, guesses = (
        log_mean(logs.reshape(len(logs), 2, -1)) for logs in (deals.log_chances, deals.log_guesses)
    )
    log_scale = log_any_of(rivals, log_mean(halves))
    scale = log_scale[:, None]
    # Each half's tangent touches at the other's guess.
    touching = np.minimum(guesses[:, ::-1], 0)
    log_slopes = math.log(rivals) + log_none_of(rivals - 1, touching)
    rises = ratio(log_slopes + halves, scale) - ratio(log_slopes + touching, scale)
    return Losses(
        log_scale=log_scale,
        estimate=2 - ratio(log_any_of(rivals, halves), scale).mean(axis=1),  # the jackknife
        lower=np.ones(len(log_scale)),
        upper=(ratio(log_any_of(rivals, touching), scale) + rises).mean(axis=1),
    )
