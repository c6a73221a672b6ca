"""Arrays, sparse matrices, nested lists and data frames as tables, without importing pandas."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import count
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from salexp.errors import InputError
from salexp.tables.frames import EXACT_IN_FLOAT, Block, blocks_of, is_frame, labels_of
from salexp.tables.names import PANDAS_INDEX, ROW_NAMES
from salexp.tables.table import ColumnType, Table, joined
from salexp.tables.times import as_time, days_in, type_of
from salexp.tables.values import CellValues, meaning, ranked

MAX_SPARSE_CELLS = 1_000_000_000
_NARROW_RANGE = 255
_CELLS_AT_ONCE = 1 << 16


def as_table(rows: Any, source: str) -> Table:
    """A flat sequence is one column. Text is still as it is spelled."""
    if is_frame(rows):
        return _from_frame(rows, source)
    if hasattr(rows, "tocoo"):
        return _from_sparse(rows, source)
    if hasattr(rows, "to_frame"):  # a series, whose type counts as that of a frame's column does
        return _from_frame(rows.to_frame("0"), source)
    return _from_array(rows, source)


def spelling(cell: object) -> str:
    """An object as it would be written in a file; but a time is its number of days."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if (time := as_time(cell)) is not None:
        cell = days_in(time)
    text = "" if cell is None else str(cell)
    # The text 1.234 may mean 1234, but the number cannot.
    return f"{text}0" if text[-4:-3] == "." and isinstance(cell, Number) else text


def _from_frame(frame: Any, source: str) -> Table:
    names = tuple(ROW_NAMES if label == PANDAS_INDEX else str(label) for label in labels_of(frame))
    _check_size(frame.shape, source)
    blocks = blocks_of(frame)
    tables = [_from_block(block, names, source) for block in blocks]
    if len(tables) == 1:
        return tables[0]
    table, order = joined(tables, names, axis=1), np.concatenate([block.positions for block in blocks])
    return replace(table, cells=table.cells[:, np.argsort(order)])


def _from_block(block: Block, names: tuple[str, ...], source: str) -> Table:
    table = _from_array(block.cells, source).renamed(tuple(names[at] for at in block.positions))
    if not block.is_category:
        return table
    # The categories "1" and "01" differ, though in a file they would be one number. Quotes keep them text.
    words = table.values.words
    numbers = [each if isinstance(each := meaning(word), float) else None for word in words]
    uses = Counter(numbers)
    words = tuple(
        f'"{word}"' if number is not None and uses[number] > 1 else word
        for word, number in zip(words, numbers, strict=True)
    )
    return replace(table, values=replace(table.values, words=words), types={table.names[0]: "category"})


def _from_sparse(matrix: Any, source: str) -> Table:
    """Only the stored values are ranked, so the zeros take a byte or so each, and not a float."""
    _check_size(matrix.shape, source)
    if matrix.ndim != 2:
        return _from_array(matrix.toarray(), source)
    if (size := matrix.shape[0] * matrix.shape[1]) > MAX_SPARSE_CELLS:
        raise InputError(
            f"{source} has {size:.2g} cells with its zeros, and the limit is {MAX_SPARSE_CELLS:,}. Filter it"
        )
    stored = matrix.tocoo(copy=True)
    stored.sum_duplicates()
    flat = _from_array(np.append(stored.data, np.zeros(1, stored.dtype)), source)
    cells = np.full(matrix.shape, flat.cells[-1, 0])
    cells[stored.row, stored.col] = flat.cells[:-1, 0]
    return replace(flat, names=_numbered(cells), cells=cells)


def _from_array(rows: ArrayLike, source: str) -> Table:
    try:
        array = np.asarray(rows)
    except ValueError:
        raise InputError(f"the rows of {source} differ in length") from None
    if array.ndim not in (1, 2) or array.dtype.names:
        found = f"has shape {array.shape}" if array.ndim > 2 else f"is a {type(rows).__name__}"
        raise InputError(f"{source} must be a plain array, nested list or data frame of rows, but {found}")
    _check_size(array.shape, source)
    if isinstance(rows, np.ndarray) and hasattr(rows, "mask"):
        array = np.where(rows.mask, None, array)  # type: ignore[call-overload]
    elif isinstance(rows, list | tuple) and array.dtype.kind == "U":
        array = np.array(rows, dtype=object)  # or one word would turn every number into text
    array = array.reshape(len(array), -1)
    names = _numbered(array)
    types: dict[str, ColumnType] = {}
    if array.dtype.kind in "mM":
        array, types = days_in(array), dict.fromkeys(names, type_of(array))
    if (numbers := _rank_numbers(array)) is None:
        return _from_objects(array, source)
    values, cells = numbers
    return Table(source=source, names=names, cells=cells.reshape(array.shape), values=values, types=types)


def _check_size(shape: tuple[int, ...], source: str) -> None:
    if 0 in shape:
        raise InputError(f"{source} is empty: its shape is {shape}")


def _numbered(cells: np.ndarray) -> tuple[str, ...]:
    return tuple(map(str, range(cells.shape[1])))


def _rank_numbers(array: np.ndarray) -> tuple[CellValues, np.ndarray] | None:
    """The values and ranks of an array, if floats can hold them."""
    if array.dtype.kind == "f":
        return _rank_few_whole_floats(array) or ranked(array)
    if array.dtype.kind not in "biu":
        return None
    low, high = int(array.min()), int(array.max())
    if max(-low, high) > EXACT_IN_FLOAT:
        return None
    if high - low >= _NARROW_RANGE:
        return ranked(array)
    cells = array.astype(np.uint8) - np.uint8(low % 256)  # may wrap around, but the difference fits a byte
    return CellValues(numbers=np.arange(low, high + 1, dtype=float)), cells


def _rank_few_whole_floats(array: np.ndarray) -> tuple[CellValues, np.ndarray] | None:
    """Codes with NaN among them come as floats, and sorting those would take longer than the search."""
    low, high = float(np.fmin.reduce(array, axis=None)), float(np.fmax.reduce(array, axis=None))
    if not (
        high - low < _NARROW_RANGE
        and max(-low, high) < _NARROW_RANGE
        and low.is_integer()
        and high.is_integer()
    ):
        return None
    cells, step = np.empty(array.shape, np.uint8), _CELLS_AT_ONCE // array.shape[1] + 1
    for first in range(0, len(array), step):
        values = np.fmin(array[first : first + step], high + 1)  # NaN ranks last
        if not np.array_equal(values, np.rint(values)):
            return None
        cells[first : first + step] = values - low
    return CellValues(numbers=np.arange(low, high + 1)), cells


def _from_objects(array: np.ndarray, source: str) -> Table:
    distinct: defaultdict[object, int] = defaultdict(count().__next__)
    try:
        ranks = np.fromiter(map(distinct.__getitem__, array.ravel().tolist()), np.uint32, array.size)
    except TypeError as error:
        raise InputError(f"each cell of {source} must be one number or text ({error})") from None
    values = CellValues(numbers=np.empty(0), words=tuple(map(spelling, distinct)))
    cells, names = ranks.astype(np.min_scalar_type(values.missing)).reshape(array.shape), _numbered(array)
    # A column's type is that of any time in it. pandas' missing time is a date, but may stand for anything.
    times = [None if time is None or np.isnat(time) else type_of(time) for time in map(as_time, distinct)]
    types: dict[str, ColumnType] = {
        names[column]: time_type
        for time_type in filter(None, dict.fromkeys(times))
        for column in np.flatnonzero((np.array(times) == time_type)[cells].any(axis=0))
    }
    return Table(source=source, names=names, cells=cells, values=values, types=types)
