"""The thresholds that the claims speak of, as columns of a part's table and as lines on its plot."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from salexp.bounds.report import report
from salexp.errors import unknown
from salexp.estimators.cell import Cell
from salexp.plots.marks import numbers

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from salexp.plots.layout import Layout
    from salexp.plots.sheet import Entry


class Threshold(NamedTuple):
    """`value` takes the theory's report. It lies on the axis of `key`, or else is a probability."""

    label: str
    key: str | None
    value: Callable[[dict[str, Any]], float]


THRESHOLDS = {
    "theorem3_theta": Threshold("Theorem 3 suffices above θ = 1/B", "theta", lambda r: 1 / r["B"]),
    "transition_theta": Threshold("the transition, θ = 1/(2·JS)", "theta", lambda r: 1 / (2 * r["js"])),
    "corollary4_rate": Threshold(
        "Corollary 4 suffices below R = B/k", "regime.rate", lambda r: r["corollary4_rate"]
    ),
    "transition_rate": Threshold("the transition, R = 2·JS", "regime.rate", lambda r: 2 * r["js"]),
    "corollary6_n": Threshold("Corollary 6 claims failure below n", "n", lambda r: r["corollary6_n"]),
    "corollary7_rate": Threshold(
        "Corollary 7 claims failure above R", "regime.rate", lambda r: r["corollary7_rate"]
    ),
    "claimed_floor": Threshold(
        "the least error that the corollary claims", None, lambda r: max(0.0, 1 - r["n"] / r["corollary6_n"])
    ),
}
_DASHES = ((), (3, 1.5))
_GREY = "#808080"


def check_thresholds(names: tuple[str, ...]) -> None:
    for name in set(names) - THRESHOLDS.keys():
        raise unknown("threshold", name, THRESHOLDS)


def with_thresholds(rows: "pd.DataFrame", cells: list[Cell], names: tuple[str, ...]) -> "pd.DataFrame":
    reports = {c.key: report(c.model, c.n, c.decoder.kind, c.decoder.smoothing) for c in cells if names}
    return rows.assign(**{name: [_value(name, reports[key]) for key in rows["cell"]] for name in names})


def _value(name: str, content: dict[str, Any]) -> float:
    try:
        return float(THRESHOLDS[name].value(content))
    except (TypeError, ZeroDivisionError):
        return np.nan  # the theory lacks a constant for this model or decoder


def draw_thresholds(grid: list["Axes"], layout: "Layout", names: tuple[str, ...]) -> list["Entry"]:
    """Draw those that the axes can show, and return their legend."""
    from salexp.plots.scales import Scale

    entries: dict[str, Entry] = {}
    upright = [name for name in names if THRESHOLDS[name].key == layout.x]
    for axes, rows in zip(grid, layout.groups(layout.panel, layout.frame).values(), strict=False):
        scale = Scale.of(rows, layout.x)
        for name in names:
            text, values = THRESHOLDS[name].label, numbers(rows, name)
            if name in upright and np.isfinite(least := values.min()):
                place, dashes = (
                    np.log10(least) if scale.logarithmic else least,
                    _DASHES[upright.index(name) % 2],
                )
                line = axes.axvline(place, color=_GREY, lw=0.8, dashes=dashes)
                entries[name] = line, text + f" = {least:.3g}" * (len(grid) == 1)
            elif THRESHOLDS[name].key is None and layout.y in ("error", "linear"):
                x, first = np.unique(scale.places(rows), return_index=True)
                y = np.where(values > 0, values, np.nan)[first]
                y = np.log10(y) if layout.y == "error" else values[first]
                entries[name] = axes.plot(x, y, color="#b5b5b5", lw=3, zorder=1)[0], text
    return list(entries.values())
