"""Which columns of a chosen set earn their place.

A column does if every part of the set that holds it adds more to the rest than the best of all such parts
would by luck. Testing it alone is not enough: the best pair of noise was chosen for its interaction.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.association import (
    RESULT_ROWS,
    associate,
    association_scratch,
    evidence,
    tests_for,
)
from salexp.kernels.lanes import LANES, lane_array
from salexp.tables.dataset import Dataset
from salexp.tables.strata import cells_of, in_mixed_strata

_MOST_COLUMNS_IN_PARTS = 6  # in a larger set, only single columns and the whole are tested
_MOST_CELLS = 1 << 19  # over all strata; a larger table is too sparse to show anything


class Verdict(NamedTuple):
    """The test of one column."""

    others: tuple[int, ...]  # the columns that it was tested given
    evidence: float  # -ln of its p-value, adjusted for the search; negative if that would be above 1
    is_supported: bool


def verdicts(data: Dataset, columns: Sequence[int], alpha: float, largest_part: int) -> dict[int, Verdict]:
    """Drop the weakest column until the rest pass. The search chose up to `largest_part` columns at once."""
    # As in the stepwise search, single columns have half of alpha, unless there can be nothing else.
    halving = math.log(min(largest_part, 2))

    @cache
    def tested(part: tuple[int, ...], kept: tuple[int, ...]) -> float:
        return adjusted_evidence(data, part, [column for column in kept if column not in part]) - halving

    kept, found = tuple(columns), {}
    while kept:
        most = min(largest_part, len(kept))
        sizes = range(1, most + 1) if len(kept) <= _MOST_COLUMNS_IN_PARTS else {1, most}
        parts = [part for size in sizes for part in combinations(kept, size)]
        for column in kept:
            least = min(tested(part, kept) for part in parts if column in part)
            others = tuple(other for other in kept if other != column)
            found[column] = Verdict(others=others, evidence=least, is_supported=least >= -math.log(alpha))
        weakest = min(kept, key=lambda column: (found[column].evidence, tested((column,), kept)))
        if found[weakest].is_supported:
            break
        kept = found[weakest].others
    return found


def adjusted_evidence(
    data: Dataset, columns: Sequence[int], others: Sequence[int] = (), in_p: np.ndarray | None = None
) -> float:
    """-ln of the p-value for what `columns` add to `others`, times the number of sets like them."""
    sets = math.comb(len(data.names) - len(others), len(columns))
    return evidence_of(data, columns, others, data.in_p if in_p is None else in_p) - math.log(sets)


def evidence_of(data: Dataset, columns: Sequence[int], others: Sequence[int], in_p: np.ndarray) -> float:
    """-ln of the p-value for what `columns` add to `others`, on the rows that are complete for both."""
    rows = np.flatnonzero(data.is_complete([*others, *columns]))
    groups = cells_of(data.codes(others)[rows])
    strata = cells_of(np.column_stack([groups, data.strata[rows]]))
    is_mixed = in_mixed_strata(strata, in_p[rows])
    if not is_mixed.any():
        return 0.0
    rows, strata = rows[is_mixed], cells_of(strata[is_mixed, None])
    cells = cells_of(data.codes(columns)[rows])
    height, width = int(strata.max()) + 1, int(cells.max()) + 1
    if height * width > _MOST_CELLS:
        return 0.0
    table, group_of = lane_array(2 * height * width), np.zeros(height, np.int64)
    table[::LANES] = np.bincount(2 * (strata * width + cells) + ~in_p[rows], minlength=2 * height * width)
    group_of[strata] = groups[is_mixed]
    first_stratum = np.flatnonzero(np.diff(group_of, prepend=-1, append=-1))

    given, out = int(data.strata.max()) + 1, lane_array(RESULT_ROWS, np.float64)
    tests, scratch = tests_for(given, len(in_p)), association_scratch(given, width)
    for test in range(tests):
        associate(table, height, width, first_stratum, test, scratch, out)
    return evidence(out, tests, 0)
