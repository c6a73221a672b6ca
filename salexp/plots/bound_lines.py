"""The bounds that a plot can show, and what the legend says of each."""

from typing import Literal, NamedTuple

import numpy as np
lazy import pandas as pd

from salexp.plots.frames import numbers


class BoundLine(NamedTuple):
    """One choice of `view.bounds`."""

    column: str
    label: str  # for the legend
    side: Literal["upper", "lower", "neither"]  # of the error; a leading term is on neither
    dashes: tuple[float, ...]  # the lengths of ink and gap in turn


BOUND_LINES = {
    "theorem3": BoundLine(
        column="theorem3_bound", label="Theorem 3, upper bound", side="upper", dashes=(5, 2)
    ),
    "upper": BoundLine(column="upper_bound", label="best upper bound", side="upper", dashes=(2.5, 1.5)),
    "rate": BoundLine(
        column="theorem3_rate",
        label="Theorem 3's leading term, not a bound",
        side="neither",
        dashes=(6, 1.5, 1, 1.5, 1, 1.5),
    ),
    "theorem5": BoundLine(
        column="theorem5_bound", label="corrected Theorem 5, lower bound", side="lower", dashes=(1, 1.3)
    ),
    "lower": BoundLine(column="lower_bound", label="best lower bound", side="lower", dashes=(9, 2)),
    "printed": BoundLine(
        column="theorem5_printed",
        label="Theorem 5 as printed in its proof",
        side="lower",
        dashes=(5, 1.5, 1, 1.5),
    ),
    "stated": BoundLine(
        column="theorem5_stated",
        label="Theorem 5 as stated, not always a bound",
        side="lower",
        dashes=(3, 1, 3, 3),
    ),
}
_ONE_LINE = 54  # letters, in a legend as wide as a journal's column
NONE_KNOWN = "none known for this decoder, model and ratio"
# The column with the n at which a theorem starts or stops being informative, and on which side it is not.
_BITES = {"theorem3": ("theorem3_from_n", "<"), "theorem5": ("theorem5_to_n", ">")}


def is_true(rows: pd.DataFrame, column: str) -> np.ndarray:
    """A column of flags, whether pandas read them as such or as text."""
    return (rows[column].astype(str).str.lower() == "true").to_numpy(bool)


def unguaranteed(rows: pd.DataFrame) -> np.ndarray:
    """Where the printed Theorem 5 says something that may be false."""
    return ~is_true(rows, "theorem5_printed_valid") & (numbers(rows, "theorem5_printed") > 0)


def bound_label(name: str, rows: pd.DataFrame) -> str:
    """A bound's label, with a few words on where it is vacuous or unknown."""
    bound = BOUND_LINES[name]
    known = rows[rows[bound.column].notna()]
    if known.empty:
        return f"{bound.label}: {NONE_KNOWN}"
    values = numbers(known, bound.column)
    vacuous = values <= 0 if bound.side == "lower" else values >= 1
    lacking = "; not for all" if len(known) < len(rows) else ""
    if bound.side == "neither" or not vacuous.any():
        return bound.label + lacking
    sizes = _vacuous_sizes(name, known)
    if sizes and len(label := f"{bound.label}: {sizes}{lacking}") <= _ONE_LINE:
        return label
    return f"{bound.label}: {'vacuous' if vacuous.all() else 'partly vacuous'}{lacking}"


def _vacuous_sizes(name: str, rows: pd.DataFrame) -> str | None:
    """As in "vacuous at n < 15–20", where the rows differ; None unless the bound bites at some n in each."""
    if name not in _BITES:
        return None
    column, side = _BITES[name]
    sizes = numbers(rows, column)
    if not (np.isfinite(sizes) & (sizes >= 1)).all():
        return None
    return f"vacuous at n {side} {'–'.join(dict.fromkeys(map(size_text, [sizes.min(), sizes.max()])))}"


def size_text(n: float) -> str:
    """A number of rows, in few digits."""
    return f"{n:.0f}" if n < 1e7 else f"{n:.3g}".replace("inf", "∞")
