"""A verb's --help, made from its docstring and its keys."""

import textwrap
from collections.abc import Iterable
from types import ModuleType

from salexp._util.parameters import show
from salexp.planning.groups import REQUIRED, keywords_of

_CONFIGS = """study=FILE.yaml lies under the keys. --config-dir FOLDER adds groups, as for +experiment=NAME.
--cfg job [--resolve] prints the config and does nothing else."""


def usage(verb: str, module: ModuleType) -> str:
    lines = [f"usage: salexp {verb} [KEY=VALUE ...]", "", module.__doc__ or "", "keys, with their defaults:"]
    lines.append(_wrap(_with_default(key, default) for key, (_, default) in module.VERB.keys.items()))
    for group in module.VERB.groups:
        lines.append(f"\n{group.name}, and the keys of each:")
        for name, function in group.members.items():
            keys = (
                _with_default(f"{group.name}.{key}", default)
                for key, (_, default) in keywords_of(function).items()
            )
            lines.append(_wrap([f"{name:<12}", *keys], 15))
    return "\n".join([*lines, "", _CONFIGS])


def _with_default(key: str, default: object) -> str:
    return f"{key}={'(required)' if default is REQUIRED else show(default)}"


def _wrap(words: Iterable[str], indent: int = 2) -> str:
    return textwrap.fill(
        " ".join(words), 100, initial_indent="  ", subsequent_indent=" " * indent, break_on_hyphens=False
    )
