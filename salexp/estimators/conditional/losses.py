"""What a batch of trials gives, and the chance of an error when it follows from a number of clumps."""

import math
from typing import NamedTuple

import numpy as np


class Losses(NamedTuple):
    """In each trial, an estimate of the error, and unbiased estimates of a lower and an upper bound.

    Each is ``exp(log_scale)`` times its factor, which can be negative.
    """

    log_scale: np.ndarray
    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def log_mean(logs: np.ndarray) -> np.ndarray:
    """ln of the mean of e^`logs` over the last axis."""
    return np.logaddexp.reduce(logs, axis=-1) - np.log(logs.shape[-1])


def _log_hazard(log_chance: np.ndarray) -> np.ndarray:
    """ln(−ln(1 − q)): the Poisson mean that gives an event the chance q."""
    chance = np.exp(np.clip(log_chance, -40, -1e-15))
    return np.where(log_chance < -40, log_chance, np.log(-np.log1p(-chance)))


def log_any_of(tries: int, log_chance: np.ndarray) -> np.ndarray:
    """ln(1 − (1 − q)^tries)."""
    return log_any(math.log(tries) + _log_hazard(log_chance))


def log_none_of(tries: int, log_chance: np.ndarray) -> np.ndarray:
    """ln (1 − q)^tries."""
    return -np.exp(np.minimum(math.log(max(tries, 1e-300)) + _log_hazard(log_chance), 600))


def log_any(log_mean_count: np.ndarray) -> np.ndarray:
    """ln(1 − e^−μ): the chance that a Poisson count is not 0."""
    mean = np.exp(np.clip(log_mean_count, -40, 10))
    return np.where(log_mean_count < -40, log_mean_count, np.log(-np.expm1(-mean)))


def ratio(log_value: np.ndarray, log_scale: np.ndarray) -> np.ndarray:
    """e^`log_value` in units of e^`log_scale`, which is 0 wherever the value is."""
    with np.errstate(invalid="ignore"):
        return np.where(log_value > -np.inf, np.exp(np.minimum(log_value - log_scale, 300)), 0)
