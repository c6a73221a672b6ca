"""What a row or a bound contributes to a plot, and the words that explain it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from salexp._util.parameters import show
from salexp.plots.view import BOUNDS

if TYPE_CHECKING:
    import pandas as pd

# The style of each kind of row that is not a plain estimate, and its legend.
MARKS: dict[str, tuple[dict[str, Any], str]] = {
    "limit": ({"marker": "v", "mfc": "white", "ms": 4.5}, "no errors seen: the 95% upper limit"),
    "zero": ({"marker": "$0$", "ms": 5, "mew": 0.3}, "exactly 0: never errs"),
    "partial": ({"marker": "o", "mfc": "none", "ms": 8, "mew": 0.6}, "partial: the run did not finish"),
    "unresolved": ({"marker": "$?$", "ms": 6, "mew": 0.3}, "unresolved: no estimate"),
}


def numbers(rows: "pd.DataFrame", column: str) -> np.ndarray:
    return rows[column].to_numpy(float, na_value=np.nan)


def log10_of(rows: "pd.DataFrame", column: str) -> np.ndarray:
    """−∞ for 0 and NaN for an empty value. The table's own logarithms come first: they never underflow."""
    with np.errstate(divide="ignore"):
        logs = np.log10(numbers(rows, column))
    stored = numbers(rows, f"log10_{column}") if f"log10_{column}" in rows else logs
    return np.where(np.isnan(stored), logs, stored)


def marked(rows: "pd.DataFrame") -> dict[str, np.ndarray]:
    """Which rows take each of `MARKS`."""
    rate, high = log10_of(rows, "p_error"), log10_of(rows, "ci_high")
    return {
        "limit": np.isneginf(rate) & np.isfinite(high),
        "zero": np.isneginf(high),
        "partial": (rows["status"] == "partial").to_numpy(bool),
        "unresolved": np.isnan(rate),
    }


def unguaranteed(rows: "pd.DataFrame") -> np.ndarray:
    """Where the printed Theorem 5 says something that may be false."""
    valid = rows["theorem5_printed_valid"].astype(str).str.lower() == "true"
    return ~valid.to_numpy(bool) & (numbers(rows, "theorem5_printed") > 0)


def vacuous(rows: "pd.DataFrame", name: str) -> np.ndarray:
    values = numbers(rows, BOUNDS[name].column)
    return values <= 0 if BOUNDS[name].side == "lower" else values >= 1


def bound_legend(name: str, curves: dict[str, "pd.DataFrame"]) -> str:
    """A bound's label, saying where it is vacuous and at which n it bites. `curves` are keyed by label."""
    bound = BOUNDS[name]
    having = {text: rows[rows[bound.column].notna()] for text, rows in curves.items()}
    having = {text: rows for text, rows in having.items() if len(rows)}
    if not having:
        return f"{bound.label}: none known for this decoder and model"
    empty = np.concatenate([vacuous(rows, name) for rows in having.values()])
    notes = []
    if empty.any() and bound.side:
        notes.append(f"{'everywhere' if empty.all() else 'partly'} vacuous (= {int(bound.side == 'upper')})")
    if notes and name in ("theorem3", "theorem5"):
        notes.append(_bite(name, having))
    if len(having) < len(curves):
        notes.append("some curves have none")
    return f"{bound.label}: {'; '.join(notes)}" if notes else bound.label


def _bite(name: str, curves: dict[str, "pd.DataFrame"]) -> str:
    column, word = ("theorem3_from_n", "from") if name == "theorem3" else ("theorem5_to_n", "up to")
    sizes = {text: np.unique(numbers(rows, column)) for text, rows in curves.items()}
    every = np.unique(np.concatenate(list(sizes.values())))
    real = every[every >= 1]
    if not len(real):
        return "bites at no n"
    if len(every) == 1:
        return f"bites {word} n = {_size(real[0])}"
    if len(every) <= 6 and all(len(own) == 1 for own in sizes.values()):
        # Curves that bite at one n are named by what their labels share.
        shared: dict[str, list[str]] = {}
        for text, own in sizes.items():
            words = text.split(", ")
            shared[_size(own[0])] = [w for w in shared.get(_size(own[0]), words) if w in words]
        if all(shared.values()) and len(set(map(tuple, shared.values()))) == len(shared):
            named = (f"{n}\N{NO-BREAK SPACE}({', '.join(words)})" for n, words in shared.items())
            return f"bites {word} n = {', '.join(named)}"
    span = "–".join(dict.fromkeys(map(_size, real[[0, -1]])))
    return f"bites {word} n = {span}, depending on the cell{'; in some, never' * (len(real) < len(every))}"


def _size(n: float) -> str:
    return "∞" if n == np.inf else "none" if not n >= 1 else show(int(n)) if n < 1e7 else f"{n:.3g}"
