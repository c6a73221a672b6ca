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
    tests_apart,
)
from salexp.kernels.lanes import LANES, lane_array
from salexp.tables.dataset import Dataset
from salexp.tables.strata import cells_of, in_mixed_strata

ALPHA = 0.05  # the level for `supported`, where the decoder has none of its own

_MOST_COLUMNS_IN_PARTS = 6  # in a larger set, only single columns and the whole are tested
_MOST_CELLS = 1 << 19  # over all strata; a larger table is too sparse to show anything

Part = tuple[int, ...]


class Verdict(NamedTuple):
    """The test of one column."""

    others: Part  # the columns that it was tested given
    evidence: float  # -ln of its p-value, adjusted for the search; negative if that would be above 1
    is_supported: bool


def verdicts(
    data: Dataset, columns: Sequence[int], alpha: float, searches: int, together: Sequence[Part] | None
) -> dict[int, Verdict]:
    """Drop the weakest column until the rest pass at the level `alpha`, which that many `searches` share.

    `together` holds the parts that were chosen at one stroke, or is None if any may have been.
    """

    @cache
    def tested(part: Part, kept: Part) -> float:
        return adjusted_evidence(data, part, [other for other in kept if other not in part]) - math.log(
            searches
        )

    kept, found = tuple(columns), {}
    while kept:
        parts = _parts(kept, together)
        for column in kept:
            least = min(tested(part, kept) for part in parts if column in part)
            others = tuple(other for other in kept if other != column)
            found[column] = Verdict(others=others, evidence=least, is_supported=least >= -math.log(alpha))
        weakest = min(kept, key=lambda column: (found[column].evidence, tested((column,), kept)))
        if found[weakest].is_supported:
            break
        kept = found[weakest].others
    return found


def _parts(kept: Part, together: Sequence[Part] | None) -> list[Part]:
    if together is None and len(kept) <= _MOST_COLUMNS_IN_PARTS:
        return [part for size in range(len(kept)) for part in combinations(kept, size + 1)]
    whole = [kept] if together is None else together
    return [*combinations(kept, 1), *(part for part in whole if set(part) <= set(kept))]


def strongest_evidence(data: Dataset, columns: Part, searches: int, in_p: np.ndarray | None = None) -> float:
    """-ln of Bonferroni's bound on the p-value for any signal, from a set or from its columns or pairs.

    A large set's own table is too sparse to show its strength. Each size has half the level of the one below.
    """
    pairs = combinations(columns, 2) if len(columns) <= _MOST_COLUMNS_IN_PARTS else ()
    parts = {columns, *pairs, *combinations(columns, 1)} - {()}
    found = (adjusted_evidence(data, part, in_p=in_p) - len(part) * math.log(searches) for part in parts)
    return max(found, default=-math.inf)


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
    apart, scratch = tests_apart(given, len(in_p)), association_scratch(height, width)
    tests = 1 + apart + (len(first_stratum) > 2)
    for test in range(tests):
        associate(table, height, width, first_stratum, apart, test, np.uint64(1), scratch, out)
    return evidence(out, tests, 0)
