"""A plug-in's keys, those of the targets nested in it included, and each combination of their values."""

import inspect
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from salexp._util.keys import Settings
from salexp._util.parameters import Anythings, Flag, convert
from salexp._util.plugins import find_target, is_address
from salexp._util.snapshots import snapshot
from salexp._util.targets import Argument, Target, is_variadic
from salexp.errors import InputError, unknown
from salexp.planning.values import check_count, values_of

REQUIRED = inspect.Parameter.empty
_SCALARS = (type(None), bool, int, float, str)


@dataclass(kw_only=True)
class PluginKeys:
    """Expands plug-ins, and notes in `known` each key that one of them has."""

    folders: tuple[Path, ...]
    known: dict[str, None] = field(default_factory=dict)

    def variants(self, key: str, target: Target, given: Settings, passed: int | None = None) -> list[Target]:
        """`target`, the value of `key`, with each combination of its settings.

        `passed` is how many arguments salexp itself calls it with; None for a nested target.
        """
        is_called = passed is not None and not target.is_estimator
        defaults = _defaults(target, passed if is_called else None)
        if passed is None and any(p.kind is p.VAR_KEYWORD for p in target.parameters):
            defaults = dict.fromkeys(name.partition(".")[0] for name in given) | defaults
        axes: dict[str, list[Any]] = {}
        for name, default in defaults.items():
            if any(name.startswith(f"{outer}.") for outer in axes):
                continue  # the estimator that had this key is replaced
            self.known[f"{key}.{name}"] = None
            inner = _under(name, given)
            # A function that is given its default keeps the cell that it has without.
            if "_target_" in inner or (name in given and not (is_called and given[name] is default)):
                axes[name] = list(self._values(f"{key}.{name}", given.get(name), inner, default))
            elif default is REQUIRED and (is_called or inspect.isclass(target.loaded)):
                raise InputError(f"{key}={target.name} needs {key}.{name}")
            elif is_called and type(default) in _SCALARS:
                # An estimator's defaults are not written out, or it could no longer be told k.
                axes[name] = [default]
        check_count(f"{key}={target.name}", math.prod(map(len, axes.values())), "variants")
        return [
            replace(target, settings=tuple(zip(axes, own, strict=True))) for own in product(*axes.values())
        ]

    def _values(self, key: str, given: Any, inner: Settings, default: Any) -> Iterator[Any]:
        if "_target_" in inner:
            values = [given if is_nested(given) else {"_target_": None}]
        else:
            # A user's code is trusted with its own types; only a default says whether a list is one value.
            is_listed = isinstance(default, list | tuple) and not is_nested(given)
            values = values_of(key, given, Anythings if is_listed else Any)
        for value in values:
            if is_nested(value):
                yield from self._arguments(key, dict(value), inner)
            elif _is_plain(value) or isinstance(value, Path):
                yield value
            else:
                variants = (
                    self.variants(key, snapshot(value), inner) if _has_keys(value) else [snapshot(value)]
                )
                yield from (Argument(target=variant, is_value=True) for variant in variants)

    def _arguments(self, key: str, own: Settings, shared: Settings) -> Iterator[Argument]:
        given = own | shared
        is_partial = convert(f"{key}._partial_", given.pop("_partial_", False), Flag)
        self.known |= dict.fromkeys([f"{key}._target_", f"{key}._partial_"])
        inside = PluginKeys(folders=self.folders)
        for address in targets_in(f"{key}._target_", given.pop("_target_")):
            for variant in inside.variants(key, find_target(address, self.folders), given):
                yield Argument(target=variant, is_partial=is_partial)
        self.known |= inside.known
        for name in own:
            if name not in ("_target_", "_partial_") and f"{key}.{name}" not in inside.known:
                raise unknown("key", f"{key}.{name}", inside.known)


def is_nested(value: Any) -> bool:
    return isinstance(value, Mapping) and "_target_" in value


def targets_in(key: str, given: Any) -> list[Any]:
    """The targets that a `_target_` sweeps over. A comma inside a path is part of that path."""
    if isinstance(given, str):
        parts = [part.strip() for part in given.split(",")]
        return parts if all(map(is_address, parts)) else [given]
    if given is None or (isinstance(given, list | tuple) and not given):
        raise InputError(f"{key} has no value")
    return list(given) if isinstance(given, list | tuple) else [given]


def _under(name: str, settings: Settings) -> Settings:
    prefix = f"{name}."
    return {key.removeprefix(prefix): value for key, value in settings.items() if str(key).startswith(prefix)}


def _defaults(target: Target, passed: int | None) -> Settings:
    if target.is_estimator and not inspect.isclass(target.loaded):
        own = target.loaded.get_params() if hasattr(target.loaded, "get_params") else {}
        return {name.replace("__", "."): own[name] for name in sorted(own)}
    parameters = [p for p in target.parameters[passed:] if not is_variadic(p)]
    return {p.name: p.default for p in parameters if passed is None or p.name != "rng"}


def _has_keys(value: Any) -> bool:
    return inspect.isfunction(value) or (hasattr(value, "fit") and not inspect.isclass(value))


def _is_plain(value: Any) -> bool:
    """Whether a study can hold it, and its `repr` says all there is to it."""
    if type(value) is dict:
        return _is_plain(list(value.items()))
    return all(map(_is_plain, value)) if type(value) in (list, tuple) else type(value) in _SCALARS
