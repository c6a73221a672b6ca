"""Whether values are missing more often in one class, as when the classes were typed in different batches."""

import math
from collections.abc import Sequence

import numpy as np

from salexp._util.numerics import column_counts
from salexp.tables.dataset import Missing
from salexp.tables.names import listed

_LEVEL = 0.001


def missingness_note(missing: Missing) -> str:
    """What became of the missing values, with a place for the names of their columns."""
    if missing == "ignore":
        return "ignored the missing values in {}; decode counts them with missing=symbol"
    return "a missing value is a symbol of its own in {}; drop columns with exclude="


def unequal_missingness(
    is_missing: np.ndarray, n_p: int, names: Sequence[str], classes: tuple[str, str]
) -> str | None:
    """A note on ``is_missing[row, column]``, if the classes differ over all columns or in some."""
    gaps = np.array([column_counts(part) for part in np.split(is_missing, [n_p])])
    return unequal_totals(gaps, column_counts(is_missing.T), n_p, names, classes)


def unequal_totals(
    gaps: np.ndarray, gaps_of_rows: np.ndarray, n_p: int, names: Sequence[str], classes: tuple[str, str]
) -> str | None:
    """The same from the numbers of missing values, as ``gaps[class, column]`` and for each row."""
    rows = len(gaps_of_rows)
    # A row's calls often fail together, so the overall test is on each row's total.
    series = gaps_of_rows[None] / gaps_of_rows.max()
    overall = _differs(series[:, :n_p].mean(axis=1), series.mean(axis=1), series.var(axis=1), n_p, rows)[0]
    rates = gaps.sum(axis=0) / rows
    own = _differs(gaps[0] / n_p, rates, rates * (1 - rates), n_p, rows)
    if not (overall or own.any()):
        return None
    columns = np.arange(len(names)) if overall else np.flatnonzero(own)
    shares = gaps[:, columns].mean(axis=1) / [n_p, rows - n_p]
    return (
        f"missingness differs between the classes: {shares[0]:.1%} of values in {classes[0]} and "
        f"{shares[1]:.1%} in {classes[1]}, over {listed(names[column] for column in columns.tolist())}"
    )


def _differs(in_p: np.ndarray, mean: np.ndarray, variance: np.ndarray, n_p: int, rows: int) -> np.ndarray:
    """By Bernstein's inequality for means of values from 0 to 1, at a level shared among them."""
    smaller, excess = min(n_p, rows - n_p), n_p * np.abs(in_p - mean)
    spread = variance * smaller * (1 - smaller / rows)
    return excess**2 > 2 * (spread + excess / 3) * math.log(len(mean) / _LEVEL)
