"""The table of a decoded set: how often each class shows each combination of symbols."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from salexp.errors import InputError
from salexp.plots.drawing import house_style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_CELLS = 36
_ROW = 0.2  # inches for each cell
_LETTER = 0.062


def contingency_figure(
    counts: np.ndarray,
    names: Sequence[str],
    symbols: Sequence[Sequence[str]],
    classes: Sequence[str],
    title: str,
) -> "Figure":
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
    """
    from salexp.plots.sheet import BELOW, COLOURS, EDGE, LINE, SMALL, Sheet, literal, wrapped

    counts = np.asarray(counts)
    if counts.shape != (2, *map(len, symbols)) or len(names) != len(symbols):
        raise InputError(
            f"counts of shape {counts.shape} do not fit 2 classes and the symbols of {list(names)}"
        )
    flat = counts.reshape(2, -1)
    sizes = flat.sum(axis=1)
    shares = 100 * flat / np.maximum(sizes, 1)[:, None]
    occupied = np.flatnonzero(flat.any(axis=0))
    gaps = np.abs(shares[0] - shares[1])[occupied]
    cells = np.sort(occupied[np.argsort(-gaps, kind="stable")[:MAX_CELLS]])
    places = np.unravel_index(cells, counts.shape[1:])
    texts = [[_clipped(labels[i]) for i in place] for labels, place in zip(symbols, places, strict=True)]
    widths = [
        _LETTER * max([min(len(str(name)), 14) + 1, 8, *map(len, column)]) + 0.15
        for name, column in zip(names, texts, strict=True)
    ]
    lefts, bars, tall = EDGE + np.cumsum([0, *widths]), 3.0, _ROW * max(len(cells), 2)
    with house_style():
        sheet = Sheet(lefts[-1] + bars + 0.2)
        sheet.heading(title)
        headers = [
            wrapped(str(name), wide - 0.12, SMALL, 4) for name, wide in zip(names, widths, strict=True)
        ]
        sheet.depth += LINE * max(header.count("\n") + 1 for header in headers)
        axes, rows = sheet.axes(lefts[-1], bars, tall), np.arange(len(cells))
        sheet.depth += tall + BELOW
        entries = []
        for side, name in enumerate(classes):
            drawn = axes.barh(rows + 0.4 * side - 0.2, shares[side, cells], 0.4, color=COLOURS[side])
            axes.bar_label(drawn, [f"{count:,}" for count in flat[side, cells]], size=5.5, padding=2)
            entries.append((drawn, f"{name} ({sizes[side]:,} rows)"))
        style: dict[str, Any] = {"size": SMALL, "transform": axes.get_yaxis_transform()}
        for left, header, column in zip(lefts, headers, texts, strict=False):
            across = (left - lefts[-1]) / bars
            axes.text(across, -0.6, header, va="bottom", style="italic", **style)
            for row, text in enumerate(column):
                axes.text(across, row, literal(text), va="center", **style)
        for row in rows[::2]:
            axes.axhspan(
                row - 0.5,
                row + 0.5,
                (EDGE - lefts[-1]) / bars,
                color="#f2f2f2",
                lw=0,
                zorder=0,
                clip_on=False,
            )
        axes.set(xlim=(0, 1.15 * max(shares.max(), 1e-9)), ylim=(max(len(cells), 2) - 0.5, -0.5), yticks=[])
        axes.set_xlabel("share of the class (%), and rows")
        sheet.legend(entries)  # type: ignore[arg-type]
        if len(cells) < len(occupied):
            rest = " and ".join(f"{100 - share:.3g}%" for share in shares[:, cells].sum(axis=1))
            sheet.note(
                f"The {len(cells)} of {len(occupied):,} occupied cells in which the shares differ most. "
                f"The others hold {rest} of the two classes."
            )
        return sheet.finish()


def _clipped(label: object) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= 24 else f"{text[:14]}…{text[-9:]}"
