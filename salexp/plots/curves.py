"""Error rates as curves, with their intervals and the bounds."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

from salexp._util.parameters import Names, Numbers
from salexp.errors import InputError
from salexp.plots.arrangement import Arrangement
from salexp.plots.bound_lines import BOUND_LINES, NONE_KNOWN, bound_label, unguaranteed
from salexp.plots.decades import (
    LEAST,
    LEAST_PRECISE,
    MOST,
    exponents_in_view,
    holds_exponents,
    on_decades,
    show_decades,
)
from salexp.plots.frames import log10_of, numbers
from salexp.plots.marks import heights, is_approximate, is_limit, row_marks
from salexp.plots.scales import AxisScale
from salexp.plots.series import series_labels, series_styles
from salexp.plots.sheet import Surface
from salexp.plots.style import (
    INK,
    INTERVAL,
    THRESHOLD_GREY,
    LineOptions,
    decoder_options,
    legend_line,
    spread,
)
from salexp.plots.thresholds import THRESHOLD_LINES, threshold_label, threshold_place
from salexp.plots.view import MEASURES

MAX_SERIES = 24
MAX_MARKERS = 30  # on one curve
_FINE_STEPS = 2000
_EXPONENT_DASHES = (5, 2)
_CROSSES: LineOptions = {"color": INK, "marker": "x", "ms": 4.5, "mew": 0.9, "ls": ""}
_BAND: LineOptions = {"alpha": 0.2, "lw": 0}
_FILLS = ("full", "none", "left", "bottom")  # of the markers of overlaid methods


class _Curve(NamedTuple):
    rows: pd.DataFrame  # from left to right
    x: np.ndarray  # their coordinates
    options: LineOptions
    label: str | None  # in the legend; only a curve that has one has bounds
    series: tuple[object, ...]  # its values of the hue

    @property
    def approximate(self) -> bool:
        return bool(is_approximate(self.rows).any())


def draw_curves(sheet: Surface, arrangement: Arrangement, panels: dict[Axes, pd.DataFrame]) -> None:
    """Fill each panel from its rows, and add the legends. A *series* is the curves of one hue."""
    hue, parameters = arrangement.hue, arrangement.hue + arrangement.panel + arrangement.overlay
    every_series = arrangement.split(arrangement.rows, hue)
    chosen = {series: every_series[series] for series in spread(list(every_series), MAX_SERIES)}
    options, named = series_styles(arrangement, chosen)
    labels = series_labels(arrangement, {series: chosen[series] for series in named}, panels.values())

    bounds, drawn = _choose_bounds(arrangement), []
    places: dict[str, list[float]] = {name: [] for name in arrangement.view.thresholds}
    fills = _fills(arrangement)
    for axes, panel_rows in panels.items():
        scale, curves = AxisScale.of(panel_rows, arrangement.x), []
        in_order = panel_rows.iloc[scale.coordinates(panel_rows).argsort(kind="stable")]
        for values, rows in arrangement.split(in_order, parameters).items():
            if (series := values[: len(hue)]) in options:
                x, own = scale.coordinates(rows), options[series] | fills.get(rows["method"].iloc[0], {})
                if not hue and rows["decoder"].nunique() == 1:
                    own |= decoder_options([str(rows["decoder"].iloc[0])])[0]
                curves.append(_Curve(rows=rows, x=x, options=own, label=labels.get(series), series=series))
                drawn.append(rows)
        panel = _CurvePanel(axes, scale, arrangement.y, bool(arrangement.overlay))
        panel.draw(curves, bounds)
        for name, found_at in places.items():
            found_at += panel.draw_threshold(curves, name)

    sheet.legend([legend_line(labels[series], **options[series]) for series in named])
    methods = [legend_line(f"method = {name}", marker="o", ls="", **fill) for name, fill in fills.items()]
    sheet.legend([*methods, *_explanations(drawn, arrangement.y, bounds, places)])
    sheet.note_selection(options, every_series, "series are drawn")
    sheet.note_selection(named, options, "series have names and bounds")


def _fills(arrangement: Arrangement) -> dict[str, LineOptions]:
    """Where methods share a colour, the fill of the markers of each that is not only an approximation."""
    rows = arrangement.rows
    if not arrangement.overlay:
        return {}
    curves = arrangement.split(rows, arrangement.hue + arrangement.panel + arrangement.overlay).values()
    methods = sorted({curve["method"].iloc[0] for curve in curves if not is_approximate(curve).any()})
    return {name: {"fillstyle": fill, "mew": 0.7} for name, fill in zip(methods, cycle(_FILLS))}


def _choose_bounds(arrangement: Arrangement) -> Names:
    if arrangement.view.bounds is not None and arrangement.y != "overlap":
        return arrangement.view.bounds
    if arrangement.y in ("slope", "overlap") or arrangement.rows["theorem5_bound"].isna().all():
        return ()
    if (numbers(arrangement.rows, "theorem5_printed") > 0).any():
        return "theorem3", "theorem5", "printed"
    return "theorem3", "theorem5"


def _explanations(
    curves: list[pd.DataFrame], measure: str, bounds: Names, places: dict[str, list[float]]
) -> list[Artist]:
    """The legend of all but the series. `places` are keyed by threshold."""
    rows = pd.concat(curves)
    lines: list[Artist] = [
        legend_line(bound_label(name, rows), dashes=BOUND_LINES[name].dashes) for name in bounds
    ]
    if "printed" in bounds and unguaranteed(rows).any():
        lines.append(legend_line("here the printed form is not guaranteed", **_CROSSES))
    for name, found_at in places.items():
        lines.append(legend_line(threshold_label(name, rows, found_at), **_threshold_options(name)))
    if measure == "slope":
        lacking = f": {NONE_KNOWN}" if rows["exponent"].isna().all() else ""
        lines.append(legend_line(f"the error exponent C{lacking}", dashes=_EXPONENT_DASHES))
    if measure != "overlap":
        sampled = [curve for curve in curves if not is_approximate(curve).any()]
        if any((log10_of(curve, "ci_low") < log10_of(curve, "p_error")).any() for curve in sampled):
            lines.append(legend_line(**INTERVAL))
        if len(sampled) < len(curves):
            label = "line: an approximation; band: true lower and upper bounds on the error"
            lines.append(Patch(label=label, color=INK, **_BAND))
    return lines + [legend_line(**mark) for mark, _ in row_marks(rows, measure)]


def _threshold_options(name: str) -> LineOptions:
    return {"color": THRESHOLD_GREY, "lw": 0.8, "dashes": THRESHOLD_LINES[name].dashes}


class _CurvePanel:
    """Draws on one pair of axes."""

    def __init__(self, axes: Axes, scale: AxisScale, measure: str, overlaid: bool) -> None:
        self.axes, self.scale, self.measure = axes, scale, measure
        self.overlaid = overlaid  # approximations are then bare lines, and other rates are points on them
        self.marked: Counter[tuple[str, float, float]] = Counter()  # by marker and spot

    def draw(self, curves: list[_Curve], bounds: Names) -> None:
        axes, named = self.axes, [curve for curve in curves if curve.label]
        if self.scale.logarithmic and curves:
            # A margin must not reach past the largest float.
            x = np.concatenate([curve.x for curve in curves])
            axes.set_xmargin(min(axes.get_xmargin(), (MOST - x.max()) / max(np.ptp(x), 1)))
        self.scale.label_axis(axes.xaxis)
        axes.set(ylabel=MEASURES[self.measure], axisbelow=True)
        axes.grid(axis="y")
        if self.measure == "error":
            self._span_decades(_lowest(curves, named, bounds))
        elif axes.get_yscale() == "linear":  # the user's own axes may have another scale
            axes.locator_params(axis="y", nbins=5)
            if self.measure == "linear":
                axes.set_ylim(-0.04, 1.04)
        approximated = {curve.series for curve in curves if curve.approximate}
        for curve in curves:
            self._draw_estimates(curve, joined=curve.approximate or curve.series not in approximated)
        self._draw_theory(named, bounds)

    def _span_decades(self, lowest: float) -> None:
        """From 1 down to that exponent, and over whatever the user's own axes show already."""
        axes, axis = self.axes, self.axes.yaxis
        ends = [1.09 * lowest, -0.04 * lowest]
        fits = lowest >= LEAST_PRECISE and not holds_exponents(axis)
        if any(each.has_data() for each in axes.get_shared_y_axes().get_siblings(axes)):
            if not (fits or holds_exponents(axis)):
                raise InputError(
                    f"an error of 1e{lowest:.0f} is too small for a float, so it needs axes of its own, "
                    "or must be drawn on them first"
                )
            if holds_exponents(axis) or axis.get_scale() == "log":
                ends += exponents_in_view(axis)
        show_decades(axis, fits=fits)
        axes.set_ylim(*self._y([min(ends), max(ends)]))

    def _y(self, heights: ArrayLike) -> np.ndarray:
        """The data coordinates of heights, which for the error are exponents."""
        return on_decades(self.axes.yaxis, heights) if self.measure == "error" else np.asarray(heights)

    def draw_threshold(self, curves: list[_Curve], name: str) -> list[float]:
        """An upright line for each curve, in grey where several share it. Their places are returned."""
        colours: dict[float, set[str]] = {}
        for curve in curves:
            if curve.label and not math.isnan(place := threshold_place(curve.rows, name, self.scale)):
                colours.setdefault(float(f"{place:.6g}"), set()).add(curve.options["color"])
        for place, own in colours.items():
            options = _threshold_options(name)
            if len(own) == 1 and len({curve.series for curve in curves}) > 1:
                options["color"] = own.pop()
            self.axes.axvline(place, zorder=1, **options)
        return list(colours)

    def _draw_estimates(self, curve: _Curve, joined: bool) -> None:
        rows, x, colour = curve.rows, self.scale.places(curve.x), curve.options["color"]
        if self.measure == "overlap":
            y = mark_y = numbers(rows, "mean_overlap")
            self.axes.update_datalim([(x[0], 0)])
        else:
            y, low, high = (heights(rows, name, self.measure) for name in ("p_error", "ci_low", "ci_high"))
            limit = is_limit(rows)
            y, mark_y = np.where(limit, np.nan, y), np.where(limit, high, y)
            bars = np.isfinite(y) & (low != high)
            if curve.approximate:
                self._draw_band(x, low, high, colour)
            else:
                self.axes.vlines(x[bars], self._y(low[bars]), self._y(high[bars]), color=colour, lw=0.8)
        options: LineOptions = curve.options | {"ls": "-" if joined and not self.scale.categories else ""}
        marked = _is_alone(y) | (np.arange(len(y)) % math.ceil(len(y) / MAX_MARKERS) == 0)
        if self.overlaid and curve.approximate:
            options |= {"marker": "_", "ms": 7, "mew": 1}
            marked = _is_alone(y) | bool(self.scale.categories)
        label = curve.label and curve.label.replace("$", r"\$")  # for a legend of the user's own
        self.axes.plot(x, self._y(y), markevery=marked.tolist(), zorder=3, label=label, **options)
        self.axes.update_datalim(np.column_stack([x, x]), updatey=False)
        for mark, found in row_marks(rows, self.measure):
            self._draw_marks(x[found], self._y(mark_y[found]), mark | {"color": colour, "zorder": 4})

    def _draw_band(self, x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str) -> None:
        """Shade between two bounds. A lower bound of 0 has no logarithm, so the band leaves the axes."""
        seen = self._y(np.concatenate([low, high]))
        self.axes.update_datalim([(x[0], y) for y in seen[np.isfinite(seen)]] or [(x[0], 0)])
        limits = self.axes.dataLim.frozen()
        if self.measure == "error":
            beyond = 2 * exponents_in_view(self.axes.yaxis)[0] - 1
        else:
            beyond = 2 * limits.y1 + 1
        low, high = self._y(np.where(np.isnan(low), beyond, low)), self._y(high)
        alone = np.isfinite(high) if self.scale.categories else _is_alone(high)
        self.axes.fill_between(x, low, high, where=~alone, color=colour, **_BAND)
        self.axes.vlines(x[alone], low[alone], high[alone], color=colour, alpha=_BAND["alpha"], lw=7)
        self.axes.dataLim.set(limits)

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
                    self.axes.plot(self.scale.places(curve.x[crossed]), self._y(y[crossed]), **_CROSSES)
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
            colour = INK if shared else curve.options["color"]
            if len(known) == 1 or self.scale.categories:
                half = 0.3 if self.scale.categories or len(x) == 1 else np.ptp(x) / 40
                left, right = self.scale.places([x[known] - half, x[known] + half])
                self.axes.hlines(self._y(y[known]), left, right, colour, (0, dashes))
            else:
                fine_x, fine_y = self._true_to_the_edge(x, y)
                self.axes.plot(self.scale.places(fine_x), self._y(fine_y), color=colour, dashes=dashes)
            if not shared:
                ends = self.scale.places(x[known[[0, -1]]]), self._y(y[known[[0, -1]]])
                self.axes.plot(*ends, ls="", mfc="white", mew=0.7, ms=3, **curve.options)

    def _true_to_the_edge(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A point past the floats is drawn where they end, so a line needs more points to keep its slope."""
        is_log = self.measure == "error" and not holds_exponents(self.axes.yaxis)
        if not (is_log and ((y < LEAST) | (y > MOST)).any()):
            return x, y
        fine = np.union1d(x, np.linspace(x[0], x[-1], _FINE_STEPS))
        return fine, np.interp(fine, x, y)


def _lowest(curves: list[_Curve], named: list[_Curve], bounds: Names) -> float:
    """The least exponent to show. Rather than squeeze the estimates a bound runs off, but its top shows."""

    def finite(own: list[_Curve], columns: Sequence[str]) -> list[np.ndarray]:
        lines = (heights(curve.rows, column, "error") for curve in own for column in columns)
        return [y[np.isfinite(y)] for y in lines if np.isfinite(y).any()]

    theory = finite(named, [BOUND_LINES[name].column for name in bounds])
    estimates = finite(curves, ("p_error", "ci_low", "ci_high"))
    return min([-0.5, *(y.min() for y in estimates or theory), *(y.max() for y in theory)])


def _is_alone(y: np.ndarray) -> np.ndarray:
    """Which points have a gap on both sides, and so no line."""
    gaps = np.isnan(np.pad(y, 1, constant_values=np.nan))
    return gaps[:-2] & gaps[2:] & ~gaps[1:-1]
