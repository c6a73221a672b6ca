"""The axis of a parameter: linear, logarithmic, or a row of categories."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from salexp.plots.decades import ROUND_STEPS, powers, show_decades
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


@dataclass(frozen=True, kw_only=True)
class AxisScale:
    """Where the values of a parameter lie along an axis."""

    column: str
    logarithmic: bool = False
    whole: bool = False  # ticks belong at whole numbers only
    unequal_classes: bool = False
    categories: tuple[object, ...] = ()  # values that are no quantities, which lie at 0, 1, 2, …

    @classmethod
    def of(cls, rows: pd.DataFrame, column: str) -> AxisScale:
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
        """Even along the axis, and so exponents if it is logarithmic. `places` makes them matplotlib's."""
        if self.categories:
            places = {category: place for place, category in enumerate(self.categories)}
            return np.array([places[value] for value in values_in(rows[self.column])], float)
        values = numbers(rows, self.column)
        return np.log10(values) if self.logarithmic else values

    def places(self, coordinates: ArrayLike) -> np.ndarray:
        """The data coordinates at which to draw."""
        return powers(coordinates) if self.logarithmic else np.asarray(coordinates)

    def label_axis(self, axis: Axis) -> None:
        """Give `axis` its scale, its title and its ticks."""
        titles = _TITLES | {"n": "n (rows from P)"} if self.unequal_classes else _TITLES
        axis.set_label_text(titles.get(self.column) or fit_text(self.column, 1.8, LARGE, lines=1))
        if self.categories:
            places = spread(range(len(self.categories)), 7)
            room = 2.4 / len(places)
            axis.set_ticks(places, [fit_text(label_text(self.categories[i]), room, lines=2) for i in places])
        elif self.logarithmic:
            show_decades(axis)
        elif axis.get_scale() == "linear":  # the user's own axes may have another
            axis.set_major_locator(MaxNLocator(6, integer=self.whole, steps=ROUND_STEPS, min_n_ticks=1))
