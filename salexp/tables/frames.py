"""Data frames of any library as NumPy arrays, one for each type of column.

A single array will not do, since one column of text would turn every number into an object.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
lazy import narwhals
lazy from narwhals.exceptions import DuplicateError

from salexp.errors import InputError

EXACT_IN_FLOAT = 2**53


class Block(NamedTuple):
    """Some of a frame's columns."""

    positions: list[int]
    cells: np.ndarray  # [rows, columns]
    is_category: bool = False  # such a block is one column, whose values are its own


def is_frame(rows: object) -> bool:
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
    return hasattr(type(rows), "columns")  # of the type, since a lazy frame would run its query to answer


def labels_of(frame: Any) -> list[Any]:
    """What a frame calls its columns. Those of pandas need not be text."""
    return frame.columns.tolist() if _is_pandas(frame) else _wrapped(frame).columns


def blocks_of(frame: Any) -> list[Block]:
    """Every column, in one block or another."""
    return list(_pandas_blocks(frame) if _is_pandas(frame) else _other_blocks(_wrapped(frame)))


def only_columns(frame: Any, positions: list[int]) -> Any:
    """A frame of the same library, with those columns."""
    return frame.iloc[:, positions] if _is_pandas(frame) else _wrapped(frame)[:, positions].to_native()


def as_array(frame: Any) -> np.ndarray:
    """Numbers if every column holds them, with NaN for a missing one; and else each cell as an object."""
    blocks = blocks_of(frame)
    if all(block.cells.dtype.kind in "biuf" for block in blocks):
        cells = np.hstack([block.cells for block in blocks])
        return cells[:, np.argsort(np.concatenate([block.positions for block in blocks]))]
    if _is_pandas(frame):
        return frame.to_numpy()
    return np.column_stack([_listed(column) for column in _wrapped(frame).iter_columns()])


def _is_pandas(frame: object) -> bool:
    return hasattr(frame, "iloc")


def _wrapped(frame: Any) -> Any:
    try:
        return narwhals.from_native(frame, eager_only=True)
    except DuplicateError as error:
        raise InputError(f"the table has duplicate column names. Rename them. {error}") from None
    except TypeError:
        raise InputError(
            f"a {type(frame).__name__} cannot be read; collect its rows into a pandas or polars DataFrame, "
            "or an Arrow Table"
        ) from None


def _pandas_blocks(frame: Any) -> Iterator[Block]:
    for (is_category, _), positions in _grouped(map(_pandas_type, frame.dtypes)).items():
        own = frame if len(positions) == frame.shape[1] else frame.iloc[:, positions]
        dtype = own.dtypes.iloc[0]
        if is_category:
            for at, (_, column) in zip(positions, own.items(), strict=True):
                yield Block([at], column.array.astype(object)[:, None], is_category=True)
        elif isinstance(dtype, np.dtype):
            yield Block(positions, own.to_numpy())
        elif hasattr(dtype, "tz"):
            yield Block(positions, own.apply(lambda column: column.dt.tz_convert(None)).to_numpy())
        elif dtype.kind in "biuf" and not _is_large(floats := own.to_numpy(float, na_value=np.nan)):
            yield Block(positions, floats)
        else:
            yield Block(positions, own.astype(object).to_numpy())


def _pandas_type(dtype: Any) -> tuple[bool, Any]:
    """Whether it is categorical, in pandas' way or in Arrow's, and what else sets it apart."""
    is_category = not isinstance(dtype, np.dtype) and dtype.name.startswith(("category", "dictionary<"))
    return is_category, None if is_category else (type(dtype), dtype)


def _other_blocks(frame: Any) -> Iterator[Block]:
    numbers_as_objects = (narwhals.Decimal, narwhals.Int128, narwhals.UInt128)
    positions, arrays = [], []
    for at, column in enumerate(frame.iter_columns()):
        if column.dtype in (narwhals.Categorical, narwhals.Enum):
            yield Block([at], _listed(column)[:, None], is_category=True)
            continue
        if column.dtype == narwhals.Boolean and column.null_count():
            column = column.cast(narwhals.Float64)
        has_array = column.dtype.is_numeric() and column.dtype not in numbers_as_objects
        has_array |= column.dtype in (narwhals.Boolean, narwhals.Date, narwhals.Datetime, narwhals.Duration)
        array = column.to_numpy() if has_array else _listed(column)
        # Whole numbers with a null among them arrive as floats.
        is_rounded = has_array and column.dtype.is_integer() and _is_large(array)
        arrays.append(_listed(column) if is_rounded else array)
        positions.append(at)
    for own in _grouped(array.dtype for array in arrays).values():
        yield Block([positions[each] for each in own], np.array([arrays[each] for each in own]).T)


def _listed(column: Any) -> np.ndarray:
    return np.fromiter(column.to_list(), object, len(column))


def _is_large(numbers: np.ndarray) -> bool:
    """Whether a float might merge neighbouring codes."""
    return bool((np.abs(numbers) >= EXACT_IN_FLOAT).any())


def _grouped(keys: Iterable[Hashable]) -> dict[Any, list[int]]:
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return positions
