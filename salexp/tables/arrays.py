"""Arrays, nested lists and data frames as tables, without importing pandas."""

from collections import defaultdict
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from salexp.errors import InputError
from salexp.tables.table import ROW_NAMES, Table, with_shared_values
from salexp.tables.values import Values, decimal_mark, interpret

_NARROW_RANGE = 255
_EXACT_IN_FLOAT = 2**53


def is_frame(rows: Any) -> bool:
    return hasattr(rows, "columns")


def as_table(rows: Any, source: str) -> Table:
    """A flat sequence is one column."""
    if not is_frame(rows):
        return _from_array(rows, source)
    names = tuple(ROW_NAMES if name == "Unnamed: 0" else str(name) for name in rows.columns)
    kinds = np.array([dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in rows.dtypes])
    if len(set(kinds)) < 2 or not hasattr(rows, "iloc"):
        return replace(_from_array(rows, source), names=names)
    # One array for each kind of column, since a single text column would turn every number into an object.
    groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
    parts = with_shared_values([_from_array(rows.iloc[:, group], source) for group in groups])
    cells = np.hstack([part.cells for part in parts])[:, np.argsort(np.concatenate(groups))]
    return Table(source, names, cells, parts[0].values)


def _from_array(rows: Any, source: str) -> Table:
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
    values, cells = _ranked(array.reshape(len(array), -1), source)
    return Table(source, tuple(map(str, range(cells.shape[1]))), cells, values)


def _ranked(array: np.ndarray, source: str) -> tuple[Values, np.ndarray]:
    if array.dtype.kind in "biu":
        low, high = int(array.min()), int(array.max())
        if max(-low, high) > _EXACT_IN_FLOAT:
            return _ranked_objects(array, source)
        if high - low < _NARROW_RANGE:
            # Wrapping around is harmless: the difference fits in a byte.
            cells = array.astype(np.uint8) - np.uint8(low % 256)
            return Values(np.arange(low, high + 1, dtype=float)), cells
    if array.dtype.kind not in "iuf":
        return _ranked_objects(array, source)
    # NaN sorts last, which is the rank of a missing value.
    numbers, ranks = np.unique(array, return_inverse=True)
    values = Values(numbers[~np.isnan(numbers)].astype(float))
    return values, ranks.reshape(array.shape).astype(np.min_scalar_type(values.missing))


def _ranked_objects(array: np.ndarray, source: str) -> tuple[Values, np.ndarray]:
    """Objects mean what their text would mean in a file."""
    distinct: defaultdict[Any, int] = defaultdict(count().__next__)
    objects = array.astype(str) if array.dtype.kind in "mM" else array
    try:
        cells = np.fromiter(map(distinct.__getitem__, objects.ravel().tolist()), np.uint32, array.size)
    except TypeError as error:
        raise InputError(f"each cell of {source} must be one number or text ({error})") from None
    texts = [_text(each) for each in distinct]
    values, ranks = interpret(texts, decimal_mark(texts, default=".") or ".")
    return values, ranks[cells].reshape(array.shape)


def _text(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell)
