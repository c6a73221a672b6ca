"""The table of a decoded set: how often each class shows each combination of symbols."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from salexp.errors import InputError
from salexp.plots.fonts import style_for
from salexp.plots.labels import shorten
from salexp.plots.sheet import EDGE, Sheet, text_height
from salexp.plots.style import COLOURS, LARGE, fit_text, text_width

MAX_COMBINATIONS = 36
MAX_GRID_SYMBOLS = 10
_ROW_HEIGHT, _BARS_WIDTH, _CELL_WIDTH, _CELL_HEIGHT = 0.2, 3.0, 0.75, 0.5  # inches
_STEADYING_ROWS = 5  # pseudo-rows, so that a nearly empty cell is not the brightest
_Texts = Sequence[str]


def contingency_figure(
    counts: np.ndarray,
    names: Sequence[str],
    symbols: Sequence[Sequence[str]],
    classes: Sequence[str],
    title: str,
    remark: str = "",
) -> Figure:
    """For a pair, a grid with the first class's share of each cell; otherwise bars for each class.

    Parameters
    ----------
    counts : ndarray
        Rows, as ``[class, *symbols]``.
    names : list of str
        The columns.
    symbols : list of list of str
        Each column's labels.
    classes : list of str
        The two classes.
    title : str
        The heading.
    remark : str
        A line for the foot.
    """
    shape = np.shape(counts)
    if shape != (2, *map(len, symbols)) or len(names) != len(symbols):
        raise InputError(f"counts of shape {shape} do not fit 2 classes and the symbols of {list(names)}")
    is_pair = len(names) == 2 and max(shape[1:]) <= MAX_GRID_SYMBOLS
    with style_for(map(str, [*names, *chain.from_iterable(symbols), *classes, title, remark])):
        sheet = (_grid if is_pair else _bars)(np.asarray(counts), names, symbols, classes, title)
        sheet.text(remark)
        return sheet.finish()


def _grid(counts: np.ndarray, names: _Texts, symbols: Sequence[_Texts], classes: _Texts, title: str) -> Sheet:
    rows = counts.sum(axis=0)
    overall = counts[0].sum() / max(rows.sum(), 1)
    down, across = ([fit_text(str(text), _CELL_WIDTH, lines=2) for text in own] for own in symbols)
    width, height = _CELL_WIDTH * len(across), _CELL_HEIGHT * len(down)
    left = EDGE + 0.4 + max(map(text_width, down))
    sheet = Sheet(max(left + width + 0.2, 3.4))
    sheet.heading(title)
    sheet.depth += 0.05
    axes = sheet.axes(left=left, width=width, height=height, below=0.3 + text_height(across))
    shades = (counts[0] + _STEADYING_ROWS * overall) / (rows + _STEADYING_ROWS) - overall
    # A scale of at least half the rarer class's share, so that noise stays pale.
    reach = max(np.abs(shades).max(), min(overall, 1 - overall) / 2, 1e-9)
    colours = LinearSegmentedColormap.from_list("classes", [COLOURS[3], "white", COLOURS[1]])
    axes.pcolormesh(shades, cmap=colours, vmin=-reach, vmax=reach, edgecolors="#bbbbbb", lw=0.4)
    for (row, column), total in np.ndenumerate(rows):
        own = counts[0, row, column]
        if total:
            axes.text(column + 0.5, row + 0.47, f"{own / total:.0%}", size=LARGE, weight="bold", ha="center")
        axes.text(
            column + 0.5, row + 0.75, f"{own:,} of {total:,}" if total else "no rows", size=5.5, ha="center"
        )
    axes.set_xticks(np.arange(len(across)) + 0.5, across)
    axes.set_yticks(np.arange(len(down)) + 0.5, down)
    xlabel, ylabel = (
        fit_text(str(names[1]), width + 0.4, lines=1),
        fit_text(str(names[0]), height, lines=2),
    )
    axes.set(xlabel=xlabel, ylabel=ylabel, ylim=(len(down), 0))
    axes.grid(False)
    sheet.text(
        f"Each cell gives the share of {classes[0]} among its rows, against {classes[1]}. "
        f"Orange is above the overall {overall:.0%} and blue below; cells with few rows are paler."
    )
    return sheet


def _bars(counts: np.ndarray, names: _Texts, symbols: Sequence[_Texts], classes: _Texts, title: str) -> Sheet:
    """Each class's share of rows in every occupied cell, or in those where the classes differ most."""
    shape, flat = counts.shape, counts.reshape(2, -1)
    shares = 100 * flat / np.maximum(flat.sum(axis=1, keepdims=True), 1)
    occupied = np.flatnonzero(flat.any(axis=0))
    gaps = np.abs(shares[0] - shares[1])[occupied]
    shown = np.sort(occupied[np.argsort(-gaps, kind="stable")[:MAX_COMBINATIONS]])

    columns = []
    for name, labels, codes in zip(names, symbols, np.unravel_index(shown, shape[1:]), strict=True):
        texts = [shorten(str(labels[code]), 24).replace("$", r"\$") for code in codes]
        columns.append([fit_text(str(name), 1.2, lines=4), *texts])
    sheet, axes = _draw_symbols(title, columns)

    for side, name in enumerate(classes):
        places, label = np.arange(len(shown)) + 0.4 * side - 0.2, f"{name} ({flat[side].sum():,} rows)"
        bars = axes.barh(places, shares[side, shown], height=0.4, color=COLOURS[1 - side], label=label)
        axes.bar_label(bars, [f"{count:,}" for count in flat[side, shown]], size=5.5, padding=2)
    axes.set(xlim=(0, 1.15 * max(shares.max(), 1e-9)), xlabel="share of the class (%), and rows")
    sheet.legend(axes.containers)  # type: ignore[arg-type]
    if len(shown) < len(occupied):
        rest = " and ".join(f"{100 - share:.3g}%" for share in shares[:, shown].sum(axis=1))
        sheet.text(
            f"The {len(shown)} of {len(occupied):,} occupied cells in which the shares differ most. "
            f"The others hold {rest} of the two classes."
        )
    return sheet


def _draw_symbols(title: str, columns: list[list[str]]) -> tuple[Sheet, Axes]:
    """A striped table whose columns start with their headers, and empty axes to its right with row i at i."""
    widths = [max(0.35, *map(text_width, column)) + 0.15 for column in columns]
    *lefts, axes_left = EDGE + np.cumsum([0, *widths])
    rows = max(len(columns[0]) - 1, 2)
    sheet = Sheet(axes_left + _BARS_WIDTH + 0.2)
    sheet.heading(title)
    sheet.depth += text_height([column[0] for column in columns])
    axes = sheet.axes(left=axes_left, width=_BARS_WIDTH, height=_ROW_HEIGHT * rows)
    axes.set(ylim=(rows - 0.5, -0.5), yticks=[])
    inches_and_rows = blended_transform_factory(sheet.xy, axes.transData)
    for left, (header, *texts) in zip(lefts, columns, strict=True):
        axes.text(left, -0.6, header, va="bottom", style="italic", transform=inches_and_rows)
        for row, text in enumerate(texts):
            axes.text(left, row, text, va="center", transform=inches_and_rows)
    stripe_left = (EDGE - axes_left) / _BARS_WIDTH
    for row in range(0, rows, 2):
        axes.axhspan(row - 0.5, row + 0.5, stripe_left, color="#f2f2f2", lw=0, zorder=0, clip_on=False)
    return sheet, axes
