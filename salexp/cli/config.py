"""From a command line to settings. Hydra parses the values and composes the config groups."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from salexp._util.resources import shipped
from salexp.errors import InputError, unknown
from salexp.planning.schema import GROUPS
from salexp.planning.settings import MAX_CELLS, Settings, Sweep, check_keys, flatten, is_member
from salexp.planning.sweep import overridden, own_parts

# Hydra's grammar breaks on what paths and column names may hold, so these are taken as typed.
TEXT_KEYS = {"study", "out", "data", "p", "q", "label", "positive", "shard", "view.title", "view.x", "view.y"}
TEXT_KEYS |= {
    "family.data",
    "family.label",
    "family.positive",
    "backend.address",
    "family._target_",
    "decoder._target_",
}
LIST_KEYS = {"from", "include", "exclude", "only", "family.include", "family.exclude"}
LIST_KEYS |= {"view.where", "view.hue", "view.panel", "view.bounds"}
_OTHER_BASE = re.compile(r"[-+]?(0\d+|\d+(:\d+)+(\.\d*)?)")


@dataclass
class Command:
    settings: Settings = field(default_factory=dict)
    folders: tuple[Path, ...] = ()  # where the user's own configs and plug-ins are
    show_config: bool = False


def parse(arguments: list[str]) -> Command:
    """The study that `study=` names, if any, under the other overrides."""
    command = parse_overrides(arguments)
    settings, study = command.settings, command.settings.pop("study", None)
    if study is not None:
        path = find_study(study)
        command.folders = (*command.folders, path.parent)
        settings = overridden(load_study(path), settings)
    command.settings = with_groups(settings, command.folders)
    return command


def parse_for(arguments: list[str], keys: Iterable[str], groups: Iterable[str] = ()) -> Command:
    """As `parse`, for a verb with only these keys. Of a study, it takes what concerns it."""
    keys, groups = list(keys), list(groups)
    typed = parse_overrides(arguments).settings
    check_keys(typed, [*keys, *["study"] * ("family" in groups)], groups)
    command = parse(arguments)
    if "parts" in command.settings:
        raise InputError(f"study={typed['study']} has several parts, which only `salexp run` takes")
    own = {key for key in command.settings if key in keys or key.partition(".")[0] in groups}
    # A study's own stopping rule and method are meant for `run`.
    own -= {key for key in own if key.startswith(("stop.", "method")) and key not in typed}
    command.settings = {key: value for key, value in command.settings.items() if key in own}
    return command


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
        values = Sweep(
            value for value, _ in zip(override.sweep_iterator(), range(MAX_CELLS + 1), strict=False)
        )
    except HydraException as error:
        raise InputError(f"cannot read {key}={text}: {str(error).splitlines()[0]}") from error
    return Sweep(getattr(value, "text", value) for value in values)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def find_study(name: str) -> Path:
    """A YAML file, or one of the studies that come with salexp."""
    own = {path.stem: path for path in sorted(shipped("experiments").glob("*.yaml"))}
    path = Path(name).expanduser()
    if not path.is_file() and name not in own:
        raise InputError(f"study={name} is no file, nor one of salexp's own: {', '.join(own)}")
    return path.resolve() if path.is_file() else own[name]


def load_study(path: Path) -> Settings:
    try:
        content = OmegaConf.to_container(OmegaConf.create(_yaml_text(path)), resolve=True)
    except (yaml.YAMLError, OmegaConfBaseException, UnicodeDecodeError, AssertionError) as error:
        raise InputError(f"cannot read the study {path}: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"the study {path} must hold lines of `key: value`")
    chosen: Settings = {}
    defaults = content.pop("defaults", None) or []
    for entry in defaults if isinstance(defaults, list) else [defaults]:
        if isinstance(entry, Mapping):
            chosen |= {group.removeprefix("override ").lstrip("/"): name for group, name in entry.items()}
        elif entry not in ("_self_", "config"):
            raise InputError(
                f"the defaults of {path} may only choose from groups, as in `- family: parity`; not {entry!r}"
            )
    return chosen | flatten(content)  # type: ignore[arg-type]


def _yaml_text(path: Path) -> str:
    """The file's text, unless YAML would read a number in it in base 60 or 8."""
    text = path.read_text(encoding="utf-8-sig")
    for token in yaml.scan(text):
        if isinstance(token, yaml.ScalarToken) and token.plain and _OTHER_BASE.fullmatch(token.value):
            raise InputError(
                f"{path}, line {token.start_mark.line + 1}: YAML would misread {token.value}. "
                "Write a range as 10..40:5, a number with no leading zero, and text in quotes"
            )
    return text


def with_groups(settings: Settings, folders: tuple[Path, ...]) -> Settings:
    """Replace the name of each group's member by its config, and anchor paths in a study at its folder."""
    settings = dict(settings)
    for group in GROUPS.keys() & settings.keys():
        if f"{group}._target_" not in settings:
            if (given := settings[group]) is None:
                raise InputError(f"{group} has no value; the choices are {', '.join(GROUPS[group].members)}")
            entries = (
                given.split(",") if isinstance(given, str) else given if isinstance(given, list) else [given]
            )
            settings[group] = [
                e if is_member(e) else _compose(group, str(e).strip(), folders) for e in entries
            ]
    if parts := own_parts(settings):
        settings["parts"] = {name: with_groups(part, folders) for name, part in parts.items()}
    return settings


def _compose(group: str, name: str, folders: tuple[Path, ...]) -> Any:
    # The user's folders come first: as a mere search path, Hydra would ignore a file named like a built-in.
    homes = {
        path.stem: folder
        for folder in (shipped("configs"), *folders[::-1])
        for path in sorted((folder / group).glob("*.yaml"))
    }
    if name not in homes:
        raise unknown(group, name, homes)
    try:
        _yaml_text(homes[name] / group / f"{name}.yaml")
        with initialize_config_dir(str(homes[name]), version_base="1.3"):
            config = OmegaConf.to_container(compose(overrides=[f"+{group}='{name}'"]), resolve=True)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {homes[name] / group / name}.yaml: {error}") from error
    member = config.get(group) or {}  # type: ignore[union-attr]
    return {"name": name, **{key: value for key, value in member.items() if value != "???"}}
