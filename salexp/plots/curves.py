"""Error rates as curves, with their intervals and the bounds."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from salexp.plots.layout import MAX_PANELS, Layout, Values, is_numeric, label
from salexp.plots.marks import MARKS, bound_legend, log10_of, marked, numbers, unguaranteed
from salexp.plots.scales import Scale, show_decades
from salexp.plots.sheet import INK, Entry, Sheet, key, look, spread
from salexp.plots.view import BOUNDS, MEASURES

MAX_CURVES = 24
MAX_NAMED = 8
MAX_MARKERS = 30
_EXPONENT = (5, 2)
_TAG: dict[str, Any] = {"ls": "", "mfc": "white", "mew": 0.7, "ms": 3}
_DOUBT: dict[str, Any] = {"marker": "x", "ms": 4.5, "mew": 0.9, "ls": ""}

Style = dict[str, Any]
MAX_STEPS = 3


def draw_curves(sheet: Sheet, layout: Layout, bounds: tuple[str, ...] | None, aspect: float) -> list[Axes]:
    every_panel, every_hue = (layout.groups(keys, layout.frame) for keys in (layout.panel, layout.hue))
    panels, hues = spread(list(every_panel), MAX_PANELS), spread(list(every_hue), MAX_CURVES)
    styles, named = _styles(layout, hues)
    bounds = _default_bounds(layout) if bounds is None or layout.y == "overlap" else bounds
    drawn: dict[str, pd.DataFrame] = {}
    grid = sheet.panels([label(layout.panel, values) for values in panels], aspect)
    for axes, values in zip(grid, panels, strict=True):
        curves = {
            h: rows for h, rows in layout.groups(layout.hue, every_panel[values]).items() if h in styles
        }
        panel = _Panel(axes, Scale.of(every_panel[values], layout.x), layout.y)
        for hue, rows in curves.items():
            panel.measured(rows, styles[hue])
            drawn[label((*layout.hue, *layout.panel), (*hue, *values))] = rows
        panel.theory([(rows, styles[hue]) for hue, rows in curves.items() if hue in named], bounds)
        panel.frame()
    sheet.legend([(key(**styles[hue]), label(layout.hue, hue) or "error rate") for hue in named])
    sheet.legend(_explanations(layout, drawn, bounds))
    counts = [
        (panels, every_panel, "panels are drawn"),
        (hues, every_hue, "series are drawn"),
        (named, hues, "series have names and bounds"),
    ]
    if short := [
        f"{len(some)} of {len(every)} {what}" for some, every, what in counts if len(some) < len(every)
    ]:
        sheet.note(f"{'; '.join(short)}; view.where chooses others.")
    return grid


def _styles(layout: Layout, hues: list[Values]) -> tuple[dict[Values, Style], list[Values]]:
    """Each series' style, and the series that the legend names. Many values of a number take shades."""
    styles = {hue: look(index) for index, hue in enumerate(hues)}
    if len(hues) <= MAX_NAMED or len(layout.hue) > 1 or not is_numeric(layout.free[layout.hue[0]]):
        return styles, hues
    for index, hue in enumerate(hues):
        styles[hue]["color"] = colormaps["viridis"](0.9 * index / len(hues))
    return styles, spread(hues, 5)


def _default_bounds(layout: Layout) -> tuple[str, ...]:
    if layout.y in ("slope", "overlap") or layout.frame["theorem5_bound"].isna().all():
        return ()
    return ("theorem3", "theorem5") + ("printed",) * bool(
        (numbers(layout.frame, "theorem5_printed") > 0).any()
    )


def _explanations(layout: Layout, curves: dict[str, pd.DataFrame], bounds: tuple[str, ...]) -> list[Entry]:
    rows = pd.concat(curves.values())
    entries: list[Entry] = [(key(dashes=BOUNDS[name].dashes), bound_legend(name, curves)) for name in bounds]
    if "printed" in bounds and unguaranteed(rows).any():
        entries.append((key(**_DOUBT), "here the printed form is not guaranteed"))
    if layout.y == "slope":
        lacking = ": none known for this decoder and model" * bool(rows["exponent"].isna().all())
        entries.append((key(dashes=_EXPONENT), f"the error exponent C{lacking}"))
    if layout.y != "overlap" and (log10_of(rows, "ci_low") < log10_of(rows, "p_error")).any():
        entries.append((key(marker="|", ms=7, ls=""), "95% interval"))
    for name, found in _marks(rows, layout.y).items():
        if found.any():
            style, text = _mark(name, layout.y)
            entries.append((key(ls="", **style), text))
    return entries


def _marks(rows: pd.DataFrame, measure: str) -> dict[str, np.ndarray]:
    return {
        n: found for n, found in marked(rows).items() if measure != "overlap" or n not in ("limit", "zero")
    }


def _mark(name: str, measure: str) -> tuple[Style, str]:
    style, text = MARKS[name]
    if (name, measure) == ("limit", "slope"):
        return style | {"marker": "^"}, text.replace("upper", "lower")
    return style, text


class _Panel:
    def __init__(self, axes: Axes, scale: Scale, measure: str) -> None:
        self.axes, self.scale, self.measure = axes, scale, measure
        self.heights: list[float] = []  # what the vertical axis must reach
        self.estimates = 0
        self.taken: Counter[tuple[Any, ...]] = Counter()

    def height(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        """Where a column of probabilities is drawn; NaN where it cannot be."""
        values = log10_of(rows, column)
        if self.measure == "linear":
            return 10.0 ** np.minimum(values, 1)
        if self.measure == "slope":
            values = -values * math.log(10) / numbers(rows, "n")
        return np.where(np.isfinite(values), values, np.nan)

    def along(self, rows: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
        places = self.scale.places(rows)
        order = places.argsort(kind="stable")
        return places[order], rows.iloc[order]

    def measured(self, rows: pd.DataFrame, style: Style) -> None:
        x, rows = self.along(rows)
        marks, colour = _marks(rows, self.measure), style["color"]
        if self.measure == "overlap":
            y = low = high = numbers(rows, "mean_overlap")
        else:
            y, low, high = (self.height(rows, column) for column in ("p_error", "ci_low", "ci_high"))
            y[marks["limit"]] = np.nan
            bars = np.isfinite(y) & (low != high)
            self.axes.vlines(x[bars], low[bars], high[bars], color=colour, lw=0.8)
        # A point with a gap on either side has no line, so thinning the markers must not drop it.
        gaps = np.isnan(np.pad(y, 1, constant_values=np.nan))
        shown = (np.arange(len(x)) % math.ceil(len(x) / MAX_MARKERS) == 0) | (gaps[:-2] & gaps[2:])
        self.axes.plot(x, y, ls="" if self.scale.names else "-", markevery=shown.tolist(), zorder=3, **style)
        self.heights += [*y, *low, *high]
        self.estimates += int(np.isfinite(y).sum())
        at = np.where(marks.get("limit", False), high, y)
        for name, found in marks.items():
            mark: Style = _mark(name, self.measure)[0] | {"color": colour, "ls": "", "zorder": 4}
            placed = found & np.isfinite(at)
            footed = found & ~placed
            self._side_by_side(x[placed], at[placed], self.axes.transData, mark)
            self._side_by_side(x[footed], np.full(footed.sum(), 0.04), self._foot, mark)
        self.axes.update_datalim(np.column_stack([x, x]), updatey=False)

    def _side_by_side(self, x: np.ndarray, y: np.ndarray, transform: Any, mark: Style) -> None:
        """Curves with no errors in equally many trials share a spot, so later marks step to the right."""
        spots = [(mark["marker"], *spot) for spot in zip(x.tolist(), y.tolist(), strict=True)]
        steps = np.array([min(self.taken[spot], MAX_STEPS) for spot in spots])
        self.taken.update(spots)
        for step in np.unique(steps):
            moved = offset_copy(transform, self.axes.get_figure(root=True), x=3 * step, units="points")
            own = steps == step
            self.axes.plot(x[own], y[own], transform=moved if step else transform, **mark)

    @property
    def _foot(self) -> Any:
        return self.axes.get_xaxis_transform()

    def theory(self, curves: list[tuple[pd.DataFrame, Style]], bounds: tuple[str, ...]) -> None:
        placed = [(*self.along(rows), style) for rows, style in curves]
        for name in bounds:
            bound = BOUNDS[name]
            self._lines([(x, self.height(rows, bound.column), s) for x, rows, s in placed], bound.dashes)
        for x, rows, _ in placed if "printed" in bounds else ():
            doubt = spread(np.flatnonzero(unguaranteed(rows)).tolist(), MAX_MARKERS // 2)
            self.axes.plot(x[doubt], self.height(rows, "theorem5_printed")[doubt], color=INK, **_DOUBT)
        if self.measure == "slope":
            self._lines([(x, numbers(rows, "exponent"), style) for x, rows, style in placed], _EXPONENT)

    def _lines(self, lines: list[tuple[np.ndarray, np.ndarray, Style]], dashes: tuple[float, ...]) -> None:
        """One bound for each curve, tagged with the curve's marker; or once, in ink, if they all share it."""
        shared = len({(x.tobytes(), y.tobytes()) for x, y, _ in lines}) == 1
        for x, y, style in lines[:1] if shared else lines:
            colour, known = INK if shared else style["color"], np.flatnonzero(np.isfinite(y))
            if not len(known):
                continue
            if len(known) == 1 or self.scale.names:
                half = 0.3 if self.scale.names or len(x) == 1 else np.ptp(x) / 40
                self.axes.hlines(y[known], x[known] - half, x[known] + half, colour, (0, dashes), lw=1.1)
            else:
                self.axes.plot(x, y, color=colour, dashes=dashes, lw=1.1)
            if not shared:
                ends = known[[0, -1]]
                self.axes.plot(x[ends], y[ends], **style | _TAG)
            # Rather than squeeze the estimates, a bound runs off the foot of the axis; its top always shows.
            self.heights += [y[known].max()] if self.measure == "error" and self.estimates else list(y[known])

    def frame(self) -> None:
        axes, heights = self.axes, [height for height in self.heights if math.isfinite(height)]
        self.scale.dress(axes.xaxis)
        axes.set_ylabel(MEASURES[self.measure])
        axes.grid(axis="y", color="#e6e6e6", lw=0.5)
        axes.set_axisbelow(True)
        axes.autoscale_view(scaley=False)
        if self.measure != "slope" or len(set(heights)) < 2:
            heights.append(0.0)
        low, high = min(heights), max(heights)
        if self.measure == "error":
            show_decades(axes.yaxis)
            low, high = min(low, -0.5), 0
        else:
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            high = 1 if self.measure == "linear" or high == low else high
        margin = high - low
        axes.set_ylim(low - margin * (0.09 if self.measure == "error" else 0.04), high + 0.04 * margin)
