"""The sums that `method=conditional` keeps, and the rate and the bounds that they give."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from salexp._util.numerics import log, on_grid
from salexp.estimators.base import TAIL, Columns, rate_columns
from salexp.estimators.batches import AGREED_BITS, MAX_RELATIVE_ERROR, Batched
from salexp.estimators.conditional.losses import Losses, ratio
from salexp.models.model import rounded

MAX_TRIAL_SHARE = 0.12  # past this, a few trials carry the weight and their spread cannot be trusted
LOOSE = 0.1
_SUMS = ("estimate", "lower", "upper")


@dataclass(frozen=True, kw_only=True)
class Bracket(Batched):
    """Sums over trials of an estimate and of two bounds, and of their squares, in units of the largest."""

    batch = 128

    approximate: bool = False  # whether the estimate has a bias, and so only the bounds are sure
    log_largest: float = 0.0
    estimate: float = 0.0
    lower: float = 0.0
    upper: float = 0.0
    estimate_squares: float = 0.0
    lower_squares: float = 0.0
    upper_squares: float = 0.0

    @classmethod
    def of(cls, losses: Losses, approximate: bool) -> Self:
        log_sizes = losses.log_scale + log(np.abs(losses.estimate))
        log_largest = float(on_grid(log_sizes.max())) if log_sizes.max() > -np.inf else 0.0
        sums = {}
        for name in _SUMS:
            values = getattr(losses, name) * ratio(losses.log_scale, np.array(log_largest))
            pair = rounded(np.array([values.sum(), values @ values]), AGREED_BITS)
            sums[name], sums[f"{name}_squares"] = pair.tolist()
        return cls(trials=len(log_sizes), approximate=approximate, log_largest=log_largest, **sums)

    @property
    def relative_error(self) -> float:
        """That of the estimate; or 1 while a few trials carry it, or the upper bound is still unsure."""
        if self.estimate * MAX_TRIAL_SHARE < 1 or self._error("upper") > MAX_RELATIVE_ERROR * self.upper:
            return 1.0
        # A lower bound from few trials is erratic, even where the estimate is not.
        unsteady = min(self._error("lower") / (4 * self.estimate), 0.45 / math.sqrt(self.trials))
        return max(self._error("estimate") / self.estimate, unsteady)

    @property
    def is_loose(self) -> bool:
        """Whether the estimate is only an approximation: by its nature, or as its bounds are surely apart."""
        return self.approximate or self.upper - 2 * self._error("upper") > (1 + LOOSE) * self.lower

    def __add__(self, other: Self) -> Self:
        parts = [part for part in (self, other) if part.estimate_squares]
        log_largest = max((part.log_largest for part in parts), default=0.0)
        scaled = [(vars(part), math.exp(part.log_largest - log_largest)) for part in parts]
        sums = {
            field: sum(fields[field] * scale**power for fields, scale in scaled)
            for name in _SUMS
            for field, power in ((name, 1), (f"{name}_squares", 2))
        }
        trials, approximate = self.trials + other.trials, self.approximate or other.approximate
        return type(self)(trials=trials, approximate=approximate, log_largest=log_largest, **sums)

    def columns(self, k: int, tail: float = TAIL) -> Columns:
        if self.relative_error > MAX_RELATIVE_ERROR or self.upper <= 0:
            return {"trials": self.trials, "status": "unresolved"}
        z = -NormalDist().inv_cdf(tail)
        low = max(min(self.lower - z * self._error("lower"), self.estimate - z * self._error("estimate")), 0)
        high = self.upper * math.exp(z * self._error("upper") / self.upper)
        logs = (
            log(np.array([min(self.estimate, high), min(low, high), high]) / self.trials) + self.log_largest
        )
        status = {"status": "approximate"} if self.is_loose else {}
        return {"trials": self.trials, **rate_columns(*logs), "relative_error": self.relative_error, **status}

    def _error(self, name: str) -> float:
        """The standard error of a sum. Trials that all agree may still have missed a few that would not."""
        total, squares = getattr(self, name), getattr(self, f"{name}_squares")
        return math.sqrt(max(0.0, squares - total**2 / self.trials) + (2 * total / self.trials) ** 2)
