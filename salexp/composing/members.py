"""The members of salexp's groups in a study: each name replaced by its config, and `~key`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from salexp._util.keys import Interpolation, Settings, is_member
from salexp._util.parameters import show
from salexp.composing.verbs import RUN_GROUPS, Verb
from salexp.errors import InputError, notices, unknown
from salexp.execution.backends import BACKEND
from salexp.planning.groups import Group, check_keys, entries_in
from salexp.planning.parts import CASES, PARTS, each_section, own_cases, own_parts
from salexp.planning.schema import DECODER
lazy from salexp.composing.configs import Configs
lazy from salexp.composing.interpolation import Resolver


def with_members(
    settings: Settings, chosen: Settings, configs: Configs, verb: Verb, folders: tuple[Path, ...]
) -> Settings:
    """The members in full that the settings name, or else those `chosen`, or a user's own default."""
    for group in RUN_GROUPS:
        default = (
            verb.default_decoder(settings) if group is DECODER and verb.default_decoder else group.default
        )
        is_own = group in verb.groups and not configs.are_as_shipped(group.name, entries_in(default))
        if chosen.get(group.name) or is_own:
            settings = _with_default(settings, group.name, chosen.get(group.name) or default)

    def written_out(section: Settings) -> Settings:
        section = dict(section)
        for group in RUN_GROUPS:
            if group.name in section and f"{group.name}._target_" not in section:
                names = _names(group, section, verb, folders)
                section[group.name] = [_entry(group, name, configs) for name in names]
                _warn_of_twins(group.name, names, section)
        return section

    return each_section(written_out, settings)


def _warn_of_twins(group: str, names: list[Any], section: Settings) -> None:
    """Members that differ only in a parameter which the study sets for all give one row."""
    shared = {key.partition(".")[2] for key in section if key.startswith(f"{group}.")}
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for name, entry in zip(names, section[group], strict=True):
        if isinstance(name, str) and is_member(entry):
            alike[repr(sorted(item for item in entry.items() if item[0] not in shared))][repr(entry)] = name
    for twins in (own.values() for own in alike.values() if len(own) > 1):
        keys = ", ".join(f"{group}.{key}" for key in sorted(shared))
        notices.warning(f"{group}={','.join(twins)} are the same, as {keys} is set for all; ~KEY undoes that")


def _with_default(section: Settings, group: str, default: Any) -> Settings:
    """The default goes to the innermost sections, where no member can displace the parameters around it."""
    if group in section or f"{group}._target_" in section:
        return section
    if any(group in case for case in own_cases(section)):
        return section | {CASES: [_with_default(case, group, default) for case in own_cases(section)]}
    if group != BACKEND.name and (parts := own_parts(section)):
        return section | {PARTS: {name: _with_default(part, group, default) for name, part in parts.items()}}
    return section | {group: default}


def without_keys(settings: Settings, deleted: Sequence[str], typed: Settings, verb: Verb) -> Settings:
    """The settings as if no file had set these keys, so that their defaults apply."""
    for key in deleted:
        if key in typed:
            raise InputError(f"{key} is both given and deleted")
        reduced = each_section(lambda section, key=key: _without(section, key), settings)  # type: ignore[misc]
        if repr(reduced) == repr(settings):
            if not any(name.startswith(f"{key}.") for name in verb.known):
                check_keys({key: None}, verb.known, RUN_GROUPS)
            if key in verb.keys and (default := verb.keys[key].default) is not None:
                notices.info(f"~{key} leaves the default, {key}={show(default)}")
        settings = reduced
    return settings


def _names(group: Group, section: Settings, verb: Verb, folders: tuple[Path, ...]) -> list[Any]:
    given = section[group.name]
    if given is None:
        raise InputError(f"{group.name} has no value; the choices are {', '.join(group.members)}")
    if any(isinstance(entry, Interpolation) for entry in (given if isinstance(given, list) else [given])):
        given = Resolver(verb=verb, folders=folders).once(section, [group.name])[group.name]
    return entries_in(given)


def _entry(group: Group, entry: Any, configs: Configs) -> Any:
    if not isinstance(entry, str | int | float):
        return entry
    name = str(entry).strip()
    if configs.has(group.name, name):
        return configs.member(group.name, name)
    if name in group.members or {".", ":"} & set(name):
        return name  # a plug-in
    raise unknown(group.name, name, dict.fromkeys([*group.members, *configs.options(group.name)]))


def _without(section: Settings, key: str) -> Settings:
    group, _, parameter = key.partition(".")
    kept = {name: value for name, value in section.items() if name != key and not name.startswith(f"{key}.")}
    # The study's own value hides the member's, which is left to apply.
    if parameter and key not in section and isinstance(kept.get(group), list):
        kept[group] = [
            {name: value for name, value in entry.items() if name != parameter} if is_member(entry) else entry
            for entry in kept[group]
        ]
    return kept
