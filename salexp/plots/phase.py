"""The error rate over two swept keys, with the regions that the bounds decide."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from salexp.plots.layout import MAX_PANELS, Layout, label
from salexp.plots.marks import MARKS, bound_legend, log10_of, marked, numbers, unguaranteed
from salexp.plots.scales import Scale, show_decades
from salexp.plots.sheet import BELOW, LEFT, RIGHT, Entry, Sheet, key, spread
from salexp.plots.view import BOUNDS, MEASURES

MAX_DECADES = 6
_SHADES = "YlGnBu"  # its lightness falls steadily, so it survives greyscale
_HATCHES = {
    "upper": "//",
    "theorem3": "\\\\",
    "rate": "--",
    "lower": "//",
    "theorem5": "\\\\",
    "printed": "||",
}


def draw_phase(sheet: Sheet, layout: Layout, bounds: tuple[str, ...] | None, aspect: float) -> list[Axes]:
    every_panel, frame = layout.groups(layout.panel, layout.frame), layout.frame
    panels = {values: every_panel[values] for values in spread(list(every_panel), MAX_PANELS)}
    if bounds is None:
        bounds = ("upper", "theorem3", "lower", "theorem5") * bool(frame["lower_bound"].notna().any())
    levels = _levels(frame)
    least = min([-1.0, *levels[np.isfinite(levels)]])
    floor = max(least, -MAX_DECADES)
    grid = sheet.panels([label(layout.panel, values) for values in panels], 1.2 * aspect)
    for axes, rows in zip(grid, panels.values(), strict=True):
        plane = _Plane(rows, Scale.of(rows, layout.x), Scale.of(rows, layout.y))
        shades = plane.of(np.maximum(_levels(rows), floor), np.nan)
        mesh = axes.pcolormesh(*plane.edges, shades, cmap=_SHADES, vmin=floor, vmax=0, rasterized=True)
        for name in bounds:
            _draw_region(axes, plane, plane.of(_decided(rows, name), False), name)
        for name, found in marked(rows).items():
            mark = _mark(name, len(rows))
            axes.plot(plane.x[found], plane.y[found], scalex=False, scaley=False, **mark)
        for scale, axis in zip(plane.scales, (axes.xaxis, axes.yaxis), strict=True):
            scale.dress(axis)
    bar = sheet.axes(LEFT, min(sheet.width - LEFT - RIGHT, 3), 0.09)
    sheet.depth += 0.09 + BELOW
    extend = "min" if least < floor else "neither"
    sheet.figure.colorbar(mesh, bar, orientation="horizontal", extend=extend).set_label(MEASURES["error"])
    show_decades(bar.xaxis)
    sheet.legend(_explanations(layout, pd.concat(panels.values()), bounds))
    if len(panels) < len(every_panel):
        sheet.note(f"{len(panels)} of {len(every_panel)} panels are drawn; view.where chooses others.")
    return grid


def _levels(rows: pd.DataFrame) -> np.ndarray:
    return np.where(marked(rows)["limit"], log10_of(rows, "ci_high"), log10_of(rows, "p_error"))


def _decided(rows: pd.DataFrame, name: str) -> np.ndarray:
    """Where a bound settles on which side of 1/2 the error lies."""
    values = numbers(rows, BOUNDS[name].column)
    return values >= 0.5 if BOUNDS[name].side == "lower" else values < 0.5


def _mark(name: str, cells: int = 1) -> dict[str, Any]:
    style = MARKS[name][0]
    return style | {"ms": style["ms"] * min(0.8, 9 / cells**0.5), "mew": 0.4, "color": "black", "ls": ""}


def _explanations(layout: Layout, rows: pd.DataFrame, bounds: tuple[str, ...]) -> list[Entry]:
    entries: list[Entry] = []
    for name in bounds:
        lower = BOUNDS[name].side == "lower"
        swatch = Patch(facecolor="#1d3b8b" if lower else "#ffffd9", **_hatching(name))
        if not _decided(rows, name).any():
            text = f"{bound_legend(name, {'': rows})}; nowhere {'above' if lower else 'below'} ½"
        else:
            verdict = "" if name in ("rate", "printed") else "impossible: " if lower else "achievable: "
            text = f"{verdict}{BOUNDS[name].label} {'≥' if lower else '<'} ½"
        entries.append(
            (swatch, text + "; not guaranteed" * bool(name == "printed" and unguaranteed(rows).any()))
        )
    return entries + [(key(**_mark(n)), MARKS[n][1]) for n, found in marked(rows).items() if found.any()]


def _hatching(name: str) -> dict[str, Any]:
    # Lower bounds decide where the error is high, and so where the cells are dark.
    return {
        "hatch": _HATCHES[name],
        "edgecolor": "white" if BOUNDS[name].side == "lower" else "#555555",
        "lw": 0,
    }


class _Plane:
    """A grid of row numbers. Lines of it may have values of x of their own, which then fill their gaps."""

    def __init__(self, rows: pd.DataFrame, *scales: Scale) -> None:
        self.scales = scales
        self.x, self.y = (scale.places(rows) for scale in scales)
        xs, ys = np.unique(self.x), np.unique(self.y)
        self.edges = _edges(xs), _edges(ys)
        self.rows = np.full((len(ys), len(xs)), -1)
        for line, y in zip(self.rows, ys, strict=True):
            own = np.flatnonzero(self.y == y)
            own = own[self.x[own].argsort()]
            inside = (xs >= self.x[own[0]]) & (xs <= self.x[own[-1]])
            line[inside] = own[np.searchsorted(_edges(self.x[own])[1:-1], xs[inside])]

    def of(self, values: np.ndarray, missing: float) -> np.ndarray:
        return np.where(self.rows >= 0, values[self.rows], missing)


def _edges(centres: np.ndarray) -> np.ndarray:
    if len(centres) == 1:
        return centres + np.array([-0.5, 0.5])
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def _draw_region(axes: Axes, plane: _Plane, inside: np.ndarray, name: str) -> None:
    """Hatch the cells `inside`, and draw the edges that part them from the other cells."""
    if not inside.any():
        return
    xs, ys = plane.edges
    lines, columns = np.nonzero(np.diff(np.pad(inside, ((0, 0), (1, 1))), axis=1))
    runs = zip(ys[lines[::2]], ys[lines[::2] + 1], xs[columns[::2]], xs[columns[1::2]], strict=True)
    boxes = np.array([[(a, low), (b, low), (b, high), (a, high)] for low, high, a, b in runs])
    axes.add_artist(PathPatch(Path.make_compound_path_from_polys(boxes), fill=False, **_hatching(name)))
    known = plane.rows >= 0
    upright = np.argwhere(np.diff(inside, axis=1) & known[:, 1:] & known[:, :-1])
    level = np.argwhere(np.diff(inside, axis=0) & known[1:] & known[:-1])
    edges = [[(xs[j + 1], ys[i]), (xs[j + 1], ys[i + 1])] for i, j in upright]
    edges += [[(xs[j], ys[i + 1]), (xs[j + 1], ys[i + 1])] for i, j in level]
    colour = "white" if BOUNDS[name].side == "lower" else "black"
    axes.add_collection(LineCollection(edges, color=colour, lw=1.2, capstyle="projecting"), autolim=False)
