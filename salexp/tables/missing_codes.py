"""Codes that stand for a missing value: those that the user declares, and failed genotype calls."""

import re
from dataclasses import replace

import numpy as np

from salexp.tables.names import listed
from salexp.tables.table import Table
from salexp.tables.values import meaning, show_number, tidy

_FAILED_CALLS = (-999, -99, -9, -1)
_PADDED = re.compile(r"0\d+")
# -1 may also be a step of a scale, so it must be rare among enough calls.
_MOST_FAILED, _FEWEST_CALLS = 0.2, 20


def without_declared(table: Table, codes: tuple[str, ...]) -> Table:
    """A table that is still as it is spelled, with `codes` missing in every column."""
    if not codes:
        return table
    values = table.values
    wanted = set(map(_reading, codes))
    is_code = [each in wanted for each in (*values.numbers.tolist(), *map(_reading, values.words))]
    is_meant = np.append(is_code, False)[table.cells]
    names = listed(table.names[column] for column in np.flatnonzero(is_meant.any(axis=0)))
    note = f"read na={','.join(codes)} as missing in {names or 'no column, since no cell holds that'}"
    return _blanked(table, is_meant, [note])


def without_failed_calls(table: Table, is_open: np.ndarray) -> Table:
    """With a code such as -9 missing among genotypes, in the columns that are open to that."""
    numbers, cells = table.values.numbers, table.cells
    if not np.isin(_FAILED_CALLS, numbers).any():
        return table
    lowest = cells.min(axis=0)
    least = np.append(numbers, np.nan)[np.minimum(lowest, len(numbers), dtype=int)]
    columns = np.flatnonzero(np.isin(least, _FAILED_CALLS) & is_open)
    own, codes = cells[:, columns], least[columns]
    is_code = own == lowest[columns]
    is_call = (own >= np.searchsorted(numbers, 0)) & (own < np.searchsorted(numbers, 2, side="right"))
    is_genotype = (is_code | is_call | (own == table.values.missing)).all(axis=0) & is_call.any(axis=0)
    is_doubtful = is_genotype & (codes == -1)
    is_sure = (
        is_doubtful
        & np.isin(own, np.flatnonzero(numbers == 2)).any(axis=0)
        & (is_code.mean(axis=0) < _MOST_FAILED)
        & (is_call.sum(axis=0) >= _FEWEST_CALLS)
    )
    # Copy numbers run from -2 to 2. A rare SNP has no 2, so it follows most of the other columns.
    if np.count_nonzero(least == -2) >= is_sure.sum():
        is_genotype &= ~is_doubtful
    elif 2 * is_sure.sum() <= is_doubtful.sum():
        is_genotype &= is_sure | ~is_doubtful
    if not is_genotype.any():
        return table
    notes = [
        f"read {show_number(code)} as a failed call, and so as missing, in "
        f"{listed(table.names[column] for column in columns[is_genotype & (codes == code)])}; "
        "keep it as a value with include="
        for code in np.unique(codes[is_genotype])
    ]
    is_meant = np.zeros(cells.shape, bool)
    is_meant[:, columns] = is_code & is_genotype
    return _blanked(table, is_meant, notes)


def _reading(text: str) -> float | str | None:
    """The code -9 is also -9.0, but the failed call 00 is not the number 0."""
    return tidy(text) if _PADDED.fullmatch(tidy(text)) else meaning(text)


def _blanked(table: Table, is_meant: np.ndarray, notes: list[str]) -> Table:
    cells = table.cells.astype(np.min_scalar_type(table.values.missing))
    cells[is_meant] = table.values.missing
    return replace(table, cells=cells, notes=(*table.notes, *notes))
