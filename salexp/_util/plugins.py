"""Users' own functions, named by `_target_`."""

import hashlib
import importlib.util
import inspect
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any

from salexp._util.imports import OwnModule, own_imports
from salexp.errors import InputError, PluginError, unknown

# By a plug-in's path and digest: its module, and its own copies of the user's modules that it imports.
_modules: dict[tuple[str, str], ModuleType] = {}
_copies: dict[tuple[str, str], dict[str, ModuleType]] = defaultdict(dict)


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """A function and its settings. It carries its file's text, so workers need no copy of that file."""

    path: str
    source: bytes = field(repr=False)
    name: str
    imports: tuple[OwnModule, ...] = field(default=(), repr=False)  # the user's other files that it uses
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def function(self) -> Callable[..., Any]:
        key = self.path, self.digest
        if key not in _modules:
            _modules[key] = self._load()
        module = _modules[key]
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
        sources = [self.source, *(own.name.encode() + b"\0" + own.source for own in self.imports)]
        return "s" + hashlib.sha256(b"\0".join(sources)).hexdigest()[:15]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        function = self.function
        with self._running(f"the plug-in {self.name}"):
            return function(*arguments, **keywords, **dict(self.settings))

    def with_imports(self) -> "Plugin":
        with _importable(Path(self.path).parent):
            importlib.invalidate_caches()
            return replace(self, imports=own_imports(self.source))

    def _load(self) -> ModuleType:
        for own in self.imports:
            _check_current(own)
        importlib.invalidate_caches()
        module = ModuleType(f"salexp_plugin_{self.digest}")
        module.__file__, sys.modules[module.__name__] = self.path, module
        with self._running("loading the plug-in"):
            exec(compile(importlib.util.decode_source(self.source), self.path, "exec"), vars(module))
        return module

    @contextmanager
    def _running(self, action: str) -> Iterator[None]:
        """Give the block this plug-in's imports, and say where it fails."""
        try:
            with (
                _importable(Path(self.path).parent),
                _swapped_in(self.imports, _copies[self.path, self.digest]),
            ):
                yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == self.path]
            place = f"{self.path}, line {lines[-1]}" if lines else self.path
            raise PluginError(f"{action} ({place}) raised {type(error).__name__}: {error}") from error


def find_plugin(target: str, folders: tuple[Path, ...]) -> Plugin:
    """The plug-in `module.function` or `file.py:function`, in `folders` or else on the import path."""
    where, _, name = target.rpartition(":" if ":" in target else ".")
    relative = where if where.endswith(".py") else where.replace(".", "/") + ".py"
    for root in (*folders, *map(Path, sys.path)):
        path = root / relative
        if path.is_file():
            plugin = Plugin(path=str(path.resolve()), source=path.read_bytes(), name=name).with_imports()
            # Running it may add folders to the import path, and so bring more of its imports to light.
            _ = plugin.function
            return plugin.with_imports()
    raise InputError(
        f"_target_={target} must be module.function or file.py:function, but there is no {relative} "
        f"in {' or '.join(map(str, folders))} or on the import path"
    )


@contextmanager
def _importable(folder: Path) -> Iterator[None]:
    """As for a script, the files beside a plug-in can be imported."""
    sys.path.append(str(folder))
    try:
        yield
    finally:
        # The last mention goes, since the folder may have had a place on the path already.
        with suppress(ValueError):
            del sys.path[-1 - sys.path[::-1].index(str(folder))]


@contextmanager
def _swapped_in(imports: tuple[OwnModule, ...], copies: dict[str, ModuleType]) -> Iterator[None]:
    """Use `copies` of these modules, since a notebook or a reused worker may hold ones from an older text."""
    names = {name for own in imports for name in accumulate(own.name.split("."), "{}.{}".format)}

    def take_out() -> dict[str, ModuleType]:
        return {name: module for name in names if (module := sys.modules.pop(name, None))}

    earlier = take_out()
    sys.modules.update(copies)
    try:
        yield
    finally:
        copies.update(take_out())
        sys.modules.update(earlier)


def _check_current(own: OwnModule) -> None:
    """Make sure that importing the module will run the text that is in the plug-in's digest."""
    if own.path.is_file() and own.path.read_bytes() != own.source:
        raise PluginError(f"{own.path} changed while a plug-in was using it; run the command again")
    # Python takes bytecode for current if the file has the same length and second of change.
    with suppress(OSError):
        Path(importlib.util.cache_from_source(own.path)).unlink()
