"""Keys and settings: what a key accepts, and reading its one value."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from salexp._util.parameters import convert, show, takes_list
from salexp.errors import InputError

AUTO = "auto"

Settings = dict[str, Any]


class Key(NamedTuple):
    annotation: Any
    default: Any = None


def read(settings: Settings, keys: Mapping[str, Key]) -> Settings:
    """The typed value, or the default, of each of `keys`. None of them sweeps."""
    values = {}
    for key, (annotation, default) in keys.items():
        value = settings.get(key, default)
        if isinstance(value, list | tuple) and not takes_list(annotation):
            raise InputError(f"{key}={','.join(map(show, value))} cannot be swept; give one value")
        values[key] = convert(key, value, annotation)
    return values
