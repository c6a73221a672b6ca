"""Reading YAML files: studies, and the members of config groups, which Hydra composes."""

import re
from collections.abc import Mapping
from pathlib import Path

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from salexp._util.keys import Settings, flatten
from salexp._util.resources import shipped
from salexp.errors import InputError, unknown

_OTHER_BASE = re.compile(r"[-+]?(0\d+|\d+(:\d+)+(\.\d*)?)")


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


def load_member(group: str, name: str, folders: tuple[Path, ...]) -> Settings:
    """A member of a group, written out in full from its config file."""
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
