"""The columns of the results table, and what a reader of the table needs to know about them."""

import math

lazy import pandas as pd

from salexp._util.parameters import show
from salexp.bounds.columns import COLUMNS as THEORY_COLUMNS
from salexp.estimators.registry import METHODS
from salexp.planning.regimes import REGIMES

NAMES = ("family", "decoder", "method", "n", "d", "k", "seed")
MEASURED = ("trials", "errors", "p_error", "ci_low", "ci_high", "mean_overlap")
MAIN_BOUNDS = THEORY_COLUMNS[:6]
OVERLAP_INTERVAL = ("overlap_ci_low", "overlap_ci_high")
DETAILS = (
    "status",
    "log10_p_error",
    "log10_ci_low",
    "log10_ci_high",
    "relative_error",
    "mean_false",
    *THEORY_COLUMNS[6:],
    *OVERLAP_INTERVAL,
    "cell",
)
RESULTS = (*MEASURED, *MAIN_BOUNDS, *DETAILS)

# For each value of the `regime` column, the size that follows from n.
SIZE_FOLLOWING_N = {name: regime.growing for name, regime in REGIMES.items() if regime.growing}
# The values of the `method` column whose rates have no sampling error.
EXACT_METHODS = tuple(name for name, method in METHODS.items() if method.is_exact)
# Columns that give the version of a cell's random draws, where a table holds several.
VERSIONS = ("stream", *(key for method in METHODS.values() for key in method.versions))


def with_every_bound(frame: pd.DataFrame) -> pd.DataFrame:
    """The table, with an empty column for any of the theory's, or any that a release did not write."""
    optional = ("mean_false", *OVERLAP_INTERVAL, *THEORY_COLUMNS)
    return frame.assign(**{name: math.nan for name in optional if name not in frame})


def values_in(column: pd.Series) -> list[object]:
    """Plain Python values, with None for an empty one."""
    empty = column.array.isna()
    return [None if empty[place] else value for place, value in enumerate(column.tolist())]


def sort_key(value: object) -> tuple[int, float | str]:
    """The order of a column's values: empty ones, then numbers, then text."""
    if isinstance(value, int | float):
        return 1, value
    return (0, 0) if value is None else (2, show(value))
