"""The figure of a claim: a block for each part, with its thresholds. Importing this loads matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from salexp.claims.panels import ASPECT, PANELS
from salexp.claims.thresholds import THRESHOLDS
from salexp.plots.drawing import draw_layout, house_style
from salexp.plots.layout import Layout, arrange
from salexp.plots.marks import numbers
from salexp.plots.scales import Scale
from salexp.plots.sheet import Entry, Sheet
from salexp.plots.view import View

COLUMN = 3.4  # the width of a journal's column, in inches
_DASHES = ((), (3, 1.5))
_GREY = "#808080"


@dataclass(frozen=True, kw_only=True)
class ClaimPart:
    """One part of a claim's study, ready to draw."""

    heading: str  # in full, with its letter
    rows: pd.DataFrame
    view: View
    kind: str  # "error" for error rates, or one of `PANELS`
    thresholds: tuple[str, ...]  # names in `THRESHOLDS`, each a column of `rows`


def draw_claim(parts: Sequence[ClaimPart]) -> Figure:
    """The parts one below another, as wide as a journal's column unless a view says otherwise."""
    with house_style():
        sheet = Sheet(next((part.view.width for part in parts if part.view.width), COLUMN))
        for part in parts:
            sheet.heading(part.heading)
            if part.kind != "error":
                PANELS[part.kind](sheet, part.rows)
                continue
            # Thresholds vary from row to row, but are no parameters.
            layout = arrange(part.rows, part.view, results=part.thresholds)
            grid = draw_layout(sheet, layout, part.view, ASPECT)
            sheet.legend(draw_thresholds(grid, layout, part.thresholds))
        return sheet.finish()


def draw_thresholds(grid: list[Axes], layout: Layout, names: tuple[str, ...]) -> list[Entry]:
    """Draw those that the axes can show, and return their legend."""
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
