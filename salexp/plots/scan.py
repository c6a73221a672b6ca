"""The whole scan of a data set: each column's evidence against its position, as in a Manhattan plot."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from salexp.plots.fonts import style_for
from salexp.plots.labels import shorten
from salexp.plots.sheet import LEFT, RIGHT, Sheet
from salexp.plots.style import COLOURS, INK, SMALL, LineOptions, legend_line, text_width

_WIDTH, _HEIGHT = 7.0, 1.9  # inches
_PLOT_WIDTH = _WIDTH - LEFT - RIGHT
_FOUND: LineOptions = {"marker": "o", "ms": 5, "mfc": "none", "mec": COLOURS[4], "mew": 1, "ls": ""}
_LEVEL: LineOptions = {"color": INK, "ls": "--", "lw": 0.7}
_GRID = (2000, 600)  # finer than the pixels; of the dots in one cell, only one is drawn
_MOST_NAMED = 8


class Panel(NamedTuple):
    """Evidence is -ln of a p-value."""

    title: str
    evidence: np.ndarray  # of each column; NaN for one that has no dot
    level: float  # the evidence that is significant


class _Axis(NamedTuple):
    places: np.ndarray  # of each column, from 0 to 1 for a genome
    groups: np.ndarray  # the rank of each column's chromosome
    centres: dict[str, float]  # of each chromosome
    title: str


def scan_figure(
    panels: Sequence[Panel],
    positions: np.ndarray,
    chromosomes: Sequence[str] | None,
    found: Mapping[int, str],
    title: str,
    remark: str,
) -> Figure:
    """A panel for single columns and, below it, one for sets.

    Parameters
    ----------
    panels : list of Panel
    positions : ndarray
        Of each column: in base pairs if there are `chromosomes`, and else in its table.
    chromosomes : list of str, optional
        Of each column.
    found : dict
        The names of the columns to mark, by their numbers.
    title, remark : str
        The heading, and a line for the foot.
    """
    axis = _table_axis(positions) if chromosomes is None else _genome_axis(positions, chromosomes)
    with style_for([title, remark, *found.values(), *axis.centres, *(panel.title for panel in panels)]):
        sheet = Sheet(_WIDTH)
        sheet.heading(title)
        for panel in panels:
            sheet.text(panel.title)
            _draw(sheet.axes(left=LEFT, width=_PLOT_WIDTH, height=_HEIGHT), panel, axis, found)
        lines = [legend_line("significant, allowing for the search", **_LEVEL)]
        sheet.legend([*lines, legend_line("found", **_FOUND)] if found else lines)
        sheet.text(remark)
        return sheet.finish()


def _table_axis(positions: np.ndarray) -> _Axis:
    return _Axis(positions + 1.0, np.zeros(len(positions), int), {}, "column of the table")


def _genome_axis(positions: np.ndarray, chromosomes: Sequence[str]) -> _Axis:
    """Chromosomes side by side in their natural order. One with no positions has its SNPs evenly spaced."""
    # Beside others that have one, a SNP with no position would add a false peak at its chromosome's start.
    placed = set(compress(chromosomes, positions > 0))
    is_unplaced = (positions <= 0) & np.fromiter(map(placed.__contains__, chromosomes), bool, len(positions))
    if is_unplaced.any():
        chromosomes = [
            "unplaced" if own else name for name, own in zip(chromosomes, is_unplaced, strict=True)
        ]
    names = sorted(set(chromosomes), key=_natural)
    rank_of = {name: rank for rank, name in enumerate(names)}
    groups = np.fromiter(map(rank_of.__getitem__, chromosomes), int, len(chromosomes))
    members = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])
    places = positions.clip(0).astype(float)
    lengths = np.array([np.ptp(places[own]) for own in members])
    spacing = lengths.sum() / len(places) or 1.0
    for rank, own in enumerate(members):
        places[own] = places[own] - places[own].min() if lengths[rank] else spacing * np.arange(len(own))
        lengths[rank] = places[own].max()
    widths = lengths + max(lengths.sum(), spacing) * min(0.006, 0.2 / len(names))
    middles = widths.cumsum() - widths / 2
    places = (places + (middles - lengths / 2)[groups]) / widths.sum()
    centres = dict(zip(names, (middles / widths.sum()).tolist(), strict=True))
    if len(names) == 1 and np.ptp(positions):
        return _Axis(positions / 1e6, groups, {}, f"position on chromosome {_plain(names[0])} (Mb)")
    return _Axis(places, groups, centres, "chromosome")


def _natural(name: str) -> tuple[float, bool, str]:
    bare = re.sub("(?i)^chr", "", name).upper()
    return int(bare) if re.fullmatch(r"\d{1,9}", bare) else math.inf, bare[:1] not in "XY", name


def _plain(text: str) -> str:
    """Short, and safe from being read as mathematics."""
    return shorten(text, 24).replace("$", r"\$")


def _draw(axes: Axes, panel: Panel, axis: _Axis, found: Mapping[int, str]) -> None:
    heights, level = panel.evidence / math.log(10), panel.level / math.log(10)
    shown = np.flatnonzero(~np.isnan(heights))
    top = 1.18 * max(heights[shown].max(), level)
    margin = 0.01 if axis.centres else 0.02 * (np.ptp(axis.places) or 25)
    left, right = axis.places.min() - margin, axis.places.max() + margin
    across = (axis.places - left) / (right - left)

    cells = np.rint(across[shown] * _GRID[0]) + np.rint(heights[shown] / top * _GRID[1]) * (_GRID[0] + 1)
    shown = shown[np.unique(cells, return_index=True)[1]]
    for shade, colour in enumerate((COLOURS[0], COLOURS[3])):
        own = shown[axis.groups[shown] % 2 == shade]
        dots: LineOptions = {"ms": 1.6 if len(shown) > 1000 else 3, "mew": 0, "rasterized": len(shown) > 5000}
        axes.plot(axis.places[own], heights[own], "o", color=colour, **dots)
    axes.axhline(level, **_LEVEL)
    axes.set(xlim=(left, right), ylim=(0, top), xlabel=axis.title, ylabel="−log₁₀ p")
    axes.grid(False)
    if axis.centres:
        _name_chromosomes(axes, axis.centres)
    elif axis.places.max() == int(axis.places.max()):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))

    marked = sorted((at for at in found if not np.isnan(heights[at])), key=lambda at: -heights[at])
    axes.plot(axis.places[marked], heights[marked], clip_on=False, **_FOUND)
    taken: list[tuple[float, float, float]] = []  # the middle, half the width and the foot of each name
    for column in reversed(marked[:_MOST_NAMED]):  # names that are stacked keep the order of their dots
        name = _plain(found[column])
        half, line = text_width(name) / _PLOT_WIDTH / 2, 1.3 * SMALL / 72 / _HEIGHT
        middle, foot = min(max(across[column], half), 1 - half), heights[column] / top + 0.025
        while any(abs(middle - x) < half + reach and abs(foot - y) < 0.99 * line for x, reach, y in taken):
            foot += line / 4
        taken.append((middle, half, foot))
        box = {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 0.5}
        axes.text(middle, foot, name, ha="center", va="bottom", bbox=box, transform=axes.transAxes)


def _name_chromosomes(axes: Axes, centres: dict[str, float]) -> None:
    """Those whose names would overlap go without."""
    ticks, free = {}, -math.inf
    for name, centre in centres.items():
        if centre > free:
            label = _plain(name)
            half = (text_width(label) + 0.04) / _PLOT_WIDTH / 2
            if centre - half > free:
                ticks[centre], free = label, centre + half
    axes.set_xticks(list(ticks), list(ticks.values()))
