"""The table of a decoded set: how often each class shows each combination of symbols."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from salexp.errors import InputError
from salexp.plots.labels import shorten
from salexp.plots.sheet import EDGE, Sheet, text_height
from salexp.plots.style import COLOURS, fit_text, house_style, text_width

MAX_COMBINATIONS = 36
_ROW_HEIGHT, _BARS_WIDTH = 0.2, 3.0  # inches


@house_style()
def contingency_figure(
    counts: np.ndarray,
    names: Sequence[str],
    symbols: Sequence[Sequence[str]],
    classes: Sequence[str],
    title: str,
) -> Figure:
    """Bars for each class's share of rows in every occupied cell, or in those where the classes differ most.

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
    """
    shape = np.shape(counts)
    if shape != (2, *map(len, symbols)) or len(names) != len(symbols):
        raise InputError(f"counts of shape {shape} do not fit 2 classes and the symbols of {list(names)}")
    flat = np.reshape(counts, (2, -1))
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
        bars = axes.barh(places, shares[side, shown], height=0.4, color=COLOURS[side], label=label)
        axes.bar_label(bars, [f"{count:,}" for count in flat[side, shown]], size=5.5, padding=2)
    axes.set(xlim=(0, 1.15 * max(shares.max(), 1e-9)), xlabel="share of the class (%), and rows")
    sheet.legend(axes.containers)  # type: ignore[arg-type]
    if len(shown) < len(occupied):
        rest = " and ".join(f"{100 - share:.3g}%" for share in shares[:, shown].sum(axis=1))
        sheet.text(
            f"The {len(shown)} of {len(occupied):,} occupied cells in which the shares differ most. "
            f"The others hold {rest} of the two classes."
        )
    return sheet.finish()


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
