"""Groups such as `family`, and the members that a study asks for, each with one value for every parameter."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

from salexp._util.defaults import DEFAULT_MEMBERS
from salexp._util.keys import Key, Settings
from salexp._util.parameters import Anythings
from salexp._util.plugins import Plugin, find_plugin
from salexp.errors import InputError, unknown
from salexp.planning.values import check_count, values_of

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True, eq=False, kw_only=True)
class Group:
    """A key whose value names a function or a class. That member's keywords are further keys."""

    name: str
    members: Mapping[str, Callable[..., Any]]
    plugin_arguments: tuple[str, ...] = ()  # what salexp passes to a plug-in; none if there can be no plug-in

    @property
    def default(self) -> str | list[str]:
        return DEFAULT_MEMBERS[self.name]


@dataclass(frozen=True, eq=False, kw_only=True)
class Member:
    group: Group
    name: str
    parameters: Settings
    plugin: Plugin | None = None

    @property
    def function(self) -> Callable[..., Any]:
        return self.plugin.function if self.plugin else self.group.members[self.name]

    @property
    def keywords(self) -> dict[str, Key]:
        if self.plugin:
            return _plugin_keywords(self.function, len(self.group.plugin_arguments))
        return keywords_of(self.function)

    @cached_property
    def entry(self) -> Settings:
        """This member as a study writes it out in full."""
        entry = {name: str(v.resolve()) if isinstance(v, Path) else v for name, v in self.parameters.items()}
        if self.plugin:
            entry["_target_"] = f"{self.plugin.path}:{self.plugin.name}"
        return {"name": self.name, **entry}

    @cached_property
    def settings(self) -> Settings:
        """The same as dotted keys."""
        group = self.group.name
        return {group if key == "name" else f"{group}.{key}": value for key, value in self.entry.items()}

    def __call__(self, *arguments: Any) -> Any:
        return self.plugin(*arguments) if self.plugin else self.function(*arguments, **self.parameters)


@cache
def keywords_of(function: Callable[..., Any]) -> dict[str, Key]:
    """The keys of a built-in member: its keyword-only parameters."""
    parameters = inspect.signature(function).parameters.values()
    return {p.name: Key(p.annotation, p.default) for p in parameters if p.kind is p.KEYWORD_ONLY}


@cache
def _plugin_keywords(function: Callable[..., Any], passed: int) -> dict[str, Key]:
    """A user's function is trusted with its own types; only a default says whether a list is one value."""
    return {
        p.name: Key(Anythings if isinstance(p.default, list | tuple) else Any, p.default)
        for p in list(inspect.signature(function).parameters.values())[passed:]
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.name != "rng"
    }


def check_keys(settings: Settings, keys: Iterable[str], groups: Sequence[Group] = ()) -> None:
    """Refuse a key that is none of `keys` and does not belong to one of `groups`."""
    names = [group.name for group in groups]
    known = [*names, *keys]
    for key in settings:
        if key in known or key.partition(".")[0] in names:
            continue
        if inner := [name for name in known if name.startswith(f"{key}.")]:
            raise InputError(f"{key} has no value of its own; set {', '.join(inner)}")
        for group in groups:
            if any(key in keywords_of(member) for member in group.members.values()):
                raise InputError(f"unknown key {key!r}. Did you mean {group.name}.{key}?")
        raise unknown("key", key, known)


def entries_in(given: Any) -> list[Any]:
    """The names, or members written out in full, in a group's value."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",")]
    return list(given) if isinstance(given, list | tuple) else [given]


def members_of(group: Group, settings: Settings, folders: tuple[Path, ...] = ()) -> list[Member]:
    """Expand a group. A parameter applies to the members that have it, and is an error if none does."""
    prefix = f"{group.name}."
    shared = {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}
    target = shared.pop("_target_", None) if group.plugin_arguments else None
    entries = entries_in(settings.get(group.name, {} if target else group.default))
    if not entries:
        raise InputError(f"{group.name}=[] has no values")
    named = [_member(group, entry, target, folders) for entry in entries]
    _check_parameters(shared, named)
    return [variant for member in named for variant in _variants(member, shared)]


def _member(group: Group, entry: Any, shared_target: str | None, folders: tuple[Path, ...]) -> Member:
    parameters = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    name, plugin = parameters.pop("name", None), None
    is_built_in = isinstance(name, str) and name in group.members
    if group.plugin_arguments and (target := parameters.pop("_target_", shared_target)):
        if is_built_in and not (isinstance(entry, Mapping) and "_target_" in entry):
            raise InputError(
                f"{group.name}={name} is a built-in, but {group.name}._target_={target} names a plug-in. "
                f"Give one, or list both in a study: `{group.name}: [{name}, {{_target_: {target}}}]`"
            )
        plugin = find_plugin(str(target), (*folders, Path.cwd()))
        # A plug-in's rows never carry a built-in's name.
        labels = (name, plugin.name, f"{Path(plugin.path).stem}.{plugin.name}")
        name = next(str(label) for label in labels if label and str(label) not in group.members)
    elif not is_built_in:
        raise unknown(group.name, name, group.members)
    member = Member(group=group, name=name, parameters=parameters, plugin=plugin)
    _check_parameters(parameters, [member])
    return member


def _check_parameters(names: Iterable[str], members: list[Member]) -> None:
    group = members[0].group.name
    for name in names:
        if not any(name in member.keywords for member in members):
            choices = dict.fromkeys(f"{group}.{key}" for member in members for key in member.keywords)
            raise unknown(f"key for {group}={','.join(m.name for m in members)}:", f"{group}.{name}", choices)


def _variants(member: Member, shared: Settings) -> list[Member]:
    """The member with each combination of its parameters' values."""
    group, axes = member.group.name, {}
    for name, (annotation, default) in member.keywords.items():
        value = shared.get(name, member.parameters.get(name, default))
        if value is REQUIRED:
            raise InputError(f"{group}={member.name} needs {group}.{name}")
        if not (member.plugin and value is default):
            axes[name] = values_of(f"{group}.{name}", value, annotation)
        elif default is None or isinstance(default, int | float | str):
            axes[name] = [default]
    check_count(f"{group}={member.name}", math.prod(map(len, axes.values())), "variants")
    variants = []
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        plugin = replace(member.plugin, settings=tuple(chosen.items())) if member.plugin else None
        variants.append(replace(member, parameters=chosen, plugin=plugin))
    return variants
