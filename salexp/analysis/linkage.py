"""Which of a pilot's columns depend on the salient ones by more than chance.

Resampling rows makes every correlation in them real, and among many columns of few rows some are strong.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from salexp.analysis.measures import information
from salexp.analysis.stand_ins import NEAR_COPY, likeness
from salexp.tables.dataset import Dataset
from salexp.tables.strata import cells_of

FALSE_LINK = 0.05  # the chance that any independent column is taken as linked
# Telling two columns apart takes rows in proportion to 1/(1 − r²), and few of the pilot's rows do.
HOPELESS = 0.95
PLAUSIBLE = 3.0  # the nats of likelihood by which the true column may fall short of the chosen one
_CELLS_AT_ONCE = 1 << 21


class Links(NamedTuple):
    linked: list[int]  # stand-ins first, and otherwise the closest first
    closest: np.ndarray  # for each of them, the place in S of the column that it is most like
    stands_for: tuple[int, ...]  # the same, for the stand-ins alone
    obstacle: str | None  # what makes finding S exactly hopeless


def links_to(data: Dataset, salient: Sequence[int]) -> Links:
    """Test each other column against each salient one, and against their cell."""
    others = np.setdiff1d(np.arange(len(data.names)), salient)
    parts = dict.fromkeys([*((column,) for column in salient), tuple(salient)])
    is_linked = np.zeros(len(others), bool)
    for part in parts:
        is_linked |= _p_values(data, part, others) * len(parts) * len(others) < FALSE_LINK
    linked = others[is_linked]
    alike = np.array([_likeness(data, column, linked) for column in salient])
    order = np.argsort(-alike.max(axis=0).round(9), kind="stable")
    linked, alike = linked[order], alike[:, order]
    closest = alike.round(9).argmax(axis=0)
    stands_for = tuple(closest[alike.max(axis=0) >= NEAR_COPY].tolist())
    return Links(
        linked=linked.tolist(),
        closest=closest,
        stands_for=stands_for,
        obstacle=_near_copy(data, salient, linked, stands_for) or _substitute(data, salient, linked),
    )


def _near_copy(
    data: Dataset, salient: Sequence[int], linked: np.ndarray, stands_for: Sequence[int]
) -> str | None:
    """Look for a copy of each salient column, and of each stand-in that may be the true one."""
    suspects = list(salient)
    for column, place in zip(linked.tolist(), stands_for, strict=False):
        rest = [other for other in salient if other != salient[place]]
        loss = information(data, [salient[place]], rest) - information(data, [column], rest)
        if loss * len(data.strata) < PLAUSIBLE:
            suspects.append(column)
    for column in suspects:
        alike = _likeness(data, column, linked) * (linked != column)
        if alike.max(initial=0) >= HOPELESS:
            who = data.names[column] + ("" if column in salient else ", which may be the salient column,")
            return f"{who} has the near-copy {data.names[linked[alike.argmax()]]} (r² = {alike.max():.3g})"
    return None


def _substitute(data: Dataset, salient: Sequence[int], linked: np.ndarray) -> str | None:
    """Look for a column that fixes a salient one given the others, as their sum or a finer coding would."""
    for column in linked.tolist():
        codes = data.codes([*salient, column])[data.is_complete([*salient, column])]
        if not len(codes):
            continue
        last_cell = cells_of(codes).max()
        for place, own in enumerate(salient):
            if cells_of(np.delete(codes, place, axis=1)).max() == last_cell:
                return (
                    f"{data.names[column]} tells all that {data.names[own]} adds, in every row of the pilot"
                )
    return None


def _likeness(data: Dataset, column: int, others: np.ndarray) -> np.ndarray:
    return np.concatenate([[], *map(likeness, _tables(data, [column], others))])


def _p_values(data: Dataset, part: Sequence[int], others: np.ndarray) -> np.ndarray:
    """Of the G-test between the cell of `part` and each of the `others`."""
    found, complete = [np.zeros(0)], np.count_nonzero(data.is_complete(part))
    for tables in _tables(data, part, others):
        cells, symbols, rows = tables.sum(axis=1), tables.sum(axis=0), tables.sum(axis=(0, 1))
        nats = xlogy(tables, tables).sum(axis=(0, 1)) + xlogy(rows, rows)
        nats -= xlogy(cells, cells).sum(axis=0) + xlogy(symbols, symbols).sum(axis=0)
        freedom = (np.count_nonzero(cells, axis=0) - 1) * (np.count_nonzero(symbols, axis=0) - 1)
        # As for stand-ins, a column that is seldom there when these are cannot take their place.
        is_there = 2 * rows > complete
        found.append(np.where(is_there, chdtrc(np.maximum(freedom, 1), np.maximum(2 * nats, 0)), 1))
    return np.concatenate(found)


def _tables(data: Dataset, part: Sequence[int], others: np.ndarray) -> Iterator[np.ndarray]:
    """``[cell of part, symbol, column]`` on the rows that have both, for some of the `others` at a time."""
    is_complete = data.is_complete(part)
    cells = cells_of(data.codes(part)[is_complete])
    height, width = int(cells.max()) + 1, int(data.alphabets[others].max(initial=1))
    step = max(_CELLS_AT_ONCE // max(height * width, len(cells)), 1)
    for start in range(0, len(others), step):
        columns = others[start : start + step].tolist()
        places = (cells[:, None] * width + data.codes(columns)[is_complete]) * len(columns)
        counts = np.bincount(
            (places + np.arange(len(columns))).ravel(), minlength=height * width * len(columns)
        )
        yield counts.reshape(height, width, -1) * (np.arange(width)[:, None] < data.observed[columns])
