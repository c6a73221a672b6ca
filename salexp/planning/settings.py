"""Settings as users give them: flat dotted keys, each with one value or a sweep of them."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np

from salexp._util.keys import Key, Settings
from salexp._util.keys import read as read
from salexp._util.parameters import convert, options_of, show, takes_list
from salexp.errors import InputError, unknown
from salexp.planning.schema import GROUPS

MAX_CELLS = 200_000
REQUIRED = inspect.Parameter.empty
_RANGE = re.compile(r"(?P<low>[-+.\deE]*\d)\s*\.\.\s*(?P<high>[-+.\deE]+)(?::(?P<log>log)?(?P<step>.*))?")


class Sweep(list[Any]):
    """Values to take in turn, even for a key whose one value is itself a list."""


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Settings:
    """Dotted keys. A group's member that is written out in full, with its name or target, stays whole."""
    flat: Settings = {}
    for name, value in nested.items():
        key = f"{prefix}{name}"
        whole = key in ("parts", "claim") or (key in GROUPS and is_member(value))
        flat |= flatten(value, f"{key}.") if isinstance(value, Mapping) and not whole else {key: value}
    return flat


def is_member(value: Any) -> bool:
    return isinstance(value, Mapping) and ("name" in value or "_target_" in value)


def check_keys(settings: Settings, keys: Iterable[str], groups: Iterable[str] = ()) -> None:
    """Refuse a key that is none of `keys` and does not belong to one of `groups`."""
    known = [*groups, *keys]
    for key in settings:
        if key not in known and key.partition(".")[0] not in groups:
            if inner := [name for name in known if name.startswith(f"{key}.")]:
                raise InputError(f"{key} has no value of its own; set {', '.join(inner)}")
            for group in groups:
                if any(key in keywords_of(member) for member in GROUPS[group].members.values()):
                    raise InputError(f"unknown key {key!r}. Did you mean {group}.{key}?")
            raise unknown("key", key, known)


def values_of(key: str, given: Any, annotation: Any) -> list[Any]:
    """The distinct typed values that `given` sweeps over."""
    items = _items(key, given, annotation)
    if not items:
        raise InputError(f"{key}=[] has no values")
    converted = (convert(key, item, annotation) for item in items)
    return list({repr(value): value for value in converted}.values())


def _items(key: str, given: Any, annotation: Any) -> list[Any]:
    if isinstance(given, np.ndarray):
        given = given.ravel().tolist()
    if takes_list(annotation) and not isinstance(given, Sweep):
        return list(given) if _is_list_of_tables(key, given) else [given]
    if isinstance(given, list | tuple | range):
        _check_count(key, len(given))
        return [item for part in given for item in _items(key, part, annotation)]
    if isinstance(given, str) and str not in options_of(annotation) and not is_path(annotation):
        return [item for part in given.split(",") for item in _expand_range(key, part.strip(), annotation)]
    return [given]


def is_path(annotation: Any) -> bool:
    return any(getattr(option, "__name__", "") == "Path" for option in options_of(annotation))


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
    step = Decimal(str(convert(f"the step of {key}", match["step"] or 1, int if match["log"] else float)))
    if high < low or step <= 0 or (match["log"] and (low <= 0 or step < 2)):
        raise InputError(f"{key}={text} must run upwards, as in 50..400:50, or 10..1e4:log7 for 7 points")
    count = int(step if match["log"] else (high - low) / step + 1)
    _check_count(key, count)
    if not match["log"]:
        return [_plain(low + i * step) for i in range(count)]
    inner = (Decimal(f"{low * (high / low) ** (Decimal(i) / (count - 1)):.6g}") for i in range(1, count - 1))
    whole = isinstance(convert(key, match["low"], annotation), int)
    return [_plain(low), *(round(value) if whole else float(value) for value in inner), _plain(high)]


def _plain(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)


def _check_count(key: str, count: float) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"{key} has {show(count)} values, past the limit of {MAX_CELLS} cells; take a larger step"
        )


@cache
def keywords_of(function: Callable[..., Any], reserved: int = 0) -> dict[str, Key]:
    """The keys of a group's member: its keyword-only parameters, or all after the first `reserved`."""
    parameters = list(inspect.signature(function).parameters.values())
    if not reserved:
        return {p.name: Key(p.annotation, p.default) for p in parameters if p.kind is p.KEYWORD_ONLY}
    named = [p for p in parameters[reserved:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    # A user's function is trusted with its own types; only its default says whether a list is one value.
    kinds = {p.name: tuple[Any, ...] if isinstance(p.default, list | tuple) else Any for p in named}
    return {p.name: Key(kinds[p.name], p.default) for p in named if p.name != "rng"}


def count_cells(axes: Iterable[list[Any]]) -> int:
    return math.prod(map(len, axes))
