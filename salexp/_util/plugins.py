"""Users' own functions, named by `_target_`."""

import hashlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any

from salexp._util.imports import OwnModule, own_imports
from salexp.errors import InputError, PluginError, unknown

# For each plug-in's path, the digest and the module of the text that was last run.
_loaded: dict[str, tuple[str, ModuleType]] = {}
_added_folders: list[str] = []  # to the import path


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """A function and its settings. It carries its file's text, so workers need no copy of the file."""

    path: str
    source: bytes = field(repr=False)
    name: str
    imports: tuple[OwnModule, ...] = field(default=(), repr=False)  # the user's other files that it uses
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def function(self) -> Callable[..., Any]:
        if _loaded.get(self.path, [None])[0] != self.digest:
            _loaded[self.path] = self.digest, _load(self)
        module = _loaded[self.path][1]
        if not callable(getattr(module, self.name, None)):
            own = (n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__)
            raise unknown(f"function in {self.path}:", self.name, own)
        return getattr(module, self.name)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.function).parameters)

    @cached_property
    def digest(self) -> str:
        """Of all the user's code that it runs."""
        sources = [self.source, *(module.name.encode() + b"\0" + module.source for module in self.imports)]
        return "s" + hashlib.sha256(b"\0".join(sources)).hexdigest()[:15]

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
            return _with_imports(Plugin(path=str(path.resolve()), source=path.read_bytes(), name=name))
    raise InputError(
        f"_target_={target} must be module.function or file.py:function, but there is no {relative} "
        f"in {' or '.join(map(str, folders))} or on the import path"
    )


def _with_imports(plugin: Plugin) -> Plugin:
    _make_importable(plugin)
    plugin = replace(plugin, imports=own_imports(plugin.source))
    # Running it may add folders to the import path, and so bring more of its imports to light.
    _ = plugin.function
    return replace(plugin, imports=own_imports(plugin.source))


def _make_importable(plugin: Plugin) -> None:
    """Let it import the files beside it, ahead of those beside other plug-ins but after the libraries."""
    folder = str(Path(plugin.path).parent)
    later = [entry for entry in _added_folders if entry != folder]
    if folder in _added_folders or folder not in sys.path:
        sys.path[:] = [*(entry for entry in sys.path if entry not in _added_folders), folder, *later]
        _added_folders[:] = [folder, *later]
    importlib.invalidate_caches()


def _load(plugin: Plugin) -> ModuleType:
    """Run its text, and that of its imports afresh: a notebook or a reused worker may hold older ones."""
    _make_importable(plugin)
    for own in plugin.imports:
        if own.path.is_file() and own.path.read_bytes() != own.source:
            raise PluginError(f"{own.path} changed while the plug-in {plugin.name} was in use; run it again")
        for name in accumulate(own.name.split("."), "{}.{}".format):  # its packages hold it too
            sys.modules.pop(name, None)
        # Python takes bytecode for current if the file has the same length and second of change.
        with suppress(OSError):
            Path(importlib.util.cache_from_source(own.path)).unlink()
    path, source = plugin.path, plugin.source
    module = ModuleType(f"salexp_plugin_{plugin.digest}")
    module.__file__, sys.modules[module.__name__] = path, module
    try:
        exec(compile(importlib.util.decode_source(source), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise _failure("loading the plug-in", path, error) from error
    return module


def _failure(action: str, path: str, error: BaseException) -> PluginError:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    place = f"{path}, line {lines[-1]}" if lines else path
    return PluginError(f"{action} ({place}) raised {type(error).__name__}: {error}")
