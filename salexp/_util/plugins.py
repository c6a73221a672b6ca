"""Users' own functions, named by `_target_`."""

import hashlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from salexp.errors import InputError, PluginError, unknown


@dataclass(frozen=True)
class Plugin:
    """A function and its settings. It carries its file's text, so workers need no copy of the file."""

    path: str
    source: bytes = field(repr=False)
    name: str
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def function(self) -> Callable[..., Any]:
        module = _run_source(self.path, self.source)
        if not callable(getattr(module, self.name, None)):
            own = (n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__)
            raise unknown(f"function in {self.path}:", self.name, own)
        return getattr(module, self.name)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.function).parameters)

    @property
    def digest(self) -> str:
        return "s" + hashlib.sha256(self.source).hexdigest()[:15]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        function = self.function
        try:
            return function(*arguments, **keywords, **dict(self.settings))
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise _failure(f"the plug-in {self.name}", self.path, error) from error


def find_plugin(target: str, folders: tuple[Path, ...]) -> Plugin:
    """The plug-in `module.function` or `file.py:function`, in `folders` or else on the import path."""
    where, _, name = target.rpartition(":" if ":" in target else ".")
    relative = where if where.endswith(".py") else where.replace(".", "/") + ".py"
    for root in (*folders, *map(Path, sys.path)):
        path = root / relative
        if path.is_file():
            return Plugin(str(path.resolve()), path.read_bytes(), name)
    raise InputError(
        f"_target_={target} must be module.function or file.py:function, but there is no {relative} "
        f"in {' or '.join(map(str, folders))} or on the import path"
    )


@cache
def _run_source(path: str, source: bytes) -> ModuleType:
    name = f"salexp_plugin_{hashlib.sha256(source).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    # As for a script, the files beside a plug-in can be imported.
    sys.path.append(str(Path(path).parent))
    try:
        exec(compile(importlib.util.decode_source(source), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise _failure("loading the plug-in", path, error) from error
    return module


def _failure(action: str, path: str, error: BaseException) -> PluginError:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    place = f"{path}, line {lines[-1]}" if lines else path
    return PluginError(f"{action} ({place}) raised {type(error).__name__}: {error}")
