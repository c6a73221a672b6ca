"""Logarithmic axes, for values that are given as base-10 exponents.

Such an axis is matplotlib's own wherever the values fit in a float. Past that it is a linear axis of the
exponents, with the same ticks.
"""

import math
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

LEAST, MOST = -323, 308.25  # the exponents at which floats end
LEAST_PRECISE = -320  # below it a float has under three digits
ROUND_STEPS = (1, 2, 5, 10)
_FEW_DECADES = 2.2


def show_decades(axis: Axis, *, fits: bool = True) -> None:
    """Make `axis` logarithmic, for values that fit in a float or do not."""
    if (scale := "log" if fits else "linear") != axis.get_scale():
        axis.axes.set(**{f"{axis.axis_name}scale": scale})  # type: ignore[attr-defined]
    axis.set_major_locator(_DecadeLocator() if fits else _ExponentLocator())
    axis.set_major_formatter(_DecadeFormatter())
    axis.set_minor_locator(NullLocator())


def holds_exponents(axis: Axis) -> bool:
    """Whether it is logarithmic, but for values that do not fit in a float."""
    return isinstance(axis.get_major_locator(), _ExponentLocator)


def powers(exponents: ArrayLike) -> np.ndarray:
    """Ten to each, or the nearest float that is positive and finite."""
    return 10.0 ** np.clip(exponents, LEAST, MOST)


def on_decades(axis: Axis, exponents: ArrayLike) -> np.ndarray:
    """The data coordinates of those exponents, after `show_decades`."""
    return np.asarray(exponents) if holds_exponents(axis) else powers(exponents)


def exponents_in_view(axis: Any) -> list[float]:
    """At the two ends of a logarithmic axis, the lower first."""
    ends = axis.get_view_interval()
    return sorted(ends if holds_exponents(axis) else np.log10(ends).round(12))


def _tick_exponents(low: float, high: float) -> np.ndarray:
    """At powers of ten; at 1, 2 and 5 times them over few decades; and evenly within one."""
    if high - low > _FEW_DECADES:
        return np.asarray(MaxNLocator(6, integer=True, steps=ROUND_STEPS).tick_values(low, high))
    power = math.floor(low)
    multiples = np.outer([1, 10, 100, 1000], [1, 2, 5]).ravel().tolist()
    if high - low < 1:
        multiples = MaxNLocator(5, steps=ROUND_STEPS).tick_values(10 ** (low - power), 10 ** (high - power))
    return np.array([power + math.log10(multiple) for multiple in multiples if multiple > 0])


class _DecadeLocator(LogLocator):
    def __call__(self) -> list[float]:
        exponents = _tick_exponents(*exponents_in_view(self.axis))
        return powers(exponents[(exponents >= LEAST) & (exponents <= MOST)]).tolist()


class _ExponentLocator(MaxNLocator):
    def __call__(self) -> list[float]:
        return _tick_exponents(*exponents_in_view(self.axis)).tolist()


class _DecadeFormatter(Formatter):
    def __call__(self, place: float, pos: int | None = None) -> str:
        axis: Any = self.axis
        low, high = exponents_in_view(axis)
        exponent = place if holds_exponents(axis) else math.log10(place)
        if exponent == 0 or (high - low <= _FEW_DECADES and abs(exponent) < 4):
            return f"{10**exponent:.6g}"
        power = math.floor(round(exponent, 4))
        digits = f"{10 ** (exponent - power):.3g}"
        return f"$10^{{{power}}}$" if digits == "1" else rf"${digits}{{\cdot}}10^{{{power}}}$"
