"""A pilot's rows as donors: whole, in one alphabet, and sorted by their salient cell."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from salexp.analysis.linkage import Links
from salexp.models.pilot import Pilot
from salexp.tables.dataset import Dataset

_TRIES = 30  # at finding a donor that has a value


def pilot_of(data: Dataset, salient: Sequence[int], links: Links, alphabet: int) -> Pilot:
    """The law of the other columns given the `salient` ones, which with the linked ones fit in `alphabet`."""
    shape, is_complete = [alphabet] * len(salient), data.is_complete(salient)
    symbols = data.codes(salient)[is_complete]
    cells = np.ravel_multi_index(tuple(symbols.T), shape)
    linked = _filled(data.codes(links.linked)[is_complete], data.observed[links.linked], cells)

    possible = np.indices(data.observed[list(salient)].tolist()).reshape(len(salient), -1)
    empty = possible[:, ~np.isin(np.ravel_multi_index(tuple(possible), shape), cells)]
    linked = np.vstack([linked, _nearest(linked, symbols, empty.T, links.closest)])
    cells = np.append(cells, np.ravel_multi_index(tuple(empty), shape))

    rest = np.setdiff1d(np.arange(len(data.names)), [*salient, *links.linked]).tolist()
    unlinked = _filled(data.codes(rest), data.observed[rest], np.zeros_like(data.strata))
    for column in np.flatnonzero(data.observed[rest] > alphabet):
        ranks = np.argsort(np.argsort(-np.bincount(unlinked[:, column]), kind="stable"))
        unlinked[:, column] = np.minimum(ranks, alphabet - 1)[unlinked[:, column]]
    return Pilot(
        linked=linked[np.argsort(cells, kind="stable")],
        first_donor=np.append(0, np.bincount(cells, minlength=alphabet ** len(salient)).cumsum()),
        unlinked=unlinked,
        stands_for=links.stands_for,
        obstacle=links.obstacle,
    )


def _filled(codes: np.ndarray, observed: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Missing values taken from rows of the same cell, so that a copy stays one; failing that, from any."""
    # Only this generator keeps its stream between releases, as the store's keys need.
    rng, filled = np.random.RandomState(0), codes.copy()
    rows, columns = np.nonzero(codes >= observed)
    filled[rows, columns] = 0
    for groups in (cells, np.zeros_like(cells)):
        order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
        for _ in range(_TRIES):
            own = groups[rows]
            picks = (sizes.cumsum() - sizes)[own] + (rng.random_sample(len(rows)) * sizes[own]).astype(int)
            values = codes[order[picks], columns]
            is_there = values < observed[columns]
            filled[rows[is_there], columns[is_there]] = values[is_there]
            rows, columns = rows[~is_there], columns[~is_there]
    return filled


def _nearest(linked: np.ndarray, symbols: np.ndarray, empty: np.ndarray, closest: np.ndarray) -> np.ndarray:
    """A donor for each of the `empty` cells, from the nearest rows, whose salient columns show `symbols`.

    Each column comes from a row that agrees on the salient column `closest` to it. Otherwise a copy would
    differ from its original in these cells, and enough rows would seem to tell the two apart.
    """
    donors = np.zeros((len(empty), linked.shape[1]), np.uint8)
    occupied, first_rows = np.unique(symbols, axis=0, return_index=True)
    for place in np.unique(closest):
        weights = np.where(np.arange(symbols.shape[1]) == place, 256.0 * symbols.shape[1], 1)
        # Uneven weights leave no ties for the tree to break in its own way.
        weights *= 1 + 1e-4 * np.sqrt(np.arange(len(weights)) + 1.5)
        _, nearest = KDTree(occupied * weights).query((empty + 1e-6) * weights, p=1)
        donors[:, closest == place] = linked[first_rows[nearest]][:, closest == place]
    return donors
