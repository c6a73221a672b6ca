"""The error rate over two swept parameters, with the regions that the bounds decide."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch

from salexp.plots.arrangement import Arrangement
from salexp.plots.bound_lines import BOUND_LINES, bound_label, unguaranteed
from salexp.plots.decades import show_decades
from salexp.plots.frames import log10_of, numbers
from salexp.plots.marks import is_approximate, is_limit, row_marks
from salexp.plots.scales import AxisScale
from salexp.plots.sheet import Surface
from salexp.plots.style import COLOURS, LineOptions, legend_line
from salexp.plots.thresholds import THRESHOLD_LINES, threshold_label, threshold_place
from salexp.plots.view import MEASURES

MAX_DECADES = 6
_SHADES = "YlGnBu"  # its lightness falls steadily, so it survives greyscale
_HATCHES = {
    "upper": "//",
    "theorem3": r"\\",
    "rate": "--",
    "lower": "//",
    "theorem5": r"\\",
    "printed": "||",
    "stated": "--",
}


def draw_phase(sheet: Surface, arrangement: Arrangement, panels: dict[Axes, pd.DataFrame]) -> None:
    """Fill each panel from its rows, and add the colour bar and the legend."""
    bounds = arrangement.view.bounds
    if bounds is None:
        known = arrangement.rows["lower_bound"].notna().any()
        bounds = ("upper", "theorem3", "lower", "theorem5") if known else ()
    levels = _levels(arrangement.rows)
    least = levels[np.isfinite(levels)].min(initial=-1)
    floor = max(least, -MAX_DECADES)
    norm = LogNorm(10.0**floor, 1)
    places: dict[str, list[float]] = {name: [] for name in arrangement.view.thresholds}
    for axes, rows in panels.items():
        grid = _PhaseGrid(axes, rows, arrangement)
        shades = grid.fill(10 ** np.maximum(_levels(rows), floor))
        mesh = axes.pcolormesh(*grid.edges, shades, cmap=_SHADES, norm=norm, rasterized=True)
        for name in bounds:
            grid.draw_region(_decided(rows, name), name)
        for name, found_at in places.items():
            found_at += grid.draw_threshold(name)
        for mark, found in row_marks(rows, "error"):
            x, y = grid.x_scale.places(grid.x[found]), grid.y_scale.places(grid.y[found])
            axes.plot(x, y, scalex=False, scaley=False, **_small(mark, len(rows)))

    bar = sheet.colour_bar(mesh, extend="min" if least < floor else "neither", label=MEASURES["error"])
    show_decades(bar.ax.xaxis)
    rows = pd.concat(panels.values())
    marks = [legend_line(**_small(mark)) for mark, _ in row_marks(rows, "error")]
    lines = [
        legend_line(threshold_label(name, rows, places[name]), **_threshold_options(name)) for name in places
    ]
    sheet.legend([*(_region_legend(rows, name) for name in bounds), *lines, *marks])
    if is_approximate(rows).any():
        sheet.text(_approximation_note(rows[is_approximate(rows)]))


def _approximation_note(rows: pd.DataFrame) -> str:
    decades = np.fmax.reduce(log10_of(rows, "ci_high") - log10_of(rows, "ci_low"))
    apart = f", up to {10**decades:.2g} times apart" if decades < 2 else ""
    return f"An approximate error lies between true lower and upper bounds{apart}."


def _threshold_options(name: str) -> LineOptions:
    # Vermilion shows on every shade of the cells.
    return {"color": COLOURS[4], "lw": 1.3, "dashes": THRESHOLD_LINES[name].dashes}


def _levels(rows: pd.DataFrame) -> np.ndarray:
    """log10 of the error, or of its upper limit where none was seen."""
    return np.where(is_limit(rows), log10_of(rows, "ci_high"), log10_of(rows, "p_error"))


def _decided(rows: pd.DataFrame, name: str) -> np.ndarray:
    """Where a bound settles on which side of 1/2 the error lies."""
    values = numbers(rows, BOUND_LINES[name].column)
    return values >= 0.5 if BOUND_LINES[name].side == "lower" else values < 0.5


def _small(mark: LineOptions, cells: int = 1) -> LineOptions:
    """A mark that fits in one of so many cells."""
    size = mark["ms"] * min(0.8, 9 / cells**0.5)
    return mark | {"ms": size, "mew": 0.4, "color": "black"}


def _hatch_colour(name: str) -> str:
    # Lower bounds decide where the error is high, and so where the cells are dark.
    return "white" if BOUND_LINES[name].side == "lower" else "black"


def _region_legend(rows: pd.DataFrame, name: str) -> Patch:
    bound = BOUND_LINES[name]
    lower = bound.side == "lower"
    if rows[bound.column].isna().all():
        label = bound_label(name, rows)
    elif not _decided(rows, name).any():
        label = f"{bound.label}: nowhere {'above' if lower else 'below'} ½"
    elif name in ("rate", "printed", "stated"):  # these prove nothing
        label = f"{bound.label} {'≥' if lower else '<'} ½"
    else:
        label = f"impossible: {bound.label} ≥ ½" if lower else f"achievable: {bound.label} < ½"
    if name == "printed" and unguaranteed(rows).any():
        label += "; not guaranteed"
    shade = "#1d3b8b" if lower else "#ffffd9"
    return Patch(label=label, facecolor=shade, edgecolor=_hatch_colour(name), hatch=_HATCHES[name], lw=0)


class _PhaseGrid:
    """The cells of one panel. Where a line of it lacks a value of x, its nearest row fills the gap."""

    def __init__(self, axes: Axes, rows: pd.DataFrame, arrangement: Arrangement) -> None:
        x_scale, y_scale = AxisScale.of(rows, arrangement.x), AxisScale.of(rows, arrangement.y)
        x_scale.label_axis(axes.xaxis)
        y_scale.label_axis(axes.yaxis)
        self.axes, self.x, self.y = axes, x_scale.coordinates(rows), y_scale.coordinates(rows)
        self.rows, self.x_scale, self.y_scale = rows, x_scale, y_scale
        xs, ys = np.unique(self.x), np.unique(self.y)
        self.edges = x_scale.places(_edges(xs)), y_scale.places(_edges(ys))
        axes.set(xlim=self.edges[0][[0, -1]], ylim=self.edges[1][[0, -1]])
        self.row_at = np.full((len(ys), len(xs)), -1)  # each cell's place in `rows`, or -1
        for line, y in zip(self.row_at, ys, strict=True):
            own = np.flatnonzero(self.y == y)
            own = own[self.x[own].argsort()]
            inside = (xs >= self.x[own[0]]) & (xs <= self.x[own[-1]])
            line[inside] = own[np.searchsorted(_edges(self.x[own])[1:-1], xs[inside])]

    def fill(self, values: np.ndarray) -> np.ndarray:
        """Each cell's value, given each row's; NaN in a cell without a row."""
        return np.where(self.row_at >= 0, values[self.row_at], np.nan)

    def draw_threshold(self, name: str) -> list[float]:
        """Join the places at which each line of cells meets a threshold, and return those in sight."""
        ys = np.unique(self.y)
        xs = [threshold_place(self.rows[self.y == y], name, self.x_scale) for y in ys]
        self.axes.plot(xs, self.y_scale.places(ys), **_threshold_options(name))
        across = self.edges[0]
        return [x for x in xs if across[0] <= x <= across[-1]]

    def draw_region(self, inside: np.ndarray, name: str) -> None:
        """Hatch the cells of the rows `inside`, and draw the edges that part them from the other cells."""
        if not inside.any():
            return
        # With a point of its own at each of a cell's corners, a contour follows the cells' edges.
        x, y = (edges.repeat(2)[1:-1] for edges in self.edges)
        corners = self.fill(inside).repeat(2, axis=0).repeat(2, axis=1)
        region = self.axes.contourf(x, y, corners, [0.5, 1.5], colors="none", hatches=[_HATCHES[name]])
        region.set(edgecolor=_hatch_colour(name), linewidth=0)
        self.axes.contour(x, y, corners, [0.5], colors=_hatch_colour(name), linewidths=1.2)


def _edges(centres: np.ndarray) -> np.ndarray:
    if len(centres) == 1:
        return centres + np.array([-0.5, 0.5])
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])
