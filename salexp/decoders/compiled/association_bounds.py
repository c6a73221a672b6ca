"""Bounds in float32 on the tests of `association.py`, at a small part of their cost.

A group's statistic is at most Pearson's sum, with binomial variances, over 1 - φ². Here φ² is the mean square
contingency of cell and stratum, which is at least their squared canonical correlation. So the bound is tight
where the strata are long and the columns do not depend on them, and useless for matched pairs.
"""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.association import group_end
from salexp.decoders.compiled.scores import reciprocal
from salexp.kernels.compiling import inline, spliced
from salexp.kernels.lanes import (
    SLICES_IN_ROW,
    Lanes,
    greater,
    lane_array,
    load_slice,
    repeat_slice,
    store,
    to_float,
)

# The slices of scratch for each stratum. No cell's (third cumulant / variance)² is over 6 times the skew.
_P_SHARE, _Q_SHARE, _SPREAD, _OVERLAP, _SKEW, _PER_STRATUM = range(6)


class TableSlice(NamedTuple):
    """One slice of the tables in hand."""

    table: np.ndarray  # [stratum, cell, class, lane]
    part: int
    strata: int
    targets: np.ndarray  # [cell]: negative if it is left out
    scratch: np.ndarray


def bounds_scratch(strata: int) -> np.ndarray:
    return lane_array(_PER_STRATUM * strata // SLICES_IN_ROW + 1, np.float32)


@spliced
def summarise_strata(own: TableSlice) -> None:
    """Note the factors of each stratum, which all the tests share."""
    for stratum in range(own.strata):
        in_p = in_q = repeat_slice(np.uint32(0))
        for cell, target in enumerate(own.targets):
            if target >= 0:
                in_p, in_q = in_p + _rows(own, stratum, cell, 0), in_q + _rows(own, stratum, cell, 1)
        a, b, first = to_float(in_p), to_float(in_q), stratum * _PER_STRATUM
        per_row = 1.0 / greater(a + b, 1.0)
        spread, lean = a * b * per_row / greater(a + b - 1.0, 1.0), (a - b) * per_row
        store(own.scratch, first + _P_SHARE, a * per_row)
        store(own.scratch, first + _Q_SHARE, b * per_row)
        store(own.scratch, first + _SPREAD, spread)
        store(own.scratch, first + _OVERLAP, spread * per_row)
        store(own.scratch, first + _SKEW, lean * lean * (1 / 6) + 1e-9)


@spliced
def bound_test(
    own: TableSlice, first_stratum: np.ndarray, apart: bool, test: int
) -> tuple[Lanes, Lanes, int]:
    """For a test of `associate`: at least its statistic, at most its mean, and its groups."""
    statistic = mean = repeat_slice(np.float32(0))
    groups = first = 0
    while first < own.strata:
        groups += 1
        end = group_end(first_stratum, own.strata, apart, test, groups)
        # Written out twice, so that a single stratum needs no loops over the strata.
        more, degrees = (
            _bound_group(own, first, 1) if end == first + 1 else _bound_group(own, first, end - first)
        )
        statistic, mean, first = statistic + more, mean + degrees, end
    return statistic * (0.5 + _rounding(own)), mean * (0.5 - _rounding(own)), groups


@inline
def _rounding(own: TableSlice) -> float:
    """More than the share of a sum that is lost, in its terms and in adding them."""
    return 2.0**-9 + (own.strata + len(own.targets)) * 2.0**-22


@inline
def _bound_group(own: TableSlice, first: int, strata: int) -> tuple[Lanes, Lanes]:
    skew = pearson = filled = overlap = zero = repeat_slice(np.float32(0))
    for stratum in range(first, first + strata):
        skew = greater(skew, _factor(own, stratum, _SKEW))
    for cell, target in enumerate(own.targets):
        if target < 0:
            continue
        residual = binomial = shared = zero
        for later in range(strata):
            stratum = first + later
            in_p, in_q = to_float(_rows(own, stratum, cell, 0)), to_float(_rows(own, stratum, cell, 1))
            rows = in_p + in_q
            residual += in_p * _factor(own, stratum, _Q_SHARE) - in_q * _factor(own, stratum, _P_SHARE)
            binomial += rows * _factor(own, stratum, _SPREAD)
            shared += rows * rows * _factor(own, stratum, _OVERLAP)
        per_binomial = reciprocal(binomial)
        pearson += residual * residual * per_binomial
        overlap += shared * per_binomial  # it comes to 1 + φ²
        # Tempering takes at most this much off the degree of freedom of a cell.
        filled += 1.0 - skew * reciprocal(binomial + skew)
    if strata == 1:
        return pearson, greater(filled - 1.0, 0.0)
    return pearson / greater(2.0 - 2 * _rounding(own) - overlap, 1e-20), greater(filled - overlap, 0.0)


@inline
def _rows(own: TableSlice, stratum: int, cell: int, label: int) -> Lanes:
    return load_slice(own.table, (2 * (stratum * len(own.targets) + cell) + label) * SLICES_IN_ROW + own.part)


@inline
def _factor(own: TableSlice, stratum: int, which: int) -> Lanes:
    return load_slice(own.scratch, stratum * _PER_STRATUM + which)
