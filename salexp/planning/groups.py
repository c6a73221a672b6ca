"""Groups such as `family`, and the members that a study asks for, each with one value for every parameter."""

import inspect
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

from salexp._util.defaults import DEFAULT_MEMBERS
from salexp._util.keys import Key, Settings
from salexp._util.plugins import find_target
from salexp._util.targets import Target, written
from salexp.decoders.selectors import check_selector
from salexp.errors import InputError, unknown
from salexp.models.model import Model
from salexp.planning.plugin_keys import REQUIRED, PluginKeys, is_nested, targets_in
from salexp.planning.values import check_count, values_of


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
    plugin: Target | None = None

    @property
    def function(self) -> Callable[..., Any]:
        return self.plugin.loaded if self.plugin else self.group.members[self.name]

    @property
    def model(self) -> Model | None:
        """The user's own, if this family is one."""
        return self.function if isinstance(self.function, Model) else None

    @cached_property
    def entry(self) -> Settings:
        """This member as a study writes it out in full."""
        own = self.plugin.entry if self.plugin else {key: written(v) for key, v in self.parameters.items()}
        return {"name": self.name, **own}

    @cached_property
    def settings(self) -> Settings:
        """The same as dotted keys."""
        dotted = _dotted(self.entry, self.group.name)
        return {self.group.name: dotted.pop(f"{self.group.name}.name"), **dotted}

    def __call__(self, *arguments: Any) -> Any:
        return self.plugin(*arguments) if self.plugin else self.function(*arguments, **self.parameters)


@cache
def keywords_of(function: Callable[..., Any]) -> dict[str, Key]:
    """The keys of a built-in member: its keyword-only parameters."""
    parameters = inspect.signature(function).parameters.values()
    return {p.name: Key(p.annotation, p.default) for p in parameters if p.kind is p.KEYWORD_ONLY}


def _dotted(entry: Settings, prefix: str) -> Settings:
    dotted: Settings = {}
    for name, value in entry.items():
        dotted |= _dotted(value, f"{prefix}.{name}") if is_nested(value) else {f"{prefix}.{name}": value}
    return dotted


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
    """The names, targets, objects or members written out in full in a group's value."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",")]
    return list(given) if isinstance(given, list | tuple) else [given]


def is_target(group: Group, entry: Any) -> bool:
    """Whether an entry is a plug-in's address, such as `mine.py:pick` or `mine.pick`, or the object."""
    if not group.plugin_arguments:
        return False
    if isinstance(entry, str):
        return entry not in group.members and (":" in entry or "." in entry)
    return callable(entry) or hasattr(entry, "fit") or isinstance(entry, Model | Path)


def members_of(group: Group, settings: Settings, folders: tuple[Path, ...] = ()) -> list[Member]:
    """Expand a group. A parameter applies to the members that have it, and is an error if none does."""
    prefix = f"{group.name}."
    shared = {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}
    target = shared.pop("_target_", None) if group.plugin_arguments else None
    entries = entries_in(settings.get(group.name, group.default if target is None else {}))
    if not entries:
        raise InputError(f"{group.name}=[] has no values")
    members: list[Member] = []
    known: dict[str, None] = {}
    for name, targets, own in (_parsed(group, entry, target) for entry in entries):
        keys = PluginKeys(folders=(*folders, Path.cwd()))
        if targets:
            found = _plugins(group, name, targets, own | shared, keys)
        else:
            keys.known = dict.fromkeys(prefix + key for key in keywords_of(group.members[name]))
            _check_parameters(group, own, [name], keys.known)
            found = _built_ins(group, name, own | shared)
        _check_parameters(group, own, [member.name or _label(member) for member in found], keys.known)
        members += found
        known |= keys.known
    members = _labelled(members)
    _check_parameters(group, shared, [member.name for member in members], known)
    return members


def _parsed(group: Group, entry: Any, shared_target: Any) -> tuple[Any, list[Any], Settings]:
    """An entry's name, its targets if it is no built-in, and its own parameters."""
    own = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    name = own.pop("name", None)
    is_built_in = isinstance(name, str) and name in group.members
    target = own.pop("_target_", shared_target) if group.plugin_arguments else None
    if target is None and is_target(group, name):
        return None, [name], own
    if target is None:
        if not is_built_in:
            raise unknown(group.name, name, group.members)
        return name, [], own
    # Beside a target, a name with a dot is only a label, as `mine.mld` is.
    is_plugin = is_target(group, name) and (not isinstance(name, str) or ":" in name)
    if (is_built_in or is_plugin) and not is_nested(entry):
        raise InputError(
            f"{group.name}={name} is a {'built-in' if is_built_in else 'plug-in'}, but "
            f"{group.name}._target_={target} names a plug-in. "
            f"Give one, or list both: {group.name}={name},{target}"
        )
    # A plug-in's rows never carry a built-in's name.
    return None if is_built_in else name, targets_in(f"{group.name}._target_", target), own


def _check_parameters(group: Group, names: Iterable[str], members: list[str], known: Iterable[str]) -> None:
    for key in (f"{group.name}.{name}" for name in names):
        if key not in known:
            raise unknown(f"key for {group.name}={','.join(dict.fromkeys(members))}:", key, known)


def _built_ins(group: Group, name: str, given: Settings) -> list[Member]:
    """The member with each combination of its parameters' values."""
    axes = {}
    for key, (annotation, default) in keywords_of(group.members[name]).items():
        if (value := given.get(key, default)) is REQUIRED:
            raise InputError(f"{group.name}={name} needs {group.name}.{key}")
        axes[key] = values_of(f"{group.name}.{key}", value, annotation)
    check_count(f"{group.name}={name}", math.prod(map(len, axes.values())), "variants")
    combinations = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    return [Member(group=group, name=name, parameters=parameters) for parameters in combinations]


def _plugins(group: Group, name: Any, targets: list[Any], given: Settings, keys: PluginKeys) -> list[Member]:
    """The same for a plug-in. Those that the user has not named have an empty name."""
    plugins = []
    for target in (find_target(target, keys.folders) for target in targets):
        is_own_kind = isinstance(target.loaded, Model) if group.name == "family" else target.is_estimator
        if not is_own_kind and (target.is_estimator or not callable(target.loaded)):
            kind = "a salexp.Model" if group.name == "family" else "a scikit-learn selector"
            raise InputError(f"{group.name}={target.name} is neither a function nor {kind}")
        plugins += keys.variants(group.name, target, given, len(group.plugin_arguments))
    for plugin in plugins:
        if plugin.is_estimator:
            check_selector(plugin)
    members = [Member(group=group, name="", parameters=dict(own.settings), plugin=own) for own in plugins]
    if not name:
        return members
    is_one = len(set(map(_label, members))) == 1
    return [replace(member, name=str(name) if is_one else f"{name}_{_label(member)}") for member in members]


def _label(member: Member) -> str:
    """A plug-in's own name, and those of the targets in it."""

    def names(target: Target) -> list[str]:
        return [target.name, *(name for argument in target.arguments for name in names(argument.target))]

    if not member.plugin:
        return member.name
    label = "_".join(names(member.plugin))
    home = Path(member.plugin.path).stem.strip("<>")
    return f"{home}.{label}" if label in member.group.members else label


def _labelled(members: list[Member]) -> list[Member]:
    """Name the plug-ins that have no name. Different ones that would share a name are numbered in order."""
    digests: dict[str, dict[str, int]] = defaultdict(dict)
    for member in members:
        if member.plugin and not member.name:
            alike = digests[_label(member)]
            alike.setdefault(member.plugin.digest, len(alike) + 1)

    def named(member: Member) -> Member:
        if member.name or not member.plugin:
            return member
        label, digest = _label(member), member.plugin.digest
        number = f"_{digests[label][digest]}" if len(digests[label]) > 1 else ""
        # Lambdas differ in name even between runs, whose tables may be joined.
        mark = f"_{digest[1:7]}" if "lambda" in label.split("_") else ""
        return replace(member, name=label + number + mark)

    return [named(member) for member in members]
