"""Keys and settings: what a key accepts, and reading its one value."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from salexp._util.parameters import convert, show, takes_list
from salexp.errors import InputError

AUTO = "auto"

Settings = dict[str, Any]


class Key(NamedTuple):
    annotation: Any
    default: Any = None


class Interpolation(str):
    """A value with `${...}` in it, still to be resolved. Any other text means itself."""

    def __repr__(self) -> str:
        return f"Interpolation({str(self)!r})"


def has_interpolation(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(has_interpolation, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Interpolation)


def mapped(change: Callable[[Any], Any], tree: Any) -> Any:
    """Nested dicts and lists with `change` applied to each value."""
    if isinstance(tree, dict):
        return {key: mapped(change, value) for key, value in tree.items()}
    return [mapped(change, value) for value in tree] if isinstance(tree, list | tuple) else change(tree)


def read(settings: Settings, keys: Mapping[str, Key]) -> Settings:
    """The typed value, or the default, of each of `keys`. None of them sweeps."""
    values = {}
    for key, (annotation, default) in keys.items():
        value = settings.get(key, default)
        if isinstance(value, list | tuple) and not takes_list(annotation):
            raise InputError(f"{key}={','.join(map(show, value))} cannot be swept; give one value")
        values[key] = convert(key, value, annotation)
    return values


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Settings:
    """Dotted keys. A group's member that is written out in full, with its name or target, stays whole."""
    flat: Settings = {}
    for name, value in nested.items():
        stays_whole = not prefix and (name in ("parts", "claim") or is_member(value))
        if isinstance(value, Mapping) and not stays_whole:
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def nested(flat: Settings) -> Settings:
    """The reverse of `flatten`."""
    sections: Settings = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        (sections.setdefault(section, {}) if section else sections)[name] = value
    return sections


def is_member(value: Any) -> bool:
    return isinstance(value, Mapping) and ("name" in value or "_target_" in value)
