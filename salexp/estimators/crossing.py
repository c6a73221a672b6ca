"""The search for the n from which an error rate stays under a target.

The error need not fall steadily: with a rare noise symbol, `esd` is good at a small n and poor at a larger
one. So the search first walks a geometric ladder of n, well past the first rate under the target, and then
closes in on the last crossing that it saw.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from salexp.estimators.base import Columns, rate_columns
from salexp.estimators.intervals import log_normal

# Between two rungs this far apart, a hump such as n·e^(−n) can rise only 1.5% above both.
RUNG = 1.4
# Exact errors zigzag. A scan ends after this many n on one side, or two that are off by this factor.
SAWTOOTH_PATIENCE, SAWTOOTH_FACTOR = 6, 1.3
SMOOTH_FROM_N = 1000
MOST_UNRESOLVED = 2  # sizes, before a search stops trying more near them


class Side(Enum):
    ABOVE, UNSURE, BELOW = range(3)


def side_of(rate: Columns, target: float) -> Side:
    """Where the interval of a rate lies."""
    if rate.get("ci_low", 0) > target:
        return Side.ABOVE
    return Side.BELOW if rate.get("ci_high", 1) <= target else Side.UNSURE


def by_sampling_error(rate: Columns, tail: float) -> Columns:
    """An approximate rate with the interval that it would have if it were unbiased; any other as it is."""
    if rate.get("status") != "approximate":
        return rate
    log_rate = rate["log10_p_error"] * math.log(10)
    return rate | rate_columns(log_rate, *log_normal(log_rate, rate["relative_error"], tail))


class Crossing(NamedTuple):
    n: int
    n_low: int  # just past the last n clearly above the target
    n_high: int | None  # from which every n tried was clearly below it, if there is one


@dataclass(kw_only=True)
class CrossingSearch:
    target: float
    errors: Callable[[int], int]  # that `measure` waits for at an n too close to call
    measure: Callable[[int], Columns]  # the rate at n, with trials until it is clearly on one side
    is_exact: Callable[[int], bool]  # whether the rate at n has no sampling error
    can_check: Callable[[int], bool]  # whether a mere check at n is affordable
    rates: dict[int, Columns] = field(default_factory=dict)

    def find(self, *, least: int, guess: int, most: int, horizon: float) -> Crossing | None:
        """The crossing from `least` to `most`, if any, after checking the rates up to `horizon`."""
        ends_below = self._climb(min(guess, most), most, horizon)
        n = min(self.rates)
        while n > least:
            n = max(math.floor(n / RUNG), least)
            self._side(n)
        if not ends_below and not self._drop_unresolved_top():
            return None
        self._narrow()
        if self.is_exact(self._high):
            self._scan_sawtooth()
        low, high = self._low, self._high
        n_low = min(max(low + 1, least), high)
        is_blind = any(low < n < high for n in self.unresolved)
        n = high if is_blind else max(self._estimate(low, high), n_low)
        return Crossing(n=n, n_low=n_low, n_high=high)

    @property
    def dip(self) -> int | None:
        """The least n seen below the target before the error climbed again."""
        return min(
            (n for n in self._on(Side.BELOW) if n < max(self._on(Side.ABOVE), default=0)), default=None
        )

    @property
    def unresolved(self) -> list[int]:
        """The n that were tried and gave no estimate."""
        return sorted(n for n, rate in self.rates.items() if "p_error" not in rate)

    def _drop_unresolved_top(self) -> bool:
        """Forget the largest n if they are unresolved, provided that the rate just below them is low."""
        last = max(self.rates.keys() - self.unresolved, default=None)
        if last is None or self._side(last) is not Side.BELOW:
            return False
        self.rates = {n: rate for n, rate in self.rates.items() if n <= last}
        return True

    def _side(self, n: int) -> Side:
        if n not in self.rates:
            self.rates[n] = self.measure(n)
        return side_of(self.rates[n], self.target)

    def _on(self, *sides: Side) -> list[int]:
        return [n for n in self.rates if self._side(n) in sides]

    @property
    def _low(self) -> int:
        return max(self._on(Side.ABOVE), default=0)

    @property
    def _high(self) -> int:
        last_doubt = max(self._on(Side.ABOVE, Side.UNSURE), default=0)
        return min(n for n in self.rates if n > last_doubt)

    def _climb(self, n: int, most: int, horizon: float) -> bool:
        """Walk up the ladder, and say whether it ends below the target."""
        while True:
            if self._side(n) is not Side.BELOW:
                if n >= most or len(self.unresolved) > MOST_UNRESOLVED:
                    return False
                n = min(math.ceil(n * (RUNG if len(self.rates) < 3 else 2)), most)
                continue
            n = math.ceil(n * RUNG)
            if n >= horizon or not self.can_check(n):
                return True
            if self._side(n) is Side.UNSURE and "p_error" not in self.rates[n]:
                del self.rates[n]  # an unresolved rate says nothing either way
                return True

    def _narrow(self) -> None:
        """Bisect, and once some n is too close to call, close in on it from both sides."""
        while (n := self._next_n(self._low, self._high)) is not None:
            self._side(n)

    def _next_n(self, low: int, high: int) -> int | None:
        unsure = [n for n in self.rates if low < n < high]
        if not unsure:
            if high - low == 1:
                return None
            if not self.is_exact(high):
                return (low + high) // 2
            # Exact rates are costly at a large n, and nearly log-linear in it.
            margin = max(1, (high - low) // 16)
            return min(max(self._estimate(low, high), low + margin), high - margin)
        if len(set(unsure) & set(self.unresolved)) > MOST_UNRESOLVED:
            return None
        # Less than this step in n moves the error by less than the trials can see.
        step = max(1, round(min(4 * self._resolution(low, high), min(unsure) / 8)))
        if min(unsure) - low > 1.5 * step:
            return min(unsure) - step
        return max(unsure) + step if high - max(unsure) > 1.5 * step else None

    def _line(self, low: int, high: int) -> tuple[float, float]:
        """The slope and intercept of ln(error/target) in n, from the rates between `low` and `high`."""
        points = {n: rate for n, rate in self.rates.items() if low <= n <= high and "log10_ci_low" in rate}
        if len(points) < 2:
            return 0.0, 0.0
        logs = [rate["log10_p_error"] * math.log(10) - math.log(self.target) for rate in points.values()]
        widths = [rate["log10_ci_high"] - rate["log10_ci_low"] + 1e-6 for rate in points.values()]
        slope, intercept = np.polyfit(list(points), logs, 1, w=np.reciprocal(widths))
        return float(slope), float(intercept)

    def _resolution(self, low: int, high: int) -> float:
        """The change in n that moves the error by one standard error."""
        slope = max(-self._line(low, high)[0], 1 / high)
        return math.sqrt((1 - self.target) / self.errors(high)) / slope

    def _estimate(self, low: int, high: int) -> int:
        """Where the line meets the target; `high` if the rates between do not simply fall."""
        slope, intercept = self._line(low, high)
        if slope >= 0 or any(low < n < high for n in self._on(Side.BELOW)):
            return high
        return min(max(math.ceil(-intercept / slope), low + 1), high)

    def _scan_sawtooth(self) -> None:
        """Exact errors can zigzag across the target, so look at each n on both sides of the crossing."""
        crossing = self._high
        for direction, usual in ((-1, Side.ABOVE), (1, Side.BELOW)):
            n, steady = crossing + direction, 0
            while n >= 1 and steady < SAWTOOTH_PATIENCE and self.is_exact(n):
                steady = steady + 1 if self._side(n) is usual else 0
                is_near = 1 / SAWTOOTH_FACTOR <= self.rates[n]["p_error"] / self.target <= SAWTOOTH_FACTOR
                if steady > 1 and (n > SMOOTH_FROM_N or not is_near):
                    break
                n += direction
