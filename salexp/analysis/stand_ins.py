"""Near-copies of a column, such as SNPs in strong linkage disequilibrium."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from salexp.analysis.packing import PackedData, packed
from salexp.analysis.searching import Found
from salexp.kernels.lanes import LANES
from salexp.tables.dataset import Dataset

NEAR_COPY = 0.8
_WORDS_AT_ONCE = _CELLS_AT_ONCE = 1 << 17


def stand_ins(data: PackedData, column: int) -> dict[int, float]:
    """The near-copies of a column with their `likeness`, the closest first."""
    sample, order, is_ignored = data
    planes = sample.planes.reshape(-1, sample.words, LANES)
    first_planes, alphabets = sample.first_plane[sample.block_of], sample.alphabets
    lanes = np.arange(len(order)) - sample.first_column[sample.block_of]

    own = int(np.flatnonzero(order == column)[0])
    shown = planes[first_planes[own] : first_planes[own] + alphabets[own] - 1, :, lanes[own]]
    if not is_ignored:
        shown = np.vstack([shown, planes[0, :, 0] ^ np.bitwise_or.reduce(shown)])
    both = np.empty((len(shown), len(planes), LANES), np.int32)  # [the column's symbol, plane, lane]
    step = max(_WORDS_AT_ONCE // planes[0].size, 1)
    for first in range(0, len(planes), step):
        for symbol, rows in enumerate(shown):
            bits = np.bitwise_count(planes[first : first + step] & rows[:, None])
            both[symbol, first : first + step] = bits.sum(axis=1, dtype=np.int32)

    alike, totals = np.zeros(len(order)), both[:, 0, 0]
    for alphabet in np.unique(alphabets):
        of_size = np.flatnonzero(alphabets == alphabet)
        for those in np.array_split(of_size, 1 + len(of_size) * len(shown) * alphabet // _CELLS_AT_ONCE):
            tables = both[:, first_planes[those] + np.arange(alphabet - 1)[:, None], lanes[those]].astype(
                float
            )
            if not is_ignored:
                tables = np.hstack([tables, totals[:, None, None] - tables.sum(axis=1, keepdims=True)])
            # A column that is seldom there when this one is cannot take its place.
            alike[order[those]] = likeness(tables) * (2 * tables.sum(axis=(0, 1)) > totals.sum())
    alike[column] = 0
    near = np.flatnonzero(alike >= NEAR_COPY)
    return {
        int(other): float(alike[other]) for other in near[np.argsort(-alike[near].round(9), kind="stable")]
    }


def likeness(tables: np.ndarray) -> np.ndarray:
    """For ``tables[symbol, symbol, pair]``: the r² of the codes or, if that is low, Goodman and Kruskal's τ.

    τ needs no order among the symbols. The lesser of its two directions is taken.

    Examples
    --------
    >>> likeness(np.array([[0, 5, 0], [5, 0, 0], [0, 0, 5]])[..., None]).round(3).tolist()
    [1.0]
    """
    laws = tables / np.maximum(tables.sum(axis=(0, 1)), 1)
    margins, tiny = (laws.sum(axis=1), laws.sum(axis=0)), 1e-14
    centred, variances, taus = [], [], []
    for axis, margin in enumerate(margins):
        codes = np.arange(len(margin))
        centred.append(codes[:, None] - codes @ margin)
        variances.append((margin * centred[-1] ** 2).sum(axis=0))
        blind = (margins[1 - axis] ** 2).sum(axis=0)
        informed = ((laws**2).sum(axis=1 - axis) / (margin + tiny)).sum(axis=0)
        taus.append((informed - blind) / np.maximum(1 - blind, 1e-9))
    covariance = (laws * centred[0][:, None] * centred[1]).sum(axis=(0, 1))
    squared = covariance**2 / (variances[0] * variances[1] + tiny)
    return np.where(squared >= NEAR_COPY, squared, np.minimum(*taus)).clip(0, 1)


def distinct(data: Dataset, ranked: Sequence[Found]) -> Iterator[Found]:
    """The sets that are not an earlier one with stand-ins in the place of some of its columns."""
    members = np.unique([found.columns for found in ranked])
    planes = packed(data.only(members))

    @cache
    def near(column: int) -> list[int]:
        return members[list(stand_ins(planes, int(np.searchsorted(members, column))))].tolist()

    earlier: dict[int, list[list[set[int]]]] = defaultdict(list)  # by what can fill a set's first place
    for found in ranked:
        similar = (other for column in found.columns for other in earlier[column])
        if not any(all(not place.isdisjoint(found.columns) for place in other) for other in similar):
            places = [{column, *near(column)} for column in found.columns]
            for column in places[0]:
                earlier[column].append(places)
            yield found
