"""The bounds that a plot can show, and what the legend says of each."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from salexp.plots.frames import numbers

if TYPE_CHECKING:
    import pandas as pd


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
NONE_KNOWN = "none known for this decoder, model and ratio"
# The column with the n at which a theorem starts or stops being informative.
_BITES = {"theorem3": ("theorem3_from_n", "from"), "theorem5": ("theorem5_to_n", "up to")}


def is_true(rows: "pd.DataFrame", column: str) -> np.ndarray:
    """A column of flags, whether pandas read them as such or as text."""
    return (rows[column].astype(str).str.lower() == "true").to_numpy(bool)


def unguaranteed(rows: "pd.DataFrame") -> np.ndarray:
    """Where the printed Theorem 5 says something that may be false."""
    return ~is_true(rows, "theorem5_printed_valid") & (numbers(rows, "theorem5_printed") > 0)


def bound_label(name: str, curves: Mapping[str, "pd.DataFrame"]) -> str:
    """A bound's label, saying where it is vacuous and at which n it bites. `curves` are keyed by label."""
    bound = BOUND_LINES[name]
    known = {text: rows[rows[bound.column].notna()] for text, rows in curves.items()}
    known = {text: rows for text, rows in known.items() if len(rows)}
    if not known:
        return f"{bound.label}: {NONE_KNOWN}"
    values = np.concatenate([numbers(rows, bound.column) for rows in known.values()])
    vacuous, trivial = (values <= 0, 0) if bound.side == "lower" else (values >= 1, 1)
    notes = []
    if vacuous.any() and bound.side != "neither":
        notes.append(f"{'everywhere' if vacuous.all() else 'partly'} vacuous (= {trivial})")
        if name in _BITES:
            notes.append(_where_it_bites(known, *_BITES[name]))
    if len(known) < len(curves):
        notes.append("some curves have none")
    return f"{bound.label}: {'; '.join(notes)}" if notes else bound.label


def _where_it_bites(curves: Mapping[str, "pd.DataFrame"], column: str, preposition: str) -> str:
    sizes = {text: np.unique(numbers(rows, column)) for text, rows in curves.items()}
    distinct = np.unique(np.concatenate(list(sizes.values())))
    biting = distinct[distinct >= 1]
    if not len(biting):
        return "bites at no n"
    start = f"bites {preposition} n = "
    if len(distinct) == 1:
        return start + size_text(biting[0])
    if len(distinct) <= 6 and (listed := _sizes_by_curve(sizes)):
        return start + listed
    span = "–".join(dict.fromkeys(map(size_text, biting[[0, -1]])))
    never = "; in some, never" if len(biting) < len(distinct) else ""
    return f"{start}{span}, depending on the cell{never}"


def _sizes_by_curve(sizes: Mapping[str, np.ndarray]) -> str | None:
    """As in "20 (esd), 15 (mld)": each n with what its curves' labels share, if that tells them apart."""
    shared: dict[str, tuple[str, ...]] = {}
    for text, own in sizes.items():
        if len(own) > 1:
            return None
        n, words = size_text(own[0]) if own[0] >= 1 else "none", text.split(", ")
        shared[n] = tuple(word for word in shared.get(n, words) if word in words)
    if not all(shared.values()) or len(set(shared.values())) < len(shared):
        return None
    return ", ".join(f"{n}\N{NO-BREAK SPACE}({', '.join(words)})" for n, words in shared.items())


def size_text(n: float) -> str:
    """A number of rows, in few digits."""
    return f"{n:.0f}" if n < 1e7 else f"{n:.3g}".replace("inf", "∞")
