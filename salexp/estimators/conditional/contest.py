"""The rivals that keep some known columns and fill up with noise: how many of them beat the salient set.

Ties are settled by a uniform mark on every set, so a rival that ties S beats it with a chance that S's own
mark fixes. The decoder then errs exactly when some rival beats S.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from salexp._util.numerics import log
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.decoders.ties import TIE
from salexp.estimators.conditional.splits import Lattice, lattice_for
from salexp.estimators.conditional.tails import Deals, deal

GUESS_ABOVE = 3.0


class Bar(NamedTuple):
    """What a rival must beat, in each trial."""

    scores: np.ndarray
    log_tie: np.ndarray  # ln of the chance that a rival with the same score wins

    def at(self, trials: np.ndarray) -> Bar:
        return Bar(scores=self.scores[trials], log_tie=self.log_tie[trials])

    def log_beaten_by(self, scores: np.ndarray) -> np.ndarray:
        """ln of the chance that sets with ``scores[trial, draw]`` win."""
        own = self.scores[:, None]
        return np.where(scores > own + TIE, 0, np.where(scores >= own - TIE, self.log_tie[:, None], -np.inf))


@dataclass(kw_only=True)
class Contest:
    """A decoder's search among sets of `size` columns. Tables are ``[trial, class, *cells]``."""

    decoder: DivergenceDecoder
    rows: np.ndarray  # in each class
    noise: np.ndarray
    size: int
    rng: np.random.Generator
    halt: np.ndarray

    def scores(self, tables: np.ndarray) -> np.ndarray:
        counts, (n_p, n_q) = tables.reshape(len(tables), 2, -1), self.rows
        p, q = self.decoder.empirical_law(counts[:, 0], n_p), self.decoder.empirical_law(counts[:, 1], n_q)
        return self.decoder.score(p, q, n_p / (n_p + n_q))

    def bar(self, scores: np.ndarray) -> Bar:
        """The bar of the worst of the sets with ``scores[trial, set]``."""
        worst = scores.min(axis=1)
        marks = np.where(scores <= worst[:, None] + TIE, self.rng.random(scores.shape), 0)
        return Bar(scores=worst, log_tie=log(marks.max(axis=1)))

    def complete(self, tables: np.ndarray, bar: Bar, log_floor: float | np.ndarray, draws: int) -> Deals:
        """Fill up the sets that have these tables with fresh noise columns, so that they beat the bar.

        The tables dealt have an axis for each column, the fresh ones last. Chances below e^`log_floor`
        count as 0.
        """
        added, alphabet = self.size + 2 - tables.ndim, len(self.noise)
        strata = tables.reshape(len(tables), 2, -1)
        own = self.scores(strata)
        needs = np.subtract(bar.scores, own, out=np.zeros(len(own)), where=own < bar.scores)
        deals = deal(
            strata,
            np.column_stack([needs, np.full(len(own), log_floor), bar.log_tie]),
            reduce(np.kron, [self.noise] * added),
            draws=draws,
            score=self.decoder.compiled_score(int(self.rows[0]), int(self.rows[1]), None),
            lattice=self._lattice,
            rng=self.rng,
            halt=self.halt,
        )
        scores = self.scores(deals.tables.reshape(-1, 2, alphabet**self.size)).reshape(-1, draws)
        log_chances = deals.log_chances + bar.log_beaten_by(scores)
        # A guess can be far too large and a weight far too small, so each keeps the other in check.
        most = np.where(log_chances > -np.inf, log_chances + GUESS_ABOVE, 0)
        log_only_ties = np.where(np.isinf(bar.scores), bar.log_tie, 0)[:, None]
        return Deals(
            log_chances=log_chances,
            log_guesses=np.clip(deals.log_guesses + log_only_ties, log_chances, most),
            tables=deals.tables.reshape(*scores.shape, 2, *[alphabet] * self.size),
        )

    @cached_property
    def _lattice(self) -> Lattice:
        return lattice_for(int(self.rows.max()))


def margin(tables: np.ndarray, columns: tuple[int, ...]) -> np.ndarray:
    """The tables ``[trial, class, *cells]`` of some of their columns, which are in rising order."""
    return tables.sum(axis=tuple(2 + column for column in range(tables.ndim - 2) if column not in columns))
