"""Reading a column of the results table, whichever type pandas gave it."""

import numpy as np
lazy import pandas as pd

from salexp.storage.columns import values_in


def is_numeric(column: pd.Series) -> bool:
    """Whether every value is a number or empty. True and false are no numbers."""
    return all(isinstance(v, int | float | None) and not isinstance(v, bool) for v in values_in(column))


def numbers(rows: pd.DataFrame, column: str) -> np.ndarray:
    """Floats, with NaN for an empty value."""
    return rows[column].to_numpy(float, na_value=np.nan)


def log10_of(rows: pd.DataFrame, column: str) -> np.ndarray:
    """−∞ for 0 and NaN for an empty value. The table's own logarithms come first: they never underflow."""
    with np.errstate(divide="ignore"):
        logs = np.log10(numbers(rows, column))
    stored = numbers(rows, f"log10_{column}") if f"log10_{column}" in rows else logs
    return np.where(np.isnan(stored), logs, stored)
