"""Drawings of the tables in `tables`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from salexp.models.divergences import kl
from salexp.plots.marks import log10_of, numbers
from salexp.plots.scales import Scale, show_decades
from salexp.plots.sheet import INK, SMALL, TYPE, Entry, Sheet, key, look

ASPECT = 0.62
_CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def subsets(sheet: Sheet, rows: pd.DataFrame) -> None:
    titles = {"kl": "KL divergence (nats)", "chernoff": "Chernoff inf. (nats)"}
    sizes = rows.groupby("size")["size"]
    across = rows["size"] + 0.7 * ((sizes.cumcount() + 0.5) / sizes.transform("size") - 0.5)
    styles: dict[bool, dict[str, Any]] = {
        True: look(0) | {"ls": ""},
        False: look(1) | {"ls": "", "mfc": "white", "ms": 3},
    }
    for axes, (name, title) in zip(sheet.panels(["", ""], ASPECT), titles.items(), strict=True):
        axes.axhline(rows[f"{name}_of_all"].iloc[0], color=INK, lw=0.8, dashes=(5, 2))
        for contains, style in styles.items():
            chosen = rows["contains_salient"] == contains
            axes.plot(across[chosen], rows[name][chosen], **style)
        axes.set(xlabel="columns in the subset", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    sheet.legend(
        [
            (key(**styles[True]), "contains S"),
            (key(**styles[False]), "lacks a column of S"),
            (key(dashes=(5, 2)), "all d columns"),
        ]
    )


def exponents(sheet: Sheet, rows: pd.DataFrame) -> None:
    axes, entries = _log_curves(sheet, rows, "k", "exponent", "decoder", "exponent B (nats per row)")
    ceiling = rows.drop_duplicates("k").sort_values("k")
    line = axes.plot(ceiling["k"], log10_of(ceiling, "empty_cell_cost"), color=INK, lw=1.1, dashes=(5, 2))
    sheet.legend([*entries, (line[0], "the cost of one empty cell, −ln(1 − A⁻ᵏ)")])


def agreement(sheet: Sheet, rows: pd.DataFrame) -> None:
    sizes = rows.groupby("path")["n"].agg(lambda n: "–".join(map(str, sorted({n.min(), n.max()}))))
    rows = rows.assign(path=[f"n {path}, {sizes[path]}" for path in rows["path"]])
    axes, entries = _log_curves(sheet, rows, "family.delta", "p_error", "path", "chance of disagreeing")
    axes.set_xlabel("δ, the gap between P and Q")
    sheet.legend([*entries, (key(marker="|", ms=7, ls=""), "95% interval")])


def timing(sheet: Sheet, rows: pd.DataFrame) -> None:
    swept = max(("d", "k", "n"), key=lambda size: rows[size].nunique())
    sheet.note(", ".join(f"{size} = {rows[size].iloc[0]}" for size in ("n", "d", "k") if size != swept))
    sheet.legend(_log_curves(sheet, rows, swept, "seconds", "decoder", "time of a trial (s)")[1])


def simplex(sheet: Sheet, rows: pd.DataFrame) -> None:
    row = rows.iloc[0]
    p, q, w = (np.array([row[f"{name}{i}"] for i in range(3)]) for name in "pqw")
    tall = 0.8 * (sheet.width - 1)
    axes = sheet.axes(0.5, sheet.width - 1, tall)
    sheet.depth += tall + 0.05
    axes.set(aspect="equal", xlim=(-0.05, 1.05), ylim=(-0.08, 0.95))
    axes.set_axis_off()
    axes.fill(*_CORNERS.T, fill=False, lw=0.6)
    for corner, shift, name in zip(_CORNERS, (-0.05, -0.05, 0.04), "012", strict=True):
        axes.text(corner[0], corner[1] + shift, f"symbol {name}", size=SMALL, ha="center", va="center")
    laws = np.array([(i, j, 120 - i - j) for i in range(1, 119) for j in range(1, 120 - i)]) / 120
    across, up = (laws @ _CORNERS).T
    levels = row["mld_term"] * np.array([1.1, 1.5, 2.2, 3.5])
    axes.tricontour(across, up, (kl(p, laws) + kl(q, laws)) / 2, levels, colors="#bbbbbb", linewidths=0.5)
    # The symmetrised divergence is the integral of Fisher information along this path.
    blends = p * (q / p) ** np.linspace(0, 1, 50)[:, None]
    solid = axes.plot(*(blends / blends.sum(axis=1, keepdims=True) @ _CORNERS).T, color=look(0)["color"])
    dashed = axes.plot(*(np.array([p, w, q]) @ _CORNERS).T, color=INK, lw=1.1, dashes=(3, 1.5))
    for law, name, offset in ((p, r"$\hat P$", (-2, 6)), (q, r"$\hat Q$", (-11, 0)), (w, "$W^*$", (-14, 3))):
        axes.plot(*law @ _CORNERS, "o", color="black", ms=4)
        axes.annotate(name, law @ _CORNERS, offset, textcoords="offset points", size=TYPE)
    sheet.legend(
        [
            (solid[0], f"ESD term, ½D(P̂‖Q̂) + ½D(Q̂‖P̂) = {row['esd_term']:.3f} nats"),
            (dashed[0], f"MLD term, ½D(P̂‖W*) + ½D(Q̂‖W*) = {row['mld_term']:.3f} nats"),
            (key(color="#bbbbbb", lw=0.5), "levels of the MLD term for other W"),
        ]
    )


def _log_curves(
    sheet: Sheet, rows: pd.DataFrame, x: str, y: str, hue: str, title: str
) -> tuple[Axes, list[Entry]]:
    (axes,), scale, entries = sheet.panels([""], ASPECT), Scale.of(rows, x), []
    for index, (name, curve) in enumerate(rows.sort_values(x).groupby(hue)):
        places = scale.places(curve)
        line = axes.plot(places, np.where(numbers(curve, y) > 0, log10_of(curve, y), np.nan), **look(index))[
            0
        ]
        if "ci_low" in curve:
            axes.vlines(
                places, log10_of(curve, "ci_low"), log10_of(curve, "ci_high"), line.get_color(), lw=0.8
            )
        entries.append((line, str(name)))
    scale.dress(axes.xaxis)
    show_decades(axes.yaxis)
    axes.set_ylabel(title)
    return axes, list(entries)


PANELS: dict[str, Callable[[Sheet, pd.DataFrame], None]] = {
    panel.__name__: panel for panel in (subsets, exponents, agreement, timing, simplex)
}
