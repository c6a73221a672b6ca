"""Arrays, nested lists and data frames as tables, without importing pandas."""

from collections import defaultdict
from dataclasses import replace
from itertools import count
from numbers import Number
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from salexp.errors import InputError
from salexp.tables.names import PANDAS_INDEX, ROW_NAMES
from salexp.tables.table import Table, joined
from salexp.tables.values import CellValues, ranked

if TYPE_CHECKING:
    import pandas as pd

_NARROW_RANGE = 255
_EXACT_IN_FLOAT = 2**53


def is_frame(rows: object) -> TypeGuard["pd.DataFrame"]:
    """Whether `rows` has named columns, as a data frame of any library does.

    Parameters
    ----------
    rows
        An array, a nested list or a data frame.

    Examples
    --------
    >>> is_frame([[0, 1]])
    False
    """
    return hasattr(rows, "columns")


def as_table(rows: ArrayLike, source: str) -> Table:
    """A flat sequence is one column. Text is still as it is spelled."""
    if not is_frame(rows):
        return _from_array(rows, source)
    names = tuple(ROW_NAMES if name == PANDAS_INDEX else str(name) for name in rows.columns)
    kinds = np.array([dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in rows.dtypes])
    if len(set(kinds)) < 2 or not hasattr(rows, "iloc"):
        return replace(_from_array(rows, source), names=names)
    # One array for each kind of column, since a single text column would turn every number into an object.
    groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    table = joined([_from_array(rows.iloc[:, group], source) for group in groups], names, axis=1)
    return replace(table, cells=table.cells[:, np.argsort(np.concatenate(groups))])


def _from_array(rows: ArrayLike, source: str) -> Table:
    try:
        array = np.asarray(rows)
    except ValueError:
        raise InputError(f"the rows of {source} differ in length") from None
    if array.ndim not in (1, 2) or array.dtype.names:
        found = f"has shape {array.shape}" if array.ndim > 2 else f"is a {type(rows).__name__}"
        raise InputError(f"{source} must be a plain array, nested list or data frame of rows, but {found}")
    if not array.size:
        raise InputError(f"{source} is empty: its shape is {array.shape}")
    if isinstance(rows, np.ndarray) and hasattr(rows, "mask"):
        array = np.where(rows.mask, None, array)  # type: ignore[call-overload]
    elif isinstance(rows, list | tuple) and array.dtype.kind == "U":
        array = np.array(rows, dtype=object)  # or one word would turn every number into text
    values, cells = _rank_numbers(array) or _rank_objects(array, source)
    cells = cells.reshape(len(array), -1)
    return Table(source=source, names=tuple(map(str, range(cells.shape[1]))), cells=cells, values=values)


def _rank_numbers(array: np.ndarray) -> tuple[CellValues, np.ndarray] | None:
    """The values and ranks of an array, if floats can hold them."""
    if array.dtype.kind not in "biu":
        return ranked(array) if array.dtype.kind == "f" else None
    low, high = int(array.min()), int(array.max())
    if max(-low, high) > _EXACT_IN_FLOAT:
        return None
    if high - low >= _NARROW_RANGE:
        return ranked(array)
    cells = array.astype(np.uint8) - np.uint8(low % 256)  # may wrap around, but the difference fits a byte
    return CellValues(numbers=np.arange(low, high + 1, dtype=float)), cells


def _rank_objects(array: np.ndarray, source: str) -> tuple[CellValues, np.ndarray]:
    distinct: defaultdict[object, int] = defaultdict(count().__next__)
    objects = array.astype(str) if array.dtype.kind in "mM" else array
    try:
        cells = np.fromiter(map(distinct.__getitem__, objects.ravel().tolist()), np.uint32, array.size)
    except TypeError as error:
        raise InputError(f"each cell of {source} must be one number or text ({error})") from None
    values = CellValues(numbers=np.empty(0), words=tuple(map(_spelling, distinct)))
    return values, cells.astype(np.min_scalar_type(values.missing))


def _spelling(cell: object) -> str:
    """An object as it would be written in a file."""
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    text = "" if cell is None else str(cell)
    # The text 1.234 may mean 1234, but the number cannot.
    return f"{text}0" if text[-4:-3] == "." and isinstance(cell, Number) else text
