"""Drawings of the claims' tables that hold no error rates. Each adds its panels and legend to a sheet."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from salexp.models.divergences import kl
from salexp.plots.decades import show_decades
from salexp.plots.frames import numbers
from salexp.plots.scales import AxisScale
from salexp.plots.sheet import Sheet
from salexp.plots.style import (
    COLOURS,
    INK,
    INTERVAL,
    LARGE,
    decoder_colour,
    decoder_options,
    legend_line,
    series_options,
)

ASPECT = 0.62  # a panel's height over its width
_CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])  # a law on three symbols lies at law @ _CORNERS
_GREY = "#bbbbbb"


def draw_subsets(sheet: Sheet, rows: pd.DataFrame) -> None:
    """The divergences of every subset of columns, against its size."""
    titles = {"kl": "KL divergence (nats)", "chernoff": "Chernoff inf. (nats)"}
    sizes = rows.groupby("size")["size"]
    x = rows["size"] + 0.7 * ((sizes.cumcount() + 0.5) / sizes.transform("size") - 0.5)  # side by side
    contains = rows["contains_salient"]
    for axes, (column, title) in zip(sheet.panels(["", ""], ASPECT), titles.items(), strict=True):
        y = rows[column]
        axes.plot(x[contains], y[contains], "o", c=COLOURS[0], label="contains S")
        axes.plot(x[~contains], y[~contains], "s", c=COLOURS[1], mfc="w", ms=3, label="lacks a column of S")
        whole = rows[f"{column}_of_all"].iloc[0]
        axes.axhline(whole, color=INK, lw=0.8, dashes=(5, 2), zorder=1, label="all d columns")
        axes.set(xlabel="columns in the subset", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    sheet.legend(axes.lines)


def draw_exponents(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Each decoder's exponent against k, beside the cost of an empty cell."""
    axes = _log_curves(sheet, rows, x="k", y="exponent", hue="decoder", title="exponent B (nats per row)")
    costs = rows.drop_duplicates("k").sort_values("k")
    x, y = numbers(costs, "k"), _positive(costs, "empty_cell_cost")
    axes.plot(x, y, color=INK, dashes=(5, 2), label="the cost of one empty cell, −ln(1 − A⁻ᵏ)")
    sheet.legend(axes.lines)


def draw_agreement(sheet: Sheet, rows: pd.DataFrame) -> None:
    """How often two decoders disagree as P nears Q, along each path of sample sizes."""
    sizes = rows.groupby("path")["n"].agg(lambda n: "–".join(map(str, sorted({n.min(), n.max()}))))
    rows = rows.assign(path=[f"n {path}, {sizes[path]}" for path in rows["path"]])
    axes = _log_curves(sheet, rows, x="family.delta", y="p_error", hue="path", title="chance of disagreeing")
    axes.set_xlabel("δ, the gap between P and Q")
    sheet.legend([*axes.lines, legend_line(**INTERVAL)])


def draw_timing(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Each decoder's time, against the size that was swept."""
    swept = max(("d", "k", "n"), key=lambda size: rows[size].nunique())
    sheet.text(", ".join(f"{size} = {rows[size].iloc[0]}" for size in ("n", "d", "k") if size != swept))
    axes = _log_curves(sheet, rows, x=swept, y="seconds", hue="decoder", title="time of a trial (s)")
    sheet.legend(axes.lines)


def draw_simplex(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Two laws on three symbols, and the paths between them that the two decoders measure."""
    row = rows.iloc[0]
    p, q, w = (np.array([row[f"{name}{i}"] for i in range(3)]) for name in "pqw")
    axes = _triangle(sheet)
    laws = np.array([(i, j, 120 - i - j) for i in range(1, 119) for j in range(1, 120 - i)]) / 120
    terms = (kl(p, laws) + kl(q, laws)) / 2
    levels = row["mld_term"] * np.array([1.1, 1.5, 2.2, 3.5])
    x, y = (laws @ _CORNERS).T
    axes.tricontour(x, y, terms, levels, colors=_GREY, linewidths=0.5)

    # The symmetrised divergence is the integral of Fisher information along this path.
    path = p * (q / p) ** np.linspace(0, 1, 50)[:, None]
    path /= path.sum(axis=1, keepdims=True)
    esd = f"ESD term, ½D(P̂‖Q̂) + ½D(Q̂‖P̂) = {row['esd_term']:.3f} nats"
    mld = f"MLD term, ½D(P̂‖W*) + ½D(Q̂‖W*) = {row['mld_term']:.3f} nats"
    axes.plot(*(path @ _CORNERS).T, color=decoder_colour("esd"), lw=1.5, label=esd)
    axes.plot(*(np.array([p, w, q]) @ _CORNERS).T, color=decoder_colour("mld"), dashes=(3, 1.5), label=mld)
    sheet.legend([*axes.lines, legend_line("levels of the MLD term for other W", color=_GREY, lw=0.5)])
    for law, name, offset in ((p, r"$\hat P$", (-2, 6)), (q, r"$\hat Q$", (-11, 0)), (w, "$W^*$", (-14, 3))):
        axes.plot(*law @ _CORNERS, "o", color="black", ms=4)
        axes.annotate(name, law @ _CORNERS, offset, textcoords="offset points", size=LARGE)


def _triangle(sheet: Sheet) -> Axes:
    axes = sheet.axes(left=0.5, width=sheet.width - 1, height=0.8 * (sheet.width - 1), below=0.05)
    axes.set(aspect="equal", xlim=(-0.05, 1.05), ylim=(-0.08, 0.95))
    axes.set_axis_off()
    axes.fill(*_CORNERS.T, fill=False, lw=0.6)
    for symbol, (x, y) in enumerate(_CORNERS):
        axes.text(x, y + 0.04 if y > 0 else y - 0.05, f"symbol {symbol}", ha="center", va="center")
    return axes


def _log_curves(sheet: Sheet, rows: pd.DataFrame, *, x: str, y: str, hue: str, title: str) -> Axes:
    """One panel of `y` on a logarithmic axis, with a labelled line for each value of `hue`."""
    (axes,) = sheet.panels([""], ASPECT)
    AxisScale.of(rows, x).label_axis(axes.xaxis)
    show_decades(axes.yaxis)
    axes.set_ylabel(title)
    curves = dict(list(rows.sort_values(x).groupby(hue)))
    styles = decoder_options(list(curves)) if hue == "decoder" else map(series_options, range(len(curves)))
    for (name, curve), options in zip(curves.items(), styles, strict=True):
        places = numbers(curve, x)
        axes.plot(places, _positive(curve, y), label=name, **options)
        if "ci_low" in curve:
            axes.vlines(
                places, _positive(curve, "ci_low"), numbers(curve, "ci_high"), options["color"], lw=0.8
            )
    return axes


def _positive(rows: pd.DataFrame, column: str) -> np.ndarray:
    """With a gap for 0, which has no place on a logarithmic axis."""
    values = numbers(rows, column)
    return np.where(values > 0, values, np.nan)


PANELS = {
    "subsets": draw_subsets,
    "exponents": draw_exponents,
    "agreement": draw_agreement,
    "timing": draw_timing,
    "simplex": draw_simplex,
}
