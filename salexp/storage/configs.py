"""A config as YAML, in which text stays text: for YAML's types, and for Hydra's `${...}`."""

import re
from pathlib import Path

import yaml

from salexp._util.keys import Interpolation, Settings, mapped
from salexp.errors import InputError
from salexp.storage.folder import SAVED_BY, is_ours

_WORD = re.compile(r"[A-Za-z_/][\w./:-]*", re.ASCII)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        written = str(text) if isinstance(text, Interpolation) else escaped(text)
        return self.represent_scalar("tag:yaml.org,2002:str", written, None if _WORD.fullmatch(text) else '"')

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(Interpolation, _Dumper.represent_text)


def to_yaml(config: object) -> str:
    return yaml.dump(config, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True)


def read_saved(path: Path) -> Settings | None:
    """The config that a run saved, if this is one."""
    try:
        text = path.read_bytes() if path.is_file() else b""
        config = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"cannot read the study {path}: {error}") from error
    if not isinstance(config, dict):
        return None
    return mapped(_unescaped, config) if text.startswith(SAVED_BY) else config


def is_from_first_release(path: Path) -> bool:
    """Whether salexp 0.1 saved this config. Its text is as it stands, with no escapes."""
    return path.name == "config.yaml" and is_ours(path) and not path.read_bytes().startswith(SAVED_BY)


def escaped(text: str) -> str:
    r"""Text that OmegaConf resolves to `text`.

    Examples
    --------
    >>> print(escaped("${x}"))
    \${x}
    """
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def interpreted(value: object) -> object:
    """A value in OmegaConf's notation as the text that it escapes, or else as an `Interpolation`."""
    if not isinstance(value, str):
        return value
    text = str(_unescaped(value))
    return text if escaped(text) == value else Interpolation(value)


def _unescaped(value: object) -> object:
    return re.sub(r"(\\*)\1\\\$\{", r"\1${", value) if isinstance(value, str) else value
