"""From a command line to settings. Hydra parses the values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from salexp._util.keys import Key, Settings, flatten, is_member, read
from salexp.api.run import GROUPS
from salexp.cli.studies import find_study, load_member, load_study
from salexp.errors import InputError
from salexp.planning.groups import Group, check_keys, entries_in
from salexp.planning.parts import overridden, own_parts
from salexp.planning.schema import FAMILY
from salexp.planning.values import MAX_SWEEP_CELLS, Alternatives

# Hydra's grammar breaks on what paths and column names may hold, so these are taken as typed.
_FILE_KEYS = {"data", "label", "positive", "sep", "decimal"}
TEXT_KEYS = {"study", "out", "p", "q", "shard", "view.title", "view.x", "view.y", "backend.address"}
TEXT_KEYS |= {*_FILE_KEYS, *(f"family.{key}" for key in _FILE_KEYS), "family._target_", "decoder._target_"}
LIST_KEYS = {"from", "include", "exclude", "given", "cut", "only", "family.include", "family.exclude"}
LIST_KEYS |= {"na", "family.na", "view.where", "view.hue", "view.panel", "view.bounds"}
# A later value would replace the earlier one, and so change an analysis unseen.
_ONCE_ONLY = {"given", "include", "exclude", "cut", "na"}

# The command line's own key, for the verbs that print an answer.
FORMAT_KEY = {"format": Key(Literal["text", "json"], "text")}


@dataclass
class Command:
    settings: Settings = field(default_factory=dict)
    folders: tuple[Path, ...] = ()  # where the user's own configs and plug-ins are
    show_config: bool = False
    as_json: bool = False


def parse(arguments: list[str]) -> Command:
    """The study that `study=` names, if any, under the other overrides."""
    return _with_study(parse_overrides(arguments))


def parse_for(arguments: list[str], keys: Iterable[str], groups: Sequence[Group] = ()) -> Command:
    """As `parse`, for a verb with only these keys. Of a study, it takes what concerns it."""
    typed, names = parse_overrides(arguments), [*keys, *(group.name for group in groups)]
    check_keys(typed.settings, [*keys, "study"] if FAMILY in groups else keys, groups)
    command = _with_study(typed)
    if "parts" in command.settings:
        raise InputError(f"study={typed.settings['study']} has several parts, which only `salexp run` takes")

    def concerns_verb(key: str) -> bool:
        # A study's own stopping rule and method are meant for `run`.
        if key.startswith(("stop.", "method")):
            return key in typed.settings
        return key in names or key.partition(".")[0] in names

    command.settings = {key: value for key, value in command.settings.items() if concerns_verb(key)}
    command.as_json = read(command.settings, FORMAT_KEY)["format"] == "json"
    command.settings.pop("format", None)
    return command


def _with_study(typed: Command) -> Command:
    settings, folders = dict(typed.settings), typed.folders
    if (study := settings.pop("study", None)) is not None:
        path = find_study(study)
        settings, folders = overridden(load_study(path), settings), (*folders, path.parent)
    return Command(settings=with_groups(settings, folders), folders=folders, show_config=typed.show_config)


def parse_overrides(arguments: list[str]) -> Command:
    command, words = Command(), iter(arguments)
    for word in words:
        key, equals, text = word.partition("=")
        if word in ("-m", "--multirun"):
            continue  # sweeps always run inside one job
        if key in ("--config-dir", "-cd"):
            folder = Path(text or next(words, "")).expanduser()
            if not folder.is_dir():
                raise InputError(f"--config-dir {folder} is not a folder")
            command.folders += (folder.resolve(),)
        elif key in ("--cfg", "-c"):
            command.show_config = bool(text or next(words, "job"))
        elif key in ("--config-name", "-cn"):
            command.settings["study"] = text or next(words, "")
        elif not equals or word.startswith("-"):
            raise InputError(f"{word!r} is not KEY=VALUE, -m, --config-dir or --cfg; see --help")
        else:
            key = key.lstrip("+")
            if key in _ONCE_ONLY and key in command.settings:
                both = ",".join(dict.fromkeys([*command.settings[key], *_value(key, text)]))
                raise InputError(f"{key}= is repeated; list its values once, as in {key}={both}")
            command.settings |= flatten({key: _value(key, text)})
    if (name := command.settings.get("study")) and not Path(name).is_file():
        named = (folder / f"{name.removesuffix('.yaml')}.yaml" for folder in command.folders)
        command.settings["study"] = next((str(path) for path in named if path.is_file()), name)
    return command


def _value(key: str, text: str) -> Any:
    if key in TEXT_KEYS:
        return _unquoted(text)
    if key in LIST_KEYS:
        inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return [
            _unquoted(item.strip()) for item in re.findall(r"""\s*"[^"]*"\s*|\s*'[^']*'\s*|[^,]+""", inner)
        ]
    try:
        override = OverridesParser.create().parse_overrides([f"key={text}"])[0]
        if not override.is_sweep_override():
            return override.value()
        values = list(islice(override.sweep_iterator(), MAX_SWEEP_CELLS + 1))
    except HydraException as error:
        raise InputError(f"cannot read {key}={text}: {str(error).splitlines()[0]}") from error
    return Alternatives(getattr(value, "text", value) for value in values)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def with_groups(settings: Settings, folders: tuple[Path, ...]) -> Settings:
    """Replace the name of each group's member by its config."""
    settings = dict(settings)
    for group in GROUPS:
        if group.name not in settings or f"{group.name}._target_" in settings:
            continue
        if settings[group.name] is None:
            raise InputError(f"{group.name} has no value; the choices are {', '.join(group.members)}")
        settings[group.name] = [
            entry if is_member(entry) else load_member(group.name, str(entry).strip(), folders)
            for entry in entries_in(settings[group.name])
        ]
    if parts := own_parts(settings):
        settings["parts"] = {name: with_groups(part, folders) for name, part in parts.items()}
    return settings
