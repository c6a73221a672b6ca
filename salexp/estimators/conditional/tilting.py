"""Laws for drawing the salient table, tilted so that rare errors are common.

Each lies on the way from the true laws to a minimiser of the exponent. How far along the errors come from
depends on n and d, so every step is tried at its mean table and gets a share to match.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp._util.numerics import on_grid
from salexp.bounds.exponents import MAX_MINIMISER_CELLS, minimisers
from salexp.bounds.rivals import split_table
from salexp.estimators.conditional.contest import Bar, Contest, margin
from salexp.estimators.tilts import as_laws, for_rows, towards
from salexp.models.divergences import kl
from salexp.models.model import Model, rounded

STEP = 0.7  # between neighbouring laws, in standard deviations of a table
MOST_STEPS = 150
# How far P and Q go, as multiples of the way to the minimiser. Where cells are nearly empty, one may do.
REACHES = np.reshape([[1.5, 1.5], [2, 0], [0, 2]], (-1, 2, 1))
TRUE_SHARE, LEAST_SHARE = 0.1, 1e-4
LOG_COMMON = 1.0  # with e^this many rivals at the true mean table, errors need no tilt
# Deep searches are slow, so errors are looked for down to e^−depth for each of these in turn.
DEPTHS, MARGIN = (80, 300, 1000), 30
FLATTENING = 0.7  # a mean table tells only roughly what its law is worth


class Tilts(NamedTuple):
    """Components of a mixture. The first is the true law."""

    laws: np.ndarray  # [component, class, cell]
    log_worth: np.ndarray  # about ln of the error that each accounts for

    def log_ratios(self, counts: np.ndarray) -> np.ndarray:
        """ln of each component's chance of these tables over their true chance, as [trial, component]."""
        logs = np.log(np.maximum(self.laws, 1e-300)).reshape(len(self.laws), -1)
        return counts.reshape(len(counts), -1) @ (logs - logs[0]).T


def tilts_of(model: Model, contest: Contest, log_counts: dict[tuple[int, ...], float]) -> Tilts:
    """For rivals that keep these salient columns, of which there are e^`log_counts`."""
    truth = as_laws(rounded(model.salient).reshape(2, -1))
    paths = [
        (_path(truth, target, contest.rows, reach), kept, log_count)
        for kept, log_count in log_counts.items()
        for target in _targets(model, contest, kept)
        for reach in REACHES
    ]
    laws = np.concatenate([[truth], *(path for path, _, _ in paths)])
    for depth in DEPTHS:
        worths = (_log_worth(path, truth, contest, kept, log_count, depth) for path, kept, log_count in paths)
        log_worth = np.concatenate([[-np.inf], *worths])
        if log_worth.max() > MARGIN - depth:
            keep = log_worth >= log_worth.max() + math.log(LEAST_SHARE) / FLATTENING
            keep[0] = True
            return Tilts(laws=laws[keep], log_worth=log_worth[keep])
    return Tilts(laws=laws[:1], log_worth=np.full(1, -np.inf))


def log_floor_of(log_worth: np.ndarray) -> float:
    """ln of a number of rivals too small to add to the error, which is about the largest worth."""
    return float(log_worth.max()) - MARGIN if log_worth.max() > -np.inf else -MARGIN


def shares_of(log_worth: np.ndarray) -> np.ndarray:
    """The components' shares of the trials. The first, the true law, keeps every weight bounded."""
    if log_worth.max() > LOG_COMMON - 0.01:
        return np.eye(1, len(log_worth))[0]
    shares = np.exp(FLATTENING * (np.maximum(log_worth, -1e9) - max(log_worth.max(), -1e9)))
    shares *= (1 - TRUE_SHARE) / shares.sum()
    shares[0] += TRUE_SHARE
    return as_laws(on_grid(shares))


def log_weights_under(log_ratios: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """ln of each trial's true chance over its chance under the whole mixture."""
    return -np.logaddexp.reduce(log_ratios[:, shares > 0] + np.log(shares[shares > 0]), axis=1)


def _targets(model: Model, contest: Contest, kept: tuple[int, ...]) -> list[np.ndarray]:
    """The salient laws ``[class, cell]`` at which such a rival ties most cheaply, far enough apart."""
    split = split_table(model, kept)
    if model.alphabet**model.k <= MAX_MINIMISER_CELLS:
        found = [minimiser.laws.sum(axis=3) for minimiser in minimisers(model, contest.decoder, kept)]
    else:
        # Half of the way to laws that agree given the kept columns.
        found = [(split + split.sum(axis=2, keepdims=True) * as_laws(split.sum(axis=0) + 1e-300)) / 2]
    order = np.argsort([*kept, *(column for column in range(model.k) if column not in kept)])
    targets: list[np.ndarray] = []
    for laws in found:
        target = laws.reshape(model.salient.shape).transpose(0, *order + 1).reshape(2, -1)
        if all(_deviations(target, other, contest.rows) > 1.5 for other in targets):
            targets.append(target)
    return targets


def _deviations(first: np.ndarray, second: np.ndarray, rows: np.ndarray) -> float:
    """How many standard deviations apart the tables of two laws are."""
    return 2 * math.sqrt(rows @ ((np.sqrt(first) - np.sqrt(second)) ** 2).sum(axis=1))


def _path(truth: np.ndarray, target: np.ndarray, rows: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The laws at each step towards one target."""
    length = _deviations(truth, target, rows * reach.ravel() ** 2)
    steps = np.linspace(0, 1, min(math.ceil(length / STEP), MOST_STEPS) + 1).reshape(-1, 1, 1)
    return for_rows(towards(truth, target, steps * reach), rows)


def _log_worth(
    path: np.ndarray,
    truth: np.ndarray,
    contest: Contest,
    kept: tuple[int, ...],
    log_count: float,
    depth: float,
) -> np.ndarray:
    """For each law, ln of the chance of its mean table times that of an error there; −∞ below −`depth`."""
    costs, log_worth = kl(path, truth) @ contest.rows, np.full(len(path), -np.inf)
    near = costs < depth
    means = (path[near] * contest.rows[:, None]).reshape(-1, 2, *[len(contest.noise)] * contest.size)
    shared = margin(means, kept)
    whole = np.diff(np.round(shared.reshape(len(means), 2, -1).cumsum(axis=2)), prepend=0).astype(np.int64)
    bar = Bar(scores=contest.scores(means), log_tie=np.zeros(len(means)))
    deals = contest.complete(whole.reshape(shared.shape), bar, costs[near] - depth - log_count - 10, draws=1)
    log_worth[near] = np.minimum(log_count + deals.log_guesses[:, 0], LOG_COMMON) - costs[near]
    # Where the error sets in abruptly, the best law lies just before the first step that errs.
    log_worth[:-1] = np.maximum(log_worth[:-1], log_worth[1:] - 0.5)
    return log_worth
