"""Which rows of a file are data, and whether they fit the table."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from salexp.errors import InputError
from salexp.tables.layout import FileLayout
from salexp.tables.names import counted
from salexp.tables.parsing import ParsedRows
from salexp.tables.values import is_number

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|mean|average):?\s*", re.IGNORECASE)


def data_cells(rows: ParsedRows, layout: FileLayout) -> tuple[np.ndarray, list[int]]:
    """The cells [rows, columns] of the data, and the lines worth reporting among those left out."""
    width = len(layout.names)
    _check_quotes(rows, layout)
    is_filled = np.fromiter(map(bool, map(str.strip, rows.spellings)), bool)[rows.cells]
    is_data = _has_text_from(0, rows, is_filled)
    is_reported = is_data | (rows.lengths > 1) | (width == 1)  # in one column, a blank line may be a value
    is_data[_repeats(layout.header, rows)] = False
    is_data[_footer(rows, np.flatnonzero(is_data), width)] = False

    for row in np.flatnonzero(is_data & ((rows.lengths < width) | _has_text_from(width, rows, is_filled))):
        if not rows.texts(row)[0].startswith("#"):
            raise InputError(
                f"line {rows.lines[row]} has {counted(rows.lengths[row], 'cell')}, but the table has "
                f"{counted(width, 'column')}. Give every row a cell for each column, and quote cells that "
                "hold the separator; or set the separator with sep=, and the header's line with skip="
            )
        is_data[row] = False
    if not is_data.any():
        raise InputError("there is a header but no rows")
    cells = sliding_window_view(rows.cells, width)[rows.starts[is_data]]
    return cells, rows.lines[:-1][is_reported & ~is_data].tolist()


def _check_quotes(rows: ParsedRows, layout: FileLayout) -> None:
    """A quote is not closed if its cell holds what looks like a whole row, or if the file ends in it."""
    for row in np.flatnonzero(np.diff(rows.lines) > 1):
        inner_lines = (line for text in rows.texts(row) for line in text.split("\n")[1:])
        if any(line.count(layout.separator) >= len(layout.names) - 1 for line in inner_lines):
            raise InputError(f"a quote on line {rows.lines[row]} is not closed")
    if rows.ends_in_quote:
        raise InputError(f"a quote on line {rows.lines[-2]} is not closed")


def _has_text_from(column: int, rows: ParsedRows, is_filled: np.ndarray) -> np.ndarray:
    """For each row, whether a cell in this column or a later one is filled."""
    ends = rows.starts + rows.lengths
    bounds = np.column_stack([np.minimum(rows.starts + column, ends), ends])
    return np.logical_or.reduceat(is_filled, bounds.ravel())[::2]


def _repeats(header: list[str], rows: ParsedRows) -> list[int]:
    """The rows that equal the header. Only those that hold its longest name are compared."""
    name = max(header, key=len, default=None)
    if name not in rows.spellings:
        return []
    alike = (
        np.searchsorted(rows.starts, np.flatnonzero(rows.cells == rows.spellings.index(name)), "right") - 1
    )
    return [row for row in np.unique(alike).tolist() if rows.texts(row) == header]


def _footer(rows: ParsedRows, data: np.ndarray, width: int) -> np.ndarray:
    """The last rows of `data` that are totals or remarks, and do not start as an earlier row does."""
    end = len(data)
    while end and _could_be_footer(rows.texts(data[end - 1]), width):
        end -= 1
    first_cells = rows.cells[rows.starts[data]]
    return data[end:][~np.isin(first_cells[end:], first_cells[:end])]


def _could_be_footer(row: list[str], width: int) -> bool:
    is_phrase, is_alone = " " in row[0].strip(), not any(map(str.strip, row[1:]))
    if len(row) < width:
        return row[0].startswith("#") or ((is_phrase or is_alone) and not is_number(row[0]))
    return width > 1 and (bool(_TOTAL.fullmatch(row[0])) or (is_phrase and is_alone))
