"""The sample sizes that a plot can mark, and where they lie along an axis."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from salexp.plots.bound_lines import NONE_KNOWN, is_true, size_text
from salexp.plots.frames import numbers
lazy from salexp.plots.scales import AxisScale

SAMPLE_SIZES = ("n", "theta", "regime.theta")  # one axis under three names
# An axis of sample sizes stretches by up to this factor to show a threshold.
MAX_STRETCH = 3


class ThresholdLine(NamedTuple):
    """A choice of `view.bounds` whose column holds an n."""

    column: str
    label: str
    dashes: tuple[float, ...]


THRESHOLD_LINES = {
    "transition": ThresholdLine(column="transition_n", label="the transition", dashes=()),
    "g2": ThresholdLine(column="g2", label="Theorem 3's threshold g2", dashes=(3, 1.5)),
}


def threshold_place(rows: pd.DataFrame, name: str, scale: AxisScale) -> float:
    """Where the n of one curve's rows first meets a threshold, in data coordinates; NaN if nowhere."""
    x, n = scale.coordinates(rows), numbers(rows, "n")
    needed = numbers(rows, THRESHOLD_LINES[name].column)
    if scale.categories or not np.isfinite(needed).all():
        return np.nan
    if scale.column in SAMPLE_SIZES and (needed == needed[0]).all():
        if not n.min() / MAX_STRETCH <= needed[0] <= n.max() * MAX_STRETCH:
            return np.nan
        place = needed[0] * (1 if scale.column == "n" else numbers(rows, "theta")[0] / n[0])
        return float(place)
    x, lead = np.sort(x), (n - needed)[x.argsort()]
    for i in np.flatnonzero((lead[:-1] > 0) != (lead[1:] > 0)):
        return float(scale.places(x[i] + (x[i + 1] - x[i]) * lead[i] / (lead[i] - lead[i + 1])))
    return np.nan


def threshold_label(name: str, rows: pd.DataFrame, places: Collection[float]) -> str:
    """A threshold's label, with its n if the rows share one, and whether any of its `places` is drawn."""
    line = THRESHOLD_LINES[name]
    known = rows[rows[line.column].notna()]
    if known.empty:
        return f"{line.label}: {NONE_KNOWN}"
    sizes = set(map(size_text, numbers(known, line.column)))
    notes = [f"n = {min(sizes)}"] if len(sizes) == 1 else []
    if name == "transition" and not (sharp := is_true(known, "transition_sharp")).all():
        notes.append("for some curves only sufficient" if sharp.any() else "only sufficient")
    if np.isnan(list(places)).all():
        notes.append("off the axis")
    return f"{line.label}: {'; '.join(notes)}" if notes else line.label
