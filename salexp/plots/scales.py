"""Axes. A logarithmic one is a linear axis of exponents, so it reaches past the range of a float."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, MaxNLocator

from salexp.plots.frames import is_numeric, numbers
from salexp.plots.labels import label_text
from salexp.plots.style import LARGE, fit_text, spread
from salexp.storage.columns import values_in

_TITLES = {
    "n": "n (rows per class)",
    "d": "d (columns)",
    "k": "k (salient columns)",
    "theta": "θ = n / (k·ln((d−k)/k))",
    "regime.theta": "θ = n / (k·ln((d−k)/k))",
    "regime.rate": "R = ln(d)/n  (nats per row)",
    "regime.gamma": "γ = ln(d)/ln(n)",
    "ratio": "rows from Q per row from P",
}
_FEW_DECADES = 2.2
_ROUND_STEPS = (1, 2, 5, 10)


class _DecadeLocator(Locator):
    """Ticks at powers of ten; at 1, 2 and 5 times them over few decades; and evenly within one."""

    def __call__(self) -> list[float]:
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        if high - low > _FEW_DECADES:
            return list(MaxNLocator(6, integer=True, steps=_ROUND_STEPS).tick_values(low, high))
        power = math.floor(low)
        multiples = np.outer([1, 10, 100, 1000], [1, 2, 5]).ravel().tolist()
        if high - low < 1:
            first, last = 10 ** (low - power), 10 ** (high - power)
            multiples = MaxNLocator(5, steps=_ROUND_STEPS).tick_values(first, last)
        return [power + math.log10(multiple) for multiple in multiples if multiple > 0]


class _DecadeFormatter(Formatter):
    def __call__(self, exponent: float, pos: int | None = None) -> str:
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        if exponent == 0 or (high - low <= _FEW_DECADES and abs(exponent) < 4):
            return f"{10**exponent:.6g}"
        power = math.floor(exponent + 1e-9)
        digits = f"{10 ** (exponent - power):.3g}"
        return f"$10^{{{power}}}$" if digits == "1" else rf"${digits}{{\cdot}}10^{{{power}}}$"


def show_decades(axis: Axis) -> None:
    """Label an axis whose coordinates are base-10 logarithms."""
    axis.set_major_locator(_DecadeLocator())
    axis.set_major_formatter(_DecadeFormatter())


@dataclass(frozen=True, kw_only=True)
class AxisScale:
    """Where the values of a parameter lie along an axis."""

    column: str
    logarithmic: bool = False
    whole: bool = False  # ticks belong at whole numbers only
    unequal_classes: bool = False
    categories: tuple[object, ...] = ()  # values that are no quantities, which lie at 0, 1, 2, …

    @classmethod
    def of(cls, rows: pd.DataFrame, column: str) -> "AxisScale":
        """Logarithmic if the values span a wide range and most would crowd at its low end."""
        if not is_numeric(rows[column]) or column.endswith("seed"):
            return cls(column=column, categories=tuple(dict.fromkeys(values_in(rows[column]))))
        values = np.unique(numbers(rows, column))
        wide = 0 < values[0] <= values[-1] / 20
        crowded = len(values) == 2 or np.median(values) < values[-1] / 4
        logarithmic = (wide and crowded) or values[0] > 1e9
        unequal = "ratio" in rows and bool((numbers(rows, "ratio") != 1).any())
        return cls(
            column=column, logarithmic=logarithmic, whole=all(values % 1 == 0), unequal_classes=unequal
        )

    def coordinates(self, rows: pd.DataFrame) -> np.ndarray:
        if self.categories:
            places = {category: place for place, category in enumerate(self.categories)}
            return np.array([places[value] for value in values_in(rows[self.column])], float)
        values = numbers(rows, self.column)
        return np.log10(values) if self.logarithmic else values

    def label_axis(self, axis: Axis) -> None:
        """Give `axis` its title and its ticks."""
        titles = _TITLES | {"n": "n (rows from P)"} if self.unequal_classes else _TITLES
        axis.set_label_text(titles.get(self.column) or fit_text(self.column, 1.8, LARGE, lines=1))
        if self.categories:
            places = spread(range(len(self.categories)), 7)
            room = 2.4 / len(places)
            axis.set_ticks(places, [fit_text(label_text(self.categories[i]), room, lines=2) for i in places])
        elif self.logarithmic:
            show_decades(axis)
        else:
            axis.set_major_locator(MaxNLocator(6, integer=self.whole, steps=_ROUND_STEPS, min_n_ticks=1))
