"""Where a row is drawn, and the marks on rows that are no plain estimate."""

import numpy as np
lazy import pandas as pd

from salexp.plots.frames import log10_of, numbers
lazy from salexp.plots.style import LineOptions

_UPPER_LIMIT = {"label": "no errors seen: the 95% upper limit", "marker": "v", "mfc": "white", "ms": 4.5}
_LOWER_LIMIT = _UPPER_LIMIT | {"label": "no errors seen: the 95% lower limit", "marker": "^"}
_ZERO = {"label": "exactly 0: never errs", "marker": "$0$", "ms": 5, "mew": 0.3}
_PARTIAL = {"label": "partial: the run did not finish", "marker": "o", "mfc": "none", "ms": 8, "mew": 0.6}
_UNRESOLVED = {"label": "unresolved: no estimate", "marker": "$?$", "ms": 6, "mew": 0.3}


def heights(rows: pd.DataFrame, column: str, measure: str) -> np.ndarray:
    """Where a column of probabilities lies on the axis of a measure of the error; NaN where it cannot."""
    logs = log10_of(rows, column)
    values = {
        "error": logs,
        "linear": 10 ** np.minimum(logs, 1),  # a leading term can be too large for a float
        "slope": -np.log(10) * logs / numbers(rows, "n"),
    }[measure]
    return np.where(np.isfinite(values), values, np.nan)


def is_approximate(rows: pd.DataFrame) -> np.ndarray:
    """Where the rate is an approximation, and its interval a lower and an upper bound."""
    return rows["status"].to_numpy() == "approximate"


def is_limit(rows: pd.DataFrame) -> np.ndarray:
    """Where sampling met no error, and so gives only an upper limit."""
    none_seen = np.isneginf(log10_of(rows, "p_error")) & ~is_approximate(rows)
    return none_seen & np.isfinite(log10_of(rows, "ci_high"))


def row_marks(rows: pd.DataFrame, measure: str) -> list[tuple[LineOptions, np.ndarray]]:
    """Each mark that some of the rows take, and a mask of those rows."""
    marks = []
    if measure != "overlap":
        marks.append((_LOWER_LIMIT if measure == "slope" else _UPPER_LIMIT, is_limit(rows)))
        marks.append((_ZERO, np.isneginf(log10_of(rows, "ci_high"))))
    marks.append((_PARTIAL, rows["status"].to_numpy() == "partial"))
    marks.append((_UNRESOLVED, np.isnan(log10_of(rows, "p_error"))))
    return [(mark | {"ls": ""}, found) for mark, found in marks if found.any()]
