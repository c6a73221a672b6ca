"""The figure of a claim: a block for each part, with its thresholds. Importing this loads matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from salexp.claims.panels import ASPECT, PANELS
from salexp.claims.thresholds import THRESHOLDS
from salexp.plots.arrangement import arrange
from salexp.plots.blocks import draw_block
from salexp.plots.decades import on_decades
from salexp.plots.frames import numbers
from salexp.plots.marks import heights
from salexp.plots.scales import AxisScale
from salexp.plots.sheet import Sheet
from salexp.plots.style import THRESHOLD_GREY, house_style
from salexp.plots.view import View

JOURNAL_COLUMN = 3.4  # inches
_DASHES = ((), (3, 1.5), (1, 1.5))


@dataclass(frozen=True, kw_only=True)
class ClaimPart:
    """One part of a claim's study, ready to draw."""

    heading: str  # in full, with its letter
    rows: pd.DataFrame
    view: View
    kind: str  # "error" for error rates, or one of `PANELS`
    thresholds: tuple[str, ...]  # names in `THRESHOLDS`, each a column of `rows`


@house_style()
def draw_claim(parts: Sequence[ClaimPart]) -> Figure:
    """The parts one below another, as wide as a journal's column unless a view says otherwise."""
    sheet = Sheet(next((part.view.width for part in parts if part.view.width), JOURNAL_COLUMN))
    for part in parts:
        sheet.heading(part.heading)
        if part.kind == "error":
            _draw_error_rates(sheet, part)
        else:
            PANELS[part.kind](sheet, part.rows)
    return sheet.finish()


def _draw_error_rates(sheet: Sheet, part: ClaimPart) -> None:
    """The usual plot, with those of the thresholds that its axes can show."""
    # Thresholds vary from row to row, but are no parameters.
    arrangement = arrange(part.rows, part.view, results=part.thresholds)
    panels, lines = draw_block(sheet, arrangement, ASPECT), {}
    on_x = [name for name in part.thresholds if THRESHOLDS[name].key == arrangement.x]
    for axes, rows in panels.items():
        scale = AxisScale.of(rows, arrangement.x)
        for name in part.thresholds:
            label, values = THRESHOLDS[name].label, numbers(rows, name)
            if name in on_x and np.isfinite(least := values.min()):
                if len(panels) == 1:
                    label += f" = {least:.3g}"
                dashes = _DASHES[on_x.index(name) % len(_DASHES)]
                lines[name] = axes.axvline(least, color=THRESHOLD_GREY, lw=0.8, dashes=dashes, label=label)
            elif THRESHOLDS[name].key is None and arrangement.y in ("error", "linear"):
                x, first = np.unique(scale.coordinates(rows), return_index=True)
                y = heights(rows, name, arrangement.y)[first]
                y = on_decades(axes.yaxis, y) if arrangement.y == "error" else y
                (lines[name],) = axes.plot(scale.places(x), y, color="#b5b5b5", lw=3, zorder=1, label=label)
    sheet.legend(list(lines.values()))
