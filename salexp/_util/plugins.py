"""Users' own files, and finding what a `_target_` names."""

import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from salexp._util.imports import importable, imported_names, is_library, own_modules
from salexp._util.snapshots import SESSION, snapshot
from salexp._util.targets import Installed, Target, digest_of
from salexp.errors import InputError, unknown

_modules: dict[tuple[str, str], ModuleType] = {}  # by path and code


@dataclass(frozen=True, kw_only=True)
class Plugin(Target):
    """Part of a file that runs as a script. It carries that file's text, so workers need no copy of it."""

    source: bytes = field(repr=False)
    package: str = ""  # that its relative imports start from, if it has any

    @property
    def loaded(self) -> Any:
        key = self.path, self.code
        if key not in _modules:
            _modules[key] = self._load()
        module = _modules[key]
        if not hasattr(module, self.name):
            own = (n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__)
            raise unknown(f"function in {self.path}:", self.name, own)
        return getattr(module, self.name)

    @property
    def address(self) -> str:
        return f"{self.path}:{self.name}"

    @cached_property
    def code(self) -> str:
        return digest_of(self.source, *(own.named_source for own in self.imports))

    @property
    def roots(self) -> list[Path]:
        folders = Path(self.path).parents
        return [folders[0], folders[self.package.count(".") + 1]] if self.package else [folders[0]]

    def with_imports(self) -> Plugin:
        with ExitStack() as stack:
            for root in self.roots:
                stack.enter_context(importable(root))
            return replace(self, imports=own_modules(imported_names(self.source, self.package)))

    def _load(self) -> ModuleType:
        module = ModuleType(f"salexp_plugin_{self.code}")
        module.__file__, module.__package__, sys.modules[module.__name__] = self.path, self.package, module
        with self.running("loading the plug-in"):
            exec(compile(importlib.util.decode_source(self.source), self.path, "exec"), vars(module))
        return module


def is_address(text: str) -> bool:
    """Whether `text` is a whole `module.function` or `file.py:function`."""
    return bool(re.fullmatch(r"\w+(\.\w+)+|.+:\w+", text))


def find_target(target: Any, folders: tuple[Path, ...]) -> Target:
    """An object, or `module.function` or `file.py:function` in `folders` or else on the import path."""
    if not isinstance(target, str | Path):
        return snapshot(target)
    if (text := str(target)).startswith(SESSION):
        raise InputError(
            f"{text.removeprefix(SESSION).strip()} was an object in a Python session, which a saved study "
            "cannot hold. Run it again from Python, or put it in a file and name it as file.py:name"
        )
    where, _, name = text.rpartition(":" if ":" in text else ".")
    if not (where and name.isidentifier()) or text.endswith(".py"):
        raise InputError(f"_target_={text} must be module.function or file.py:function")
    is_file = where.endswith(".py")
    relative = where if is_file else where.replace(".", "/") + ".py"
    package = where.partition(".")[0]
    homes = [] if is_file else _homes(package)
    roots = (*folders, *map(Path, sys.path), *(home.parent for home in homes))
    if path := next(
        (path.resolve() for path in _candidates(relative, is_file, roots) if path.is_file()), None
    ):
        plugin = _read(path, name)
        if not (homes and is_library(path)):
            # Running it may add folders to the import path, and so bring more of its imports to light.
            _ = plugin.loaded
            return plugin.with_imports()
        if path.stem != "__init__":
            return Installed(name=name, path=text, text_digest=plugin.code)
    if homes and all(map(is_library, homes)):
        return Installed(name=name, path=text)
    raise InputError(
        f"_target_={text} must be module.function or file.py:function, but there is no {relative} "
        f"in {' or '.join(map(str, folders))} or on the import path"
        + ("" if is_file or homes else f"; if {package} is a library, install it")
    )


def _candidates(relative: str, is_file: bool, roots: tuple[Path, ...]) -> Iterator[Path]:
    yield from (root / Path(relative).expanduser() for root in roots)
    if not is_file:
        yield from (root / relative.removesuffix(".py") / "__init__.py" for root in roots)


def _homes(package: str) -> list[Path]:
    """Where Python would import a top-level module from. An editable install need not be on the path."""
    importlib.invalidate_caches()
    with suppress(ValueError):
        if spec := importlib.util.find_spec(package):
            places = [spec.origin] if spec.has_location else []
            return [Path(str(place)).resolve() for place in spec.submodule_search_locations or places]
    return []


def _read(path: Path, name: str) -> Plugin:
    source = path.read_bytes()
    folders = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    package = ".".join(folder.name for folder in reversed(folders))
    is_relative = set(imported_names(source, package)) != set(imported_names(source, ""))
    return Plugin(
        name=name, path=str(path), source=source, package=package if is_relative else ""
    ).with_imports()
