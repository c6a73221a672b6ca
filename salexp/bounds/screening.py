"""Rough local minima of one rival's problem, from many starts at once and alike on every processor.

Tables are ``[class, c, a, b]``: c is the cell of the shared columns, a of the rest of S, and b of the rest of
the rival. A minimiser is the truth tilted by exp(λ·(the slopes of the rival's score − those of S's)), and
slopes depend only on a set's log-ratios ln P′/Q′. So a *point* is log-ratios as ``[side, c, a or b]``, side 0
being S and side 1 the rival, and a minimiser is a fixed point: its tilted laws give it back.

Every step is rounded to a grid, so that last digits neither add up nor choose between mirror images.
"""

import math
from dataclasses import dataclass

import numpy as np

from salexp._util.numerics import log, on_grid
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.divergences import kl

STEPS = 40
MAX_ROUNDS = 6
RANDOM_STARTS = 24
# What a start adds to the log-ratio of one cell of the rival: it favours the cell, or nearly empties it.
NUDGES = np.array([1, -1, 6, -6])
MAX_LOG_RATIO = 30
# The iteration cannot feel a cell of mass 1e-100, though filling it a little can pay.
LEAST_MASS = 1e-12
TINY = 1e-300
CELL_AXES = (-3, -2, -1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    """Laws at which the rival wins or ties, and their divergence from the truth."""

    cost: float
    laws: np.ndarray


def rank(candidate: Candidate) -> float:
    """A sort key that is equal for mirror images, which then stay in the order of their starts."""
    return float(on_grid(np.log(candidate.cost + TINY)))


def rough_minima(
    table: np.ndarray, decoder: DivergenceDecoder, cells: list[tuple[int, int]]
) -> list[Candidate]:
    """Where each start ends, cheapest first. Some have not settled, and their cost includes a penalty.

    Rare noise symbols give a local minimum for each choice of the class that gets each rare cell. So, for as
    long as it pays, further rounds change the best end in one of the rival's `cells`, or in a few at random.
    """
    masses = table.sum(axis=2, keepdims=True) + TINY
    table = table * np.maximum(LEAST_MASS / masses, 1)
    own, rival = _log_ratios(table)
    masses = masses.sum(axis=(0, 2))
    scatter = np.minimum(0.3 * masses.sum(axis=1, keepdims=True) / masses, 6)
    # S starts halfway to a tie.
    centre = np.stack([(own + rival.mean(axis=1, keepdims=True)) / 2, rival])
    rng, found, least = np.random.default_rng(0), [], math.inf
    for attempt in range(MAX_ROUNDS):
        nudged = np.tile(centre, (len(cells), len(NUDGES), 1, 1, 1))
        for starts, (c, b) in zip(nudged, cells, strict=True):
            starts[:, 1, c, b] = rival[c, b] + NUDGES
        scattered = np.tile(centre, (RANDOM_STARTS, 1, 1, 1))
        redrawn = rng.random((RANDOM_STARTS, len(rival), 1)) < (1 / len(rival) if attempt else 1)
        drawn = rival + scatter * rng.normal(size=scattered[:, 1].shape)
        scattered[:, 1] = np.where(redrawn, drawn, centre[1])
        ends = _iterate(table, decoder, np.concatenate([*nudged, scattered]))
        found += ends
        best = min(ends, key=rank)
        if rank(best) > least - 1e-5:
            break
        least, centre = rank(best), _log_ratios(best.laws)
    return sorted(found, key=rank)


def _iterate(table: np.ndarray, decoder: DivergenceDecoder, points: np.ndarray) -> list[Candidate]:
    """Fixed-point iteration from each of `points`, with steps damped by the scores' curvature."""
    log_truth, reached = log(table)[:, None], table[:, None] > 0
    log_strength = np.zeros((len(points), 1, 1, 1))
    for _ in range(STEPS):
        points = on_grid(points)
        slopes = _slopes(decoder, points)
        gains = np.where(reached, slopes[:, :, 1, :, None, :] - slopes[:, :, 0, :, :, None], 0)
        # λ moves by orders of magnitude as a cell empties; its product with the largest gain does not.
        scale = np.abs(gains).max(axis=(0, *CELL_AXES)).reshape(log_strength.shape) + TINY
        for _ in range(2):
            tilts = np.exp(log_strength) / scale * gains
            log_strength = on_grid(log_strength + _step_to_tie(log_truth, tilts))
        multiplier = np.exp(log_strength) / scale
        laws = _tilted(log_truth, multiplier * gains)
        steps = _log_ratios(laws) - points
        curvature = (1 + np.exp(points)) * (_slopes(decoder, points + 0.01)[0] - slopes[0]) / 0.01
        # The rival needs only enough damping not to swing, and must be free to empty a cell.
        curvature[:, 1] = 0.5
        steps /= 1 + multiplier * curvature
        points = points + np.clip(steps, -1, 1)
    own, rival = (decoder.score(*laws.sum(axis=axis).reshape(2, len(points), -1) + TINY) for axis in (-1, -2))
    costs = kl(laws.reshape(2, len(points), -1), table.reshape(2, 1, -1)).sum(axis=0)
    costs += 2 * multiplier.ravel() * np.maximum(own - rival, 0)
    return [Candidate(cost=cost, laws=laws[:, start]) for start, cost in enumerate(costs.tolist())]


def _step_to_tie(log_truth: np.ndarray, tilts: np.ndarray) -> np.ndarray:
    """Newton's step in ln λ towards a mean tilt of 0, at which the two linearised scores are equal."""
    laws = _tilted(log_truth, tilts)
    means = (laws * tilts).sum(axis=CELL_AXES, keepdims=True)
    variances = (laws * (tilts - means) ** 2).sum(axis=CELL_AXES, keepdims=True)
    return np.clip(-means.sum(axis=0) / (variances.sum(axis=0) + 1e-30), -1, 1)


def _tilted(log_truth: np.ndarray, tilts: np.ndarray) -> np.ndarray:
    logs = log_truth + tilts
    laws = np.exp(logs - logs.max(axis=CELL_AXES, keepdims=True))
    return laws / laws.sum(axis=CELL_AXES, keepdims=True)


def _log_ratios(laws: np.ndarray) -> np.ndarray:
    log_p, log_q = np.log(np.stack([laws.sum(axis=-1), laws.sum(axis=-2)], axis=-3) + TINY)
    return np.clip(log_p - log_q, -MAX_LOG_RATIO, MAX_LOG_RATIO)


def _slopes(decoder: DivergenceDecoder, points: np.ndarray) -> np.ndarray:
    return decoder.slopes(np.stack([np.exp(points), np.ones_like(points)]))
