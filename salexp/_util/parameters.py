"""Typed parameters: an annotation says what a key accepts, and `convert` has pydantic enforce it."""

import math
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cache
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BeforeValidator, GetCoreSchemaHandler, StrictBool, TypeAdapter, ValidationError
from pydantic_core import CoreSchema, core_schema

from salexp.errors import InputError, unknown

_DEMANDS = {"int_from_float": "must be a whole number", "bool_type": "must be true or false"}


@dataclass(frozen=True)
class Within:
    """The range of a finite number, with both ends unless `strict`."""

    low: float = -math.inf
    high: float = math.inf
    strict: bool = False

    def __get_pydantic_core_schema__(self, kind: type, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_wrap_validator_function(self._validate, handler(kind))

    def _validate(self, value: object, as_kind: core_schema.ValidatorFunctionWrapHandler) -> float:
        number = as_kind(_finite_decimal(value))
        if self.low < number < self.high or (not self.strict and number in (self.low, self.high)):
            return number
        if self.high == math.inf:
            raise ValueError(f"must be {'above' if self.strict else 'at least'} {self.low:g}")
        raise ValueError(
            f"must be {'strictly ' if self.strict else ''}between {self.low:g} and {self.high:g}"
        )


def _finite_decimal(value: object) -> Decimal:
    """Decimal keeps 1e30 a power of ten, which int(1e30) does not."""
    with suppress(InvalidOperation):
        if abs(number := Decimal(str(value))) <= Decimal("1e308"):
            return number
    raise ValueError("must be a finite number")


def _path(value: object) -> Path:
    if not isinstance(value, PathLike | str | int | float) or value == "":
        raise ValueError("needs a path")
    return Path(value if isinstance(value, PathLike) else str(value)).expanduser()


def _flattened(value: object) -> list[object]:
    if isinstance(value, tuple | list | range):
        return [item for part in value for item in _flattened(part)]
    return [value]


Whole = Annotated[int, Within()]
Real = Annotated[float, Within()]
Count = Annotated[int, Within(1)]
Index = Annotated[int, Within(0)]
Seed = Index
Alphabet = Annotated[int, Within(2, 255)]
Fraction = Annotated[float, Within(0, 1)]
OpenFraction = Annotated[float, Within(0, 1, strict=True)]
Positive = Annotated[float, Within(0, strict=True)]
NonNegative = Annotated[float, Within(0)]
Flag = StrictBool
Text = Annotated[str, BeforeValidator(str)]
File = Annotated[Path, BeforeValidator(_path)]
Numbers = Annotated[tuple[Real, ...], BeforeValidator(_flattened)]
Names = Annotated[tuple[Text, ...], BeforeValidator(_flattened)]
Files = Annotated[tuple[File, ...], BeforeValidator(_flattened)]
Anythings = Annotated[tuple[Any, ...], BeforeValidator(_flattened)]

_adapter = cache(TypeAdapter)


def convert(key: str, value: Any, annotation: Any) -> Any:
    """`value` as the annotated type, or an InputError that names `key`.

    Examples
    --------
    >>> convert("d", "1e30", Count) == 10**30
    True
    """
    if hasattr(value, "tolist"):  # an array, a series or an index
        value = value.tolist()
    try:
        return _adapter(annotation).validate_python(value)
    except ValidationError as errors:
        error, *others = errors.errors()  # one for each member of a union
    if error["type"] == "literal_error":
        raise unknown(key, value, get_args(annotation))
    demand = error.get("ctx", {}).get("error") or _DEMANDS.get(error["type"], f"is wrong: {error['msg']}")
    words = [other["ctx"]["expected"] for other in others if other["type"] == "literal_error"]
    shown = f"<{type(value).__name__}>" if hasattr(value, "columns") else show(value)
    raise InputError(", or ".join([f"{key}={shown} {demand}", *words]))


@cache
def kinds_of(annotation: Any) -> frozenset[Any]:
    """The plain types that an annotation admits, such as int and NoneType."""
    if get_origin(annotation) in (Union, UnionType):
        return frozenset().union(*map(kinds_of, get_args(annotation)))
    if get_origin(annotation) is Annotated:
        return kinds_of(get_args(annotation)[0])
    return frozenset([get_origin(annotation) or annotation])


def takes_list(annotation: Any) -> bool:
    """Whether a list is one value of this type, and not a sweep."""
    return tuple in kinds_of(annotation)


def show(value: object) -> str:
    """A value as a user would type it."""
    if isinstance(value, tuple | list):
        return f"[{','.join(map(show, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int) and abs(value) >= 10**15:
        return f"{Decimal(f'{Decimal(value):.12g}').normalize():g}"
    return f"{value:.12g}" if isinstance(value, float) else str(value)
