"""Axes. A logarithmic one is a linear axis of exponents, so it reaches past the range of a float."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, Formatter, Locator, MaxNLocator

from salexp.plots.layout import is_numeric, label
from salexp.plots.sheet import SMALL, literal, spread, wrapped
from salexp.plots.view import values_in

TITLES = {
    "n": "n (rows per class)",
    "d": "d (columns)",
    "k": "k (salient columns)",
    "theta": "θ = n / (k·ln((d−k)/k))",
    "regime.theta": "θ = n / (k·ln((d−k)/k))",
    "regime.rate": "R = ln(d)/n  (nats per row)",
    "regime.gamma": "γ = ln(d)/ln(n)",
    "ratio": "rows from Q for each row from P",
}
_FEW_DECADES = 2.2


class _Decades(Locator):
    def __call__(self) -> list[float]:
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        if high - low > _FEW_DECADES:
            return list(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]).tick_values(low, high))
        digits = (1, 2, 5) if high - low > 0.8 else (1, 1.5, 2, 3, 5, 7)
        return [
            power + math.log10(m) for power in range(math.floor(low), math.ceil(high) + 1) for m in digits
        ]


class _Powers(Formatter):
    def __call__(self, exponent: float, pos: int | None = None) -> str:
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        if exponent == 0 or (high - low <= _FEW_DECADES and abs(exponent) < 4):
            return f"{10**exponent:.6g}"
        power = math.floor(exponent + 1e-9)
        digit = f"{10 ** (exponent - power):.2g}"
        return f"$10^{{{power}}}$" if digit == "1" else rf"${digit}{{\cdot}}10^{{{power}}}$"


def show_decades(axis: Axis) -> None:
    """Label an axis whose coordinates are base-10 logarithms."""
    axis.set_major_locator(_Decades())
    axis.set_major_formatter(_Powers())


@dataclass(frozen=True)
class Scale:
    """Where the values of a swept key lie along an axis."""

    key: str
    logarithmic: bool = False
    whole: bool = False
    names: tuple[object, ...] = ()  # if the values are not numbers

    @classmethod
    def of(cls, rows: pd.DataFrame, key: str) -> "Scale":
        if not is_numeric(rows[key]) or key.endswith("seed"):
            return cls(key, names=tuple(dict.fromkeys(values_in(rows[key]))))
        values = np.unique(rows[key].to_numpy(float))
        wide = values[0] > 0 and values[-1] / 20 >= values[0]
        crowded = len(values) == 2 or np.median(values) < values[-1] / 4
        return cls(key, bool((wide and crowded) or values[0] > 1e9), bool((values % 1 == 0).all()))

    def places(self, rows: pd.DataFrame) -> np.ndarray:
        if self.names:
            place = {name: i for i, name in enumerate(self.names)}
            return np.array([place[value] for value in values_in(rows[self.key])], float)
        values = rows[self.key].to_numpy(float)
        return np.log10(values) if self.logarithmic else values

    def dress(self, axis: Axis) -> None:
        axis.set_label_text(TITLES.get(self.key) or literal(self.key))
        if self.names:
            shown = spread(range(len(self.names)), 7)
            texts = [wrapped(label(["part"], (self.names[i],)), 2.6 / len(shown), SMALL, 2) for i in shown]
            axis.set_major_locator(FixedLocator(shown))
            axis.set_ticklabels(texts)
        elif self.logarithmic:
            show_decades(axis)
        else:
            axis.set_major_locator(MaxNLocator(6, integer=self.whole, steps=[1, 2, 5, 10], min_n_ticks=1))
