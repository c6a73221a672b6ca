"""Defaults, which are written once, in configs/. Reading them needs no Hydra."""

from collections.abc import Callable, Mapping
from typing import Any

import yaml

from salexp._util.keys import Key, Settings, flatten
from salexp._util.resources import shipped

MANDATORY = "???"  # Hydra's mark for a value that has no default


def shipped_config(name: str) -> Settings:
    """The content of `configs/<name>.yaml`."""
    return yaml.safe_load((shipped("configs") / f"{name}.yaml").read_bytes())


_root = shipped_config("config")
# The member that the root config chooses from each group, and its own values by their dotted keys.
DEFAULT_MEMBERS: Settings = {
    group: name for entry in _root.pop("defaults") if isinstance(entry, dict) for group, name in entry.items()
}
DEFAULTS = flatten(_root)


def with_root_defaults(annotations: Mapping[str, Any]) -> dict[str, Key]:
    """Keys of these types, whose defaults are in the root config."""
    return {key: Key(annotation, DEFAULTS[key]) for key, annotation in annotations.items()}


def configured[Configured: Callable[..., Any]](name: str) -> Callable[[Configured], Configured]:
    """Give a function's keywords, or a dataclass's fields, the defaults in `configs/<name>.yaml`."""

    def with_defaults(member: Configured) -> Configured:
        function: Any = vars(member)["__init__"] if isinstance(member, type) else member
        function.__kwdefaults__ = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in shipped_config(name).items()
            if key != "name" and value != MANDATORY
        }
        return member

    return with_defaults
