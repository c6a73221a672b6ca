"""Whether values are missing more often in one class, as when the classes were typed in different batches."""

import math
from collections.abc import Sequence

import numpy as np

from salexp.tables.names import listed

_LEVEL = 0.001


def unequal_missingness(
    is_missing: np.ndarray, n_p: int, names: Sequence[str], classes: tuple[str, str]
) -> str | None:
    """A note on ``is_missing[column, row]``, if the classes differ over all columns or in some."""
    rows = is_missing.shape[1]
    # A row's calls often fail together, so the overall test is on each row's total.
    series = is_missing.sum(axis=0, keepdims=True)
    series = series / series.max()
    overall = _differs(series[:, :n_p].mean(axis=1), series.mean(axis=1), series.var(axis=1), n_p, rows)[0]
    rates, in_p = is_missing.mean(axis=1), is_missing[:, :n_p].mean(axis=1)
    own = _differs(in_p, rates, rates * (1 - rates), n_p, rows)
    if not (overall or own.any()):
        return None
    columns = np.arange(len(names)) if overall else np.flatnonzero(own)
    shares = [part.mean() for part in np.split(is_missing[columns], [n_p], axis=1)]
    return (
        f"missingness differs between the classes: {shares[0]:.1%} of values in {classes[0]} and "
        f"{shares[1]:.1%} in {classes[1]}, over {listed(names[column] for column in columns.tolist())}"
    )


def _differs(in_p: np.ndarray, mean: np.ndarray, variance: np.ndarray, n_p: int, rows: int) -> np.ndarray:
    """By Bernstein's inequality for means of values from 0 to 1, at a level shared among them."""
    smaller, excess = min(n_p, rows - n_p), n_p * np.abs(in_p - mean)
    spread = variance * smaller * (1 - smaller / rows)
    return excess**2 > 2 * (spread + excess / 3) * math.log(len(mean) / _LEVEL)
