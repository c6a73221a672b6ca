"""Independent salient columns that are all alike, whose tables shrink to sums over types.

Such columns tell of the class only through how many of them show each likelihood ratio. So the cells of any
of their subsets merge into a few strata, and all subsets of one size are the same.
"""

import numpy as np

from salexp._util.numerics import log
from salexp.models.caching import by_laws, cached
from salexp.models.counts import all_types, count_types, log_chances
from salexp.models.model import Model, rounded

MAX_STRATA_CELLS = 1 << 21


@cached(by_laws)
def are_alike(model: Model) -> bool:
    """Whether the salient columns are independent and alike, with few enough strata to list."""
    first, *others = model.nodes[: model.k]
    return (
        model.independent_salient
        and all(np.array_equal(first.laws, node.laws) for node in others)
        and count_strata(model, model.k) * model.alphabet <= MAX_STRATA_CELLS
    )


def count_strata(model: Model, columns: int) -> int:
    """How many strata that many of the salient columns have."""
    return count_types(columns, _merged_column(model).shape[1])


def strata(model: Model, columns: int) -> np.ndarray:
    """P and Q on that many of the salient columns, as ``[class, stratum]``.

    Examples
    --------
    >>> from salexp.models.families import product
    >>> strata(product(d=100, k=30), 2).round(4).tolist()
    [[0.5625, 0.375, 0.0625], [0.25, 0.5, 0.25]]
    """
    column = _merged_column(model)
    types = all_types(columns, column.shape[1])
    masses = np.exp([log_chances(types, law) for law in column])
    return masses / masses.sum(axis=1, keepdims=True)


def _merged_column(model: Model) -> np.ndarray:
    """One column's laws, with the symbols that share a likelihood ratio taken as one."""
    laws = model.nodes[0].laws
    p, q = laws[:, laws.any(axis=0)]
    _, group = np.unique(rounded(log(p) - log(q)), return_inverse=True)
    return np.array([np.bincount(group, p), np.bincount(group, q)])
