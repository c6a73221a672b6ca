"""Resolving `${...}`. A key that refers to a swept one follows it, cell by cell."""

from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from salexp._util.keys import Interpolation, Settings, has_interpolation, mapped, nested
from salexp._util.parameters import show
from salexp.composing.verbs import Verb
from salexp.errors import InputError
from salexp.planning.curves import build
from salexp.planning.groups import members_of
from salexp.planning.parts import CASES, as_cases, cases_of
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS, FAMILY, REGIME
from salexp.planning.sweep import SIZES, axis_of
from salexp.planning.values import Alternatives, check_count, values_of
from salexp.storage.configs import escaped

_GROUPS = {group.name: group for group in CELL_GROUPS}
# The keys that the resolution under way asked for, and that have no one value yet.
_asked: ContextVar[list[str]] = ContextVar("asked")


def _ask(key: str) -> None:
    _asked.get().append(key)
    raise LookupError(key)


setup_globals()  # ${now:...}
OmegaConf.register_new_resolver("salexp.ask", _ask, replace=True)


@dataclass(kw_only=True)
class Resolver:
    """Resolves the settings of a study, or of one of its parts."""

    verb: Verb
    folders: tuple[Path, ...]
    used: set[str] = field(default_factory=set)  # the keys that were referred to

    def resolved(self, settings: Settings) -> Settings:
        """The settings with no interpolation. Keys that vary together become `cases`."""
        linked = [key for key, value in settings.items() if has_interpolation(value) and key != CASES]
        settings = settings | self.once(settings, [key for key in linked if not self._sweeps(key)])
        cases = []
        for case in cases_of(settings):
            wanted = dict.fromkeys(_axis(key) for key, value in case.items() if has_interpolation(value))
            for outcome in self._outcomes(case, list(wanted), {}):
                cases.append(
                    {key: value for key, value in case.items() if _axis(key) not in outcome} | outcome
                )
                check_count("the sweep", len(cases), "cells")
        return as_cases(
            [{key: value for key, value in case.items() if not self._is_aid(key)} for case in cases]
        )

    def once(self, settings: Settings, keys: list[str]) -> Settings:
        """The values of keys that must be the same for the whole sweep."""
        found: Settings = {}
        for case in cases_of(settings) if keys else ():
            for outcome in self._outcomes(case, [], {}, whole=keys):
                for key in keys:
                    if found.setdefault(key, outcome[key]) != outcome[key]:
                        raise InputError(
                            f"{key}={show(settings[key])} changes within the sweep, but a sweep is one job "
                            f"with one {key}; refer only to keys that have one value"
                        )
        return found

    def _is_aid(self, key: str) -> bool:
        """Whether a key is the user's own, and is there only to be referred to."""
        return key in self.used and key not in self.verb.known and key not in _GROUPS

    def _sweeps(self, key: str) -> bool:
        """Whether its value may differ from cell to cell."""
        is_own = key not in self.verb.known and not self.verb.has(key) and key != "claim"
        return is_own or _axis(key) in (*_GROUPS, *CELL_KEYS, *self.verb.sweeping)

    def _outcomes(
        self, settings: Settings, wanted: list[str], chosen: Settings, whole: list[str] | None = None
    ) -> Iterator[Settings]:
        """The resolved values, for each combination of the `wanted` keys and those that they refer to.

        The keys in `whole` are resolved as they stand, and not value by value.
        """
        as_given = {key: settings[key] for key in whole or ()}
        needed = next((key for key in wanted if key not in chosen), None)
        if needed is None:
            try:
                yield self._outcome(settings, chosen | as_given)
                return
            except LookupError as error:
                needed = error.args[0]
        if needed in ("d", "k") and FAMILY.name not in chosen and settings.get(needed) is None:
            needed = FAMILY.name  # which has the default
        for value in self._values(needed, settings, chosen):
            yield from self._outcomes(settings, wanted, chosen | {needed: value}, whole)

    def _outcome(self, settings: Settings, chosen: Settings) -> Settings:
        """`chosen`, resolved; or a LookupError that names a key which must be chosen first."""
        axes = dict.fromkeys(map(_axis, [*_GROUPS, *self.verb.known, *settings]))
        flat = {key: f"${{salexp.ask:'{key}'}}" for key in axes} | mapped(_for_omegaconf, chosen)
        values, asked = {}, list[str]()
        _asked.set(asked)
        for key, value in chosen.items():
            try:
                if has_interpolation(value):
                    config = OmegaConf.create(nested(flat), flags={"allow_objects": True})
                    value = OmegaConf.select(config, key)
                values[key] = (
                    OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
                )
            except (OmegaConfBaseException, RecursionError) as error:
                if asked:
                    self.used.add(asked[0])
                    raise LookupError(asked[0]) from error
                raise InputError(
                    f"cannot resolve {key}={show(chosen[key])}: {str(error).splitlines()[0]}. "
                    r"To keep ${ as text, write \${"
                ) from error
        return values

    def _values(self, key: str, settings: Settings, chosen: Settings) -> list[Any]:
        if key in _GROUPS:
            return [
                member.entry
                for member in members_of(_GROUPS[key], self.verb.with_decoder(settings), self.folders)
            ]
        if key in SIZES and settings.get(key) is None:
            return [self._default_size(key, settings, chosen)]
        if key in CELL_KEYS and (key in self.verb.sweeping or key not in self.verb.keys):
            return axis_of(key, settings)
        value = settings[key] if key in settings else self.verb.known[key].default
        if key in self.verb.sweeping:
            return values_of(key, value, self.verb.known[key].annotation)
        return (
            value if isinstance(value, Alternatives) else [str(value) if isinstance(value, Path) else value]
        )

    def _default_size(self, size: str, settings: Settings, chosen: Settings) -> int:
        is_free = all(regime.name == "grid" for regime in members_of(REGIME, settings))
        if size == "n" or not is_free or has_interpolation(chosen[FAMILY.name]):
            raise InputError(f"an interpolation refers to {size}, which is not given; give {size}= too")
        (family,) = members_of(FAMILY, {FAMILY.name: chosen[FAMILY.name]}, self.folders)
        return getattr(build(family, None, None), size)


def _axis(key: str) -> str:
    """A group's member varies as a whole, with its parameters."""
    group = key.partition(".")[0]
    return group if group in _GROUPS else key


def _for_omegaconf(value: Any) -> Any:
    if isinstance(value, Interpolation):
        return str(value)
    return escaped(value) if isinstance(value, str) else value
