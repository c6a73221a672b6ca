"""Typed parameters: an annotation says what a key accepts, and `convert` enforces it."""

import math
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np

from salexp.errors import InputError, unknown


@dataclass(frozen=True)
class Within:
    """The range of a number, with both ends unless `strict`."""

    low: float
    high: float = math.inf
    strict: bool = False

    def check(self, key: str, value: float) -> None:
        if self.low < value < self.high or (not self.strict and value in (self.low, self.high)):
            return
        if self.high == math.inf:
            allowed = f"{'above' if self.strict else 'at least'} {self.low:g}"
        else:
            allowed = f"{'strictly ' if self.strict else ''}between {self.low:g} and {self.high:g}"
        raise InputError(f"{key}={show(value)} must be {allowed}")


Count = Annotated[int, Within(1)]
Seed = Annotated[int, Within(0)]
Alphabet = Annotated[int, Within(2, 255)]
Fraction = Annotated[float, Within(0, 1)]
OpenFraction = Annotated[float, Within(0, 1, strict=True)]
Positive = Annotated[float, Within(0, strict=True)]
NonNegative = Annotated[float, Within(0)]
Numbers = tuple[float, ...]
Names = tuple[str, ...]


def show(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, tuple | list):
        return f"[{','.join(map(show, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int) and abs(value) >= 10**15:
        return f"{Decimal(f'{Decimal(value):.12g}').normalize():g}"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def options_of(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or the annotation alone."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def takes_list(annotation: Any) -> bool:
    """Whether a list is one value of this type, and not a sweep."""
    return any(get_origin(option) is tuple for option in options_of(annotation))


def convert(key: str, value: Any, annotation: Any) -> Any:
    """`value` as the annotated type, or an InputError. Types that salexp does not use pass unchecked."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    options = options_of(annotation)
    if value is None and NoneType in options:
        return None
    for option in options[1:]:
        if get_origin(option) is Literal and value in get_args(option):
            return value
    kind, arguments = options[0], get_args(options[0])
    if get_origin(kind) is Annotated:
        number = convert(key, value, arguments[0])
        arguments[1].check(key, number)
        return number
    if get_origin(kind) is Literal:
        if value not in arguments:
            raise unknown(key, value, arguments)
        return value
    if get_origin(kind) is tuple:
        return tuple(convert(key, item, arguments[0]) for item in _flatten(value))
    if kind is bool and not isinstance(value, bool):
        raise InputError(f"{key}={show(value)} must be true or false")
    if kind in (int, float):
        return _number(key, value, kind)
    if kind is Path:
        if value in (None, ""):
            raise InputError(f"{key} needs a path")
        return Path(value if isinstance(value, PathLike) else str(value)).expanduser()
    return str(value) if kind is str else value


def _flatten(value: Any) -> list[Any]:
    if isinstance(value, tuple | list | range):
        return [item for part in value for item in _flatten(part)]
    return [value]


def _number(key: str, value: Any, kind: type) -> Any:
    try:
        # Decimal keeps 1e30 a power of ten, which int(1e30) does not.
        number = Decimal(str(value))
    except InvalidOperation:
        number = Decimal("nan")
    if not number.is_finite() or abs(number) > Decimal("1e308"):
        raise InputError(f"{key}={show(value)} must be a finite number")
    if kind is int and number != number.to_integral_value():
        raise InputError(f"{key}={show(value)} must be a whole number")
    return kind(number)
