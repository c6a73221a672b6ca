"""What each method has found after a cell's first so many trials.

A tally grows only by the next unbroken run of trials, and stops at a place fixed by the trials themselves,
so batches and workers cannot change it.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np

from salexp.estimators.cell import Stop

TAIL = 0.025
# Importance sampling draws, and decides whether to stop, this many trials at a time.
BATCH = 2048
MIN_WEIGHTED_ERRORS = 200
MAX_WEIGHT_SHARE = 0.05
MAX_RELATIVE_ERROR = 0.3


class Errors(NamedTuple):
    """The errors in a run of plain trials: where they fell, and how many salient columns each missed."""

    trials: int
    positions: np.ndarray
    missed: np.ndarray


@dataclass(frozen=True)
class Counts:
    """Plain simulation."""

    trials: int = 0
    errors: int = 0
    missed: int = 0
    trials_to_last_error: int = 0

    def done(self, stop: Stop) -> bool:
        return self.trials >= stop.max_trials or self.errors >= (stop.max_errors or math.inf)

    def within(self, stop: Stop) -> bool:
        """Whether a run under `stop` would have come this far."""
        errors_before_last_trial = self.errors - (self.trials == self.trials_to_last_error)
        return self.trials <= stop.max_trials and errors_before_last_trial < (stop.max_errors or math.inf)

    def trials_left(self, stop: Stop) -> float:
        """A guess, for planning."""
        errors_left = (stop.max_errors or math.inf) - self.errors
        return min(stop.max_trials - self.trials, errors_left * (self.trials + 1) / (self.errors + 1))

    def extended(self, run: Errors, stop: Stop) -> Self:
        kept = len(run.positions) if stop.max_errors is None else stop.max_errors - self.errors
        positions = run.positions[:kept]
        last_error = self.trials + int(positions[-1]) + 1 if len(positions) else self.trials_to_last_error
        errors = self.errors + len(positions)
        trials = last_error if errors == stop.max_errors else self.trials + run.trials
        return type(self)(trials, errors, self.missed + int(run.missed[:kept].sum()), last_error)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.trials + other.trials, self.errors + other.errors, self.missed + other.missed)

    def columns(self, k: int, tail: float = TAIL) -> dict[str, Any]:
        if not self.trials:
            return {"trials": 0, "errors": 0}
        rate = self.errors / self.trials
        low, high = clopper_pearson(self.errors, self.trials, tail)
        values = {"p_error": rate, "ci_low": low, "ci_high": high}
        logs = {f"log10_{name}": math.log10(value) for name, value in values.items() if value}
        overlap = k - self.missed / self.trials
        return {"trials": self.trials, "errors": self.errors, **values, **logs, "mean_overlap": overlap}


def clopper_pearson(errors: int, trials: int, tail: float = TAIL) -> tuple[float, float]:
    """The exact binomial interval. It also covers when a run stops at its last allowed error."""
    from scipy.special import betaincinv

    low = betaincinv(errors, trials - errors + 1, tail) if errors else 0.0
    high = betaincinv(errors + 1, trials - errors, 1 - tail) if errors < trials else 1.0
    return float(low), float(high)


@dataclass(frozen=True)
class Weights:
    """Importance sampling: sums over trials, in units of the largest weight, e^log_largest."""

    trials: int = 0
    errors: int = 0  # trials with a positive weight
    log_largest: float = 0.0
    total: float = 0.0
    squares: float = 0.0
    missed: float = 0.0  # the weights, times the salient columns missed
    best_before: float = 1.0  # the least relative error at which an earlier batch could have stopped

    @property
    def relative_error(self) -> float:
        """The standard error over the estimate, or 1 while a few weights dominate."""
        if self.errors < MIN_WEIGHTED_ERRORS or self.total * MAX_WEIGHT_SHARE < 1:
            return 1.0
        return math.sqrt(max(0.0, self.squares / self.total**2 - 1 / self.trials))

    def done(self, stop: Stop) -> bool:
        return self.trials >= stop.max_trials or self.relative_error <= (stop.relative_error or -1)

    def within(self, stop: Stop) -> bool:
        whole = self.trials == stop.max_trials or (self.trials < stop.max_trials and self.trials % BATCH == 0)
        return whole and self.best_before > (stop.relative_error or -1)

    def trials_left(self, stop: Stop) -> float:
        growth = min((self.relative_error / (stop.relative_error or 1e-9)) ** 2 - 1, 3)
        return min(stop.max_trials - self.trials, max(self.trials * growth, BATCH))

    def extended(self, batches: list[Self], stop: Stop) -> Self:
        tally = self
        for batch in batches:
            if not tally.done(stop):
                tally = replace(tally + batch, best_before=min(tally.best_before, tally.relative_error))
        return tally

    def __add__(self, other: Self) -> Self:
        parts = [part for part in (self, other) if part.errors]
        log_largest = max((part.log_largest for part in parts), default=0.0)
        scaled = [(part, math.exp(part.log_largest - log_largest)) for part in parts]
        return type(self)(
            self.trials + other.trials,
            self.errors + other.errors,
            log_largest,
            sum(part.total * scale for part, scale in scaled),
            sum(part.squares * scale**2 for part, scale in scaled),
            sum(part.missed * scale for part, scale in scaled),
        )

    def columns(self, k: int, tail: float = TAIL) -> dict[str, Any]:
        counts = {"trials": self.trials, "errors": self.errors}
        if self.relative_error > MAX_RELATIVE_ERROR:
            return {**counts, "status": "unresolved"}
        log_rate = self.log_largest + math.log(self.total / self.trials)
        # Weights are skewed to the right, and so is an interval that is symmetric in the logarithm.
        width = -NormalDist().inv_cdf(tail) * self.relative_error
        overlap = k - math.exp(min(log_rate, 0)) * self.missed / self.total
        rates = _from_logs(p_error=log_rate, ci_low=log_rate - width, ci_high=log_rate + width)
        return {**counts, **rates, "relative_error": self.relative_error, "mean_overlap": overlap}


@dataclass(frozen=True)
class Exact:
    """The exact method, whose one "trial" is the computation. `log_error` is None if it never errs."""

    trials: int = 0
    log_error: float | None = None

    def done(self, stop: Stop) -> bool:
        return self.trials > 0

    def within(self, stop: Stop) -> bool:
        return True

    def trials_left(self, stop: Stop) -> float:
        return 1 - self.trials

    def extended(self, log_error: float, stop: Stop) -> Self:
        return type(self)(1, log_error if log_error > -math.inf else None)

    def __add__(self, other: Self) -> Self:
        return self if self.trials else other

    def columns(self, k: int, tail: float = TAIL) -> dict[str, Any]:
        if not self.trials:
            return {}
        log = -math.inf if self.log_error is None else self.log_error
        return {**_from_logs(p_error=log, ci_low=log, ci_high=log), "mean_overlap": k - math.exp(log)}


def _from_logs(**logs: float) -> dict[str, float]:
    rates = {name: math.exp(min(log, 0)) for name, log in logs.items()}
    return rates | {
        f"log10_{name}": min(log, 0) / math.log(10) for name, log in logs.items() if log > -math.inf
    }


Tally = Any  # one of the three
TALLIES: dict[str, Any] = {"plain": Counts, "importance": Weights, "exact": Exact}
