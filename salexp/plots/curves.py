"""Error rates as curves, with their intervals and the bounds."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from salexp._util.parameters import Names, Numbers
from salexp.plots.arrangement import Arrangement
from salexp.plots.bound_lines import BOUND_LINES, NONE_KNOWN, bound_label, unguaranteed
from salexp.plots.frames import is_numeric, log10_of, numbers
from salexp.plots.labels import label_of
from salexp.plots.marks import heights, is_limit, row_marks
from salexp.plots.scales import AxisScale, show_decades
from salexp.plots.sheet import Sheet
from salexp.plots.style import INK, INTERVAL, LineOptions, legend_line, series_options, spread
from salexp.plots.view import MEASURES

MAX_SERIES = 24
MAX_MARKERS = 30  # on one curve
_EXPONENT_DASHES = (5, 2)
_CROSSES: LineOptions = {"color": INK, "marker": "x", "ms": 4.5, "mew": 0.9, "ls": ""}


class _Curve(NamedTuple):
    rows: pd.DataFrame  # from left to right
    x: np.ndarray  # their coordinates
    options: LineOptions
    named: bool  # the legend names it, and so it has bounds


def draw_curves(sheet: Sheet, arrangement: Arrangement, panels: dict[Axes, pd.DataFrame]) -> None:
    """Fill each panel from its rows, and add the legends. A *series* is the curves of one hue."""
    hue, parameters = arrangement.hue, arrangement.hue + arrangement.panel
    every_series = list(arrangement.split(arrangement.rows, hue))
    named = spread(every_series, MAX_SERIES)
    options = {series: series_options(index) for index, series in enumerate(named)}
    if len(named) > 8 and len(hue) == 1 and is_numeric(arrangement.free[hue[0]]):
        # Many values of one number take shades, from which a few names are enough to read the rest.
        for index, series in enumerate(named):
            options[series]["color"] = colormaps["viridis"](0.9 * index / len(named))
        named = spread(named, 5)

    bounds, drawn = _choose_bounds(arrangement), {}
    for axes, panel_rows in panels.items():
        scale, curves = AxisScale.of(panel_rows, arrangement.x), []
        in_order = panel_rows.iloc[scale.coordinates(panel_rows).argsort(kind="stable")]
        for values, rows in arrangement.split(in_order, parameters).items():
            if (series := values[: len(hue)]) in options:
                x = scale.coordinates(rows)
                curves.append(_Curve(rows=rows, x=x, options=options[series], named=series in named))
                drawn[label_of(parameters, values)] = rows
        _CurvePanel(axes, scale, arrangement.y).draw(curves, bounds)

    sheet.legend([legend_line(label_of(hue, series) or "error rate", **options[series]) for series in named])
    sheet.legend(_explanations(drawn, arrangement.y, bounds))
    sheet.note_selection(options, every_series, "series are drawn")
    sheet.note_selection(named, options, "series have names and bounds")


def _choose_bounds(arrangement: Arrangement) -> Names:
    if arrangement.view.bounds is not None and arrangement.y != "overlap":
        return arrangement.view.bounds
    if arrangement.y in ("slope", "overlap") or arrangement.rows["theorem5_bound"].isna().all():
        return ()
    if (numbers(arrangement.rows, "theorem5_printed") > 0).any():
        return "theorem3", "theorem5", "printed"
    return "theorem3", "theorem5"


def _explanations(curves: dict[str, pd.DataFrame], measure: str, bounds: Names) -> list[Line2D]:
    """The legend of all but the series. `curves` are keyed by label."""
    rows = pd.concat(curves.values())
    lines = [legend_line(bound_label(name, curves), dashes=BOUND_LINES[name].dashes) for name in bounds]
    if "printed" in bounds and unguaranteed(rows).any():
        lines.append(legend_line("here the printed form is not guaranteed", **_CROSSES))
    if measure == "slope":
        lacking = f": {NONE_KNOWN}" if rows["exponent"].isna().all() else ""
        lines.append(legend_line(f"the error exponent C{lacking}", dashes=_EXPONENT_DASHES))
    if measure != "overlap" and (log10_of(rows, "ci_low") < log10_of(rows, "p_error")).any():
        lines.append(legend_line(**INTERVAL))
    return lines + [legend_line(**mark) for mark, _ in row_marks(rows, measure)]


class _CurvePanel:
    """Draws on one pair of axes."""

    def __init__(self, axes: Axes, scale: AxisScale, measure: str) -> None:
        self.axes, self.scale, self.measure = axes, scale, measure
        self.marked: Counter[tuple[str, float, float]] = Counter()  # by marker and spot
        self.tops: list[float] = []  # of the broken lines

    def draw(self, curves: list[_Curve], bounds: Names) -> None:
        axes = self.axes
        for curve in curves:
            self._draw_estimates(curve)
        lowest = axes.dataLim.y0
        self._draw_theory([curve for curve in curves if curve.named], bounds)
        self.scale.label_axis(axes.xaxis)
        axes.set(ylabel=MEASURES[self.measure], axisbelow=True)
        axes.grid(axis="y")
        axes.locator_params(axis="y", nbins=5)
        if self.measure == "error":
            # Rather than squeeze the estimates, a bound runs off the foot of the axis; its top always shows.
            lowest = min(-0.5, lowest if math.isfinite(lowest) else axes.dataLim.y0, *self.tops)
            axes.set_ylim(1.09 * lowest, -0.04 * lowest)
            show_decades(axes.yaxis)
        elif self.measure == "linear":
            axes.set_ylim(-0.04, 1.04)

    def _draw_estimates(self, curve: _Curve) -> None:
        rows, x, colour = curve.rows, curve.x, curve.options["color"]
        if self.measure == "overlap":
            y = mark_y = numbers(rows, "mean_overlap")
            self.axes.update_datalim([(x[0], 0)])
        else:
            y, low, high = (heights(rows, name, self.measure) for name in ("p_error", "ci_low", "ci_high"))
            limit = is_limit(rows)
            y, mark_y = np.where(limit, np.nan, y), np.where(limit, high, y)
            bars = np.isfinite(y) & (low != high)
            self.axes.vlines(x[bars], low[bars], high[bars], color=colour, lw=0.8)
        line = "" if self.scale.categories else "-"
        self.axes.plot(x, y, ls=line, markevery=_with_marker(y), zorder=3, **curve.options)
        self.axes.update_datalim(np.column_stack([x, x]), updatey=False)
        for mark, found in row_marks(rows, self.measure):
            self._draw_marks(x[found], mark_y[found], mark | {"color": colour, "zorder": 4})

    def _draw_marks(self, x: np.ndarray, y: np.ndarray, mark: LineOptions) -> None:
        """Those without a height go to the foot. Where another curve has the spot, they step to the right."""
        at_foot = np.isnan(y)
        y = np.where(at_foot, 0.04, y)
        spots = [(mark["marker"], *spot) for spot in zip(x, y, strict=True)]
        steps = np.array([min(self.marked[spot], 3) for spot in spots])
        self.marked.update(spots)
        for foot, step in sorted(set(zip(at_foot, steps, strict=True))):
            transform = self.axes.get_xaxis_transform() if foot else self.axes.transData
            if step:
                transform = offset_copy(transform, self.axes.get_figure(root=True), 3 * step, units="points")
            own = (at_foot == foot) & (steps == step)
            self.axes.plot(x[own], y[own], transform=transform, **mark)

    def _draw_theory(self, curves: list[_Curve], bounds: Names) -> None:
        for name in bounds:
            lines = [(curve, heights(curve.rows, BOUND_LINES[name].column, self.measure)) for curve in curves]
            self._draw_broken(lines, BOUND_LINES[name].dashes)
            if name == "printed":
                for curve, y in lines:
                    crossed = spread(np.flatnonzero(unguaranteed(curve.rows)).tolist(), MAX_MARKERS // 2)
                    self.axes.plot(curve.x[crossed], y[crossed], **_CROSSES)
        if self.measure == "slope":
            lines = [(curve, numbers(curve.rows, "exponent")) for curve in curves]
            self._draw_broken(lines, _EXPONENT_DASHES)

    def _draw_broken(self, lines: list[tuple[_Curve, np.ndarray]], dashes: Numbers) -> None:
        """A line for each curve, with its colour and marker; or only one, in ink, if they all share it."""
        shared = len({(curve.x.tobytes(), y.tobytes()) for curve, y in lines}) == 1
        for curve, y in lines[:1] if shared else lines:
            x, known = curve.x, np.flatnonzero(np.isfinite(y))
            if not len(known):
                continue
            self.tops.append(y[known].max())
            colour = INK if shared else curve.options["color"]
            if len(known) == 1 or self.scale.categories:
                half = 0.3 if self.scale.categories or len(x) == 1 else np.ptp(x) / 40
                self.axes.hlines(y[known], x[known] - half, x[known] + half, colour, (0, dashes))
            else:
                self.axes.plot(x, y, color=colour, dashes=dashes)
            if not shared:
                ends = known[[0, -1]]
                self.axes.plot(x[ends], y[ends], ls="", mfc="white", mew=0.7, ms=3, **curve.options)


def _with_marker(y: np.ndarray) -> list[bool]:
    """Thin the markers of a long curve, but keep any point that has a gap on both sides and so no line."""
    gaps = np.isnan(np.pad(y, 1, constant_values=np.nan))
    regular = np.arange(len(y)) % math.ceil(len(y) / MAX_MARKERS) == 0
    return (regular | (gaps[:-2] & gaps[2:])).tolist()
