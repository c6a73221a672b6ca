"""Folders and files as places where Hydra finds configs."""

from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from salexp._util.keys import Settings, flatten, is_member, nested
from salexp.composing.files import read_settings
from salexp.composing.verbs import RUN_GROUPS, Verb
from salexp.errors import InputError

ROOT = "salexp_root"  # the shipped config.yaml, under a name that a user's config.yaml cannot hide
CHOSEN = "\0chosen"  # a group's value where a defaults list has the last word
GROUP_NAMES = tuple(group.name for group in RUN_GROUPS)


class Folder(FileConfigSource):
    """A folder of configs and groups."""

    def __init__(self, folder: Path, verb: Verb) -> None:
        super().__init__(provider="salexp", path=f"file://{folder}")
        self.verb = verb

    def __deepcopy__(self, memo: object) -> Folder:
        return self  # Hydra copies its sources for each composition

    def load_config(self, config_path: str) -> ConfigResult:
        path, group = self.file(config_path), config_path.rpartition("/")[0].replace("/", ".")
        first_lines = path.read_text(encoding="utf-8-sig", errors="replace")[:512]
        header = self._get_header_dict(first_lines)
        package = (header["package"] or group).removeprefix("_global_").lstrip(".")
        content = read_settings(path, package, self.verb)
        if config_path != ROOT and group.partition(".")[0] not in GROUP_NAMES:
            content = self._over_root(content, path, is_global=not package)
        elif isinstance(listed := content.get("defaults"), list) and "_self_" not in listed:
            listed.append("_self_")  # Hydra's own rule, without its warning
        return ConfigResult(
            provider=self.provider, path=str(path), config=OmegaConf.create(content), header=header
        )

    def file(self, config_path: str) -> Path:
        return Path(self.path, f"{config_path.removesuffix('.yaml')}.yaml")

    def is_config(self, config_path: str) -> bool:
        return self.file(config_path).is_file()

    def _over_root(self, content: Settings, path: Path, is_global: bool) -> Settings:
        """The content in a form that merges over the root config, and over other such files."""
        listed = content.pop("defaults", None) or []
        if not isinstance(listed, list):
            raise InputError(f"the defaults of {path} must be a list, as in `- family: parity`")
        includes, choices, hydra_choices = _sorted_defaults(listed, path)
        defaults = [*includes, *({f"override /{group}": name} for group, name in choices.items())]
        if is_global:
            content = _mergeable(dict.fromkeys(choices, CHOSEN) | flatten(content) | hydra_choices)
        return content | {"defaults": defaults}


class Primary(Folder):
    """One file under a name of its own: the root config, or a study, which builds on that."""

    def __init__(self, name: str, path: Path, verb: Verb) -> None:
        super().__init__(path.parent, verb)
        self.name, self.only_file = name, path

    def file(self, config_path: str) -> Path:
        return self.only_file

    def is_config(self, config_path: str) -> bool:
        return config_path == self.name

    def is_group(self, config_path: str) -> bool:
        return False

    def _over_root(self, content: Settings, path: Path, is_global: bool) -> Settings:
        content = super()._over_root(content, path, is_global)
        return content | {"defaults": [ROOT, *content["defaults"]]}


def _sorted_defaults(entries: list[Any], path: Path) -> tuple[list[Any], Settings, Settings]:
    """What to leave as it is; choices from salexp's groups, which need no `override`; and from Hydra's."""
    others, overrides, choices, hydra_choices = [], [], {}, {}
    has_own_root = path.name != "config.yaml" and path.with_name("config.yaml").is_file()
    for entry in entries:
        key = next(iter(entry)) if isinstance(entry, dict) and len(entry) == 1 else ""
        group = key.rpartition(" ")[2].lstrip("/")
        if group in GROUP_NAMES:
            choices[group] = entry[key]
        elif group.startswith("hydra/"):
            hydra_choices[group] = entry[key]
        elif key.startswith("override "):
            overrides.append(entry)
        elif has_own_root or entry not in ("config", "/config"):
            others.append(entry)
    return [*others, *([] if "_self_" in others else ["_self_"]), *overrides], choices, hydra_choices


def _mergeable(flat: Settings) -> Settings:
    """Sections are nested, as in the root. A member goes in a list, so that it is replaced and not mixed."""
    of_groups = {key: value for key, value in flat.items() if key.partition(".")[0] in GROUP_NAMES}
    rest = nested({key: value for key, value in flat.items() if key not in of_groups})
    return rest | {key: [value] if is_member(value) else value for key, value in of_groups.items()}
