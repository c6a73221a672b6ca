"""The members of a group that a study asks for, each with one value for every parameter."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from salexp._util.plugins import Plugin, find_plugin
from salexp.errors import InputError, unknown
from salexp.planning.schema import GROUPS, Key
from salexp.planning.settings import MAX_CELLS, REQUIRED, Settings, count_cells, keywords_of, values_of

# How many leading arguments salexp passes to a plug-in: (d, k) and (x, y, k).
_PLUGIN_ARGUMENTS = {"family": 2, "decoder": 3}


@dataclass(frozen=True, eq=False)
class Member:
    group: str
    name: str
    parameters: dict[str, Any]
    plugin: Plugin | None = None

    @property
    def function(self) -> Callable[..., Any]:
        return self.plugin.function if self.plugin else GROUPS[self.group].members[self.name]

    @property
    def keywords(self) -> dict[str, Key]:
        return keywords_of(self.function, _PLUGIN_ARGUMENTS[self.group] if self.plugin else 0)

    @cached_property
    def settings(self) -> Settings:
        """The dotted keys that name this member."""
        parameters = dict(self.parameters)
        if self.plugin:
            parameters["_target_"] = f"{self.plugin.path}:{self.plugin.name}"
        storable = {name: str(v.resolve()) if isinstance(v, Path) else v for name, v in parameters.items()}
        return {self.group: self.name} | {f"{self.group}.{name}": value for name, value in storable.items()}

    def __call__(self, *arguments: Any) -> Any:
        return self.plugin(*arguments) if self.plugin else self.function(*arguments, **self.parameters)


def members_of(group: str, settings: Settings, folders: tuple[Path, ...] = ()) -> list[Member]:
    """Expand a group. A parameter applies to the members that have it, and is an error if none does."""
    shared = {key.partition(".")[2]: value for key, value in settings.items() if key.startswith(f"{group}.")}
    target = shared.pop("_target_", None)
    given = settings.get(group, {} if target else GROUPS[group].default)
    if isinstance(given, str):
        given = [name.strip() for name in given.split(",")]
    entries = given if isinstance(given, list | tuple) else [given]
    if not entries:
        raise InputError(f"{group}=[] has no values")
    named = [_member(group, entry, target, folders) for entry in entries]
    for name in shared:
        if not any(name in member.keywords for member in named):
            choices = dict.fromkeys(f"{group}.{key}" for member in named for key in member.keywords)
            raise unknown(f"key for {group}={','.join(m.name for m in named)}:", f"{group}.{name}", choices)
    return [variant for member in named for variant in _variants(member, shared)]


def _member(group: str, entry: Any, target: str | None, folders: tuple[Path, ...]) -> Member:
    parameters = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    name, target = parameters.pop("name", None), parameters.pop("_target_", target)
    if target and group in _PLUGIN_ARGUMENTS:
        plugin = find_plugin(str(target), (*folders, Path.cwd()))
        member = Member(group, str(name or plugin.name), parameters, plugin)
    elif isinstance(name, str) and name in GROUPS[group].members:
        member = Member(group, name, parameters)
    else:
        raise unknown(group, name, GROUPS[group].members)
    for key in parameters.keys() - member.keywords.keys():
        raise unknown(
            f"key for {group}={member.name}:", f"{group}.{key}", (f"{group}.{k}" for k in member.keywords)
        )
    return member


def _variants(member: Member, shared: Settings) -> list[Member]:
    axes = {}
    for name, (annotation, default) in member.keywords.items():
        value = shared.get(name, member.parameters.get(name, default))
        if value is REQUIRED:
            raise InputError(f"{member.group}={member.name} needs {member.group}.{name}")
        if not (member.plugin and value is default):
            axes[name] = values_of(f"{member.group}.{name}", value, annotation)
        elif default is None or isinstance(default, int | float | str):
            axes[name] = [default]
    if (count := count_cells(axes.values())) > MAX_CELLS:
        raise InputError(
            f"{member.group}={member.name} has {count} variants, past the limit of {MAX_CELLS} cells"
        )
    choices = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return [
        replace(
            member,
            parameters=chosen,
            plugin=member.plugin and replace(member.plugin, settings=tuple(chosen.items())),
        )
        for chosen in choices
    ]
