"""Fitting a mixture of tilted laws to the errors that pilot trials find (population Monte Carlo).

Mean tables mislead where cells are nearly empty. The pilot is discarded, so tuning biases nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from salexp._util.numerics import on_grid
from salexp.estimators.conditional.contest import Contest
from salexp.estimators.conditional.tilting import Tilts, log_weights_under
from salexp.estimators.tilts import as_laws
from salexp.models.model import rounded

ROUNDS = (256, 512, 1024, 1024)
GOOD_ENOUGH = 0.15  # effective trials for each trial
UNTUNED_SHARE, MOST_FITTED = 0.3, 64


class Mixture(NamedTuple):
    tilts: Tilts
    shares: np.ndarray

    def draw(self, contest: Contest, trials: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Tables ``[trial, class, cell]``, their log-weights, and the laws that drew them."""
        laws = self.tilts.laws[contest.rng.choice(len(self.shares), trials, p=self.shares)]
        tables = contest.rng.multinomial(contest.rows, laws)
        return tables, log_weights_under(self.tilts.log_ratios(tables), self.shares), laws


def tuned(first: Mixture, contest: Contest, log_error: Callable[[np.ndarray], np.ndarray]) -> Mixture:
    """The best of `first` and of its unions with laws near the pilot tables that erred."""
    mixture, best, best_yield = first, first, 0.0
    log_values, centres = np.zeros(0), first.tilts.laws[:0]
    for trials in ROUNDS:
        tables, log_weights, laws = mixture.draw(contest, trials)
        found = log_weights + log_error(tables)
        if found.max() == -np.inf:
            break
        values = np.exp(found - found.max())
        if (effective := values.sum() ** 2 / (values @ values) / trials) > best_yield:
            best, best_yield = mixture, effective
        if effective > GOOD_ENOUGH:
            break
        log_values = np.append(log_values, found)
        centres = np.concatenate([centres, (laws + 2 * tables / contest.rows[:, None]) / 3])
        # Flattened, so that one lucky trial does not take every place.
        chances = as_laws(on_grid(np.exp(0.7 * (log_values - log_values.max()))))
        fitted = as_laws(rounded(centres[contest.rng.choice(len(chances), MOST_FITTED, p=chances)]))
        mixture = Mixture(
            tilts=first.tilts._replace(laws=np.concatenate([first.tilts.laws, fitted])),
            shares=np.append(UNTUNED_SHARE * first.shares, [(1 - UNTUNED_SHARE) / MOST_FITTED] * MOST_FITTED),
        )
    return best
