"""Dates and time spans as numbers of days, which can be cut into ranges like any measurement."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

import numpy as np

TimeType = Literal["date", "span"]

_EPOCH, _DAY = np.datetime64(0, "D"), np.timedelta64(1, "D")
_SECONDS_A_DAY = 86400


def type_of(times: Any) -> TimeType:
    """Of an array, or a scalar, of NumPy's times."""
    return "date" if times.dtype.kind == "M" else "span"


def days_in(times: Any) -> Any:
    """For dates, since 1970 began. A missing time is NaN."""
    return (times - _EPOCH if type_of(times) == "date" else times) / _DAY


def as_time(cell: Any) -> np.datetime64 | np.timedelta64 | None:
    """One of Python's, pandas' or NumPy's times as NumPy's; None for anything else."""
    if isinstance(cell, str | int | float):  # by far the commonest
        return None
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return cell
    if isinstance(cell, time):
        return np.timedelta64(datetime.combine(date.min, cell, tzinfo=None) - datetime.min)
    cell = getattr(cell, "start_time", cell)  # of a pandas Period
    if not isinstance(cell, date | timedelta):
        return None
    if hasattr(cell, "to_numpy"):  # pandas' own, which keep nanoseconds
        return cell.to_numpy()
    if isinstance(cell, datetime) and cell.tzinfo:
        cell = cell.astimezone(UTC).replace(tzinfo=None)
    return np.datetime64(cell) if isinstance(cell, date) else np.timedelta64(cell)


def show_time(days: float, time_type: str) -> str:
    """The reverse of `days_in`, as text.

    Examples
    --------
    >>> show_time(365, "date"), show_time(1.5, "span")
    ('1971-01-01', '1 day, 12:00:00')
    """
    if time_type == "date":
        return str(np.datetime_as_string(np.datetime64(round(days * _SECONDS_A_DAY), "s"), unit="auto"))
    return f"{'-' if days < 0 else ''}{timedelta(days=abs(days))}".removesuffix(", 0:00:00")
