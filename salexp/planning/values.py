"""The values that a key sweeps over: one, a list or a range."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from salexp._util.keys import Interpolation, has_interpolation
from salexp._util.parameters import Real, Whole, convert, kinds_of, show, takes_list
from salexp.errors import InputError

MAX_SWEEP_CELLS = 200_000
_RANGE = re.compile(r"(?P<low>[-+.\deE]*\d)\s*\.\.\s*(?P<high>[-+.\deE]+)(?::(?P<log>log)?(?P<step>.*))?")


class Alternatives(list[Any]):
    """Values to take in turn, even for a key whose one value is itself a list."""


def values_of(key: str, given: Any, annotation: Any) -> list[Any]:
    """The distinct typed values that `given` sweeps over.

    Examples
    --------
    >>> values_of("n", "10..30:10,100", Whole)
    [10, 20, 30, 100]
    """
    items = _items(key, given, annotation)
    if not items:
        raise InputError(f"{key}=[] has no values")
    converted = (item if has_interpolation(item) else convert(key, item, annotation) for item in items)
    return list({repr(value): value for value in converted}.values())


def _items(key: str, given: Any, annotation: Any) -> list[Any]:
    if hasattr(given, "tolist") and np.ndim(given):
        given = np.ravel(given).tolist()
    if takes_list(annotation) and not isinstance(given, Alternatives):
        return list(given) if _is_list_of_tables(key, given) else [given]
    if isinstance(given, list | tuple | range):
        check_count(key, len(given), "values")
        return [item for part in given for item in _items(key, part, annotation)]
    if isinstance(given, Interpolation):
        return [given]
    if isinstance(given, str) and {str, Path}.isdisjoint(kinds_of(annotation)):
        return [item for part in given.split(",") for item in _expand_range(key, part.strip(), annotation)]
    return [given]


def _is_list_of_tables(key: str, given: Any) -> bool:
    nested = isinstance(given, list | tuple) and {isinstance(item, list | tuple) for item in given} == {True}
    # Geneticists write a two-locus penetrance as three rows of three.
    return nested and not (key == "family.penetrance" and len(given) == len(given[0]) == 3)


def _expand_range(key: str, text: str, annotation: Any) -> list[Any]:
    """`50..400:50` by its step, `10..1e4:log7` as 7 points, `1..18` one by one; other text as it is."""
    if not (match := _RANGE.fullmatch(text)):
        if re.fullmatch(r"[\d.]+(:[\d.]+)+", text) and annotation is not Any:
            raise InputError(f"{key}={text} is no number; write a range as 50..400:50")
        return [text]
    low, high = (Decimal(str(convert(key, match[end], annotation))) for end in ("low", "high"))
    step = Decimal(str(convert(f"the step of {key}", match["step"] or 1, Whole if match["log"] else Real)))
    if high < low or step <= 0 or (match["log"] and (low <= 0 or step < 2)):
        raise InputError(f"{key}={text} must run upwards, as in 50..400:50, or 10..1e4:log7 for 7 points")
    count = int(step if match["log"] else (high - low) / step + 1)
    check_count(key, count, "values")
    if not match["log"]:
        return [_plain(low + i * step) for i in range(count)]
    inner = (Decimal(f"{low * (high / low) ** (Decimal(i) / (count - 1)):.6g}") for i in range(1, count - 1))
    whole = isinstance(convert(key, match["low"], annotation), int)
    return [_plain(low), *(round(value) if whole else float(value) for value in inner), _plain(high)]


def _plain(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)


def check_count(what: str, count: int, things: str) -> None:
    if count > MAX_SWEEP_CELLS:
        raise InputError(
            f"{what} has {show(count)} {things}, past the limit of {MAX_SWEEP_CELLS} cells; "
            "take larger steps, or split it into several runs"
        )
