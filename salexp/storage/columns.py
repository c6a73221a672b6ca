"""The columns of the results table, and what a reader of the table needs to know about them."""

from salexp._util.parameters import show
from salexp.bounds.columns import COLUMNS as THEORY_COLUMNS
from salexp.planning.regimes import DERIVED

NAMES = ("family", "decoder", "method", "n", "d", "k", "seed")
MEASURED = ("trials", "errors", "p_error", "ci_low", "ci_high", "mean_overlap")
DETAILS = ("log10_p_error", "log10_ci_low", "log10_ci_high", "relative_error")
RESULTS = (*MEASURED, *THEORY_COLUMNS[:6], "status", *DETAILS, *THEORY_COLUMNS[6:], "cell")

# For each value of the `regime` column, the size that follows from n.
SIZE_FOLLOWING_N = DERIVED
# The values of the `method` column whose rates have no sampling error.
EXACT_METHODS = ("exact",)


def sort_key(value: object) -> tuple[int, float | str]:
    """The order of a column's values: empty ones, then numbers, then text."""
    if isinstance(value, int | float):
        return 1, value
    return (0, 0) if value is None else (2, show(value))
