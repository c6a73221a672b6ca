"""The user's own modules, as against libraries: finding them without running any, and importing them anew."""

import ast
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import PathFinder
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import NamedTuple
lazy from importlib import metadata

from salexp._util.digests import code_digest
from salexp._util.resources import PACKAGE
from salexp.errors import PluginError


class OwnModule(NamedTuple):
    name: str
    path: Path
    source: bytes

    @property
    def root(self) -> Path:
        """The folder that it is imported from."""
        return self.path.parents[self.name.count(".") + (self.path.stem == "__init__")]

    @property
    def named_source(self) -> bytes:
        """Its part in the digest of a plug-in that imports it."""
        return self.name.encode() + b"\0" + self.source

    def check_current(self) -> None:
        """Make sure that importing the module will run `source`."""
        if self.path.is_file() and self.path.read_bytes() != self.source:
            raise PluginError(f"{self.path} changed while a plug-in was using it; run the command again")
        # Python takes bytecode for current if the file has the same length and second of change.
        with suppress(OSError):
            Path(importlib.util.cache_from_source(self.path)).unlink()


def own_modules(names: Iterable[str]) -> tuple[OwnModule, ...]:
    """These modules and what they import, directly or not and inside functions too, apart from libraries."""
    importlib.invalidate_caches()
    found: dict[str, OwnModule] = {}
    pending = list(names)
    for name in pending:  # the list grows as modules are found
        for module in _modules_along(name):
            if module.name not in found:
                found[module.name] = module
                is_package = module.path.stem == "__init__"
                pending += imported_names(
                    module.source, module.name if is_package else module.name.rpartition(".")[0]
                )
    return tuple(sorted(found.values()))


def imported_names(source: bytes, package: str) -> Iterator[str]:
    # Python itself reports a broken file, if it is ever imported.
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Import(names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module, names, level) if package or not level:
                    with suppress(ImportError):
                        base = importlib.util.resolve_name("." * level + (module or ""), package)
                        yield from (f"{base}.{alias.name}" for alias in names)
                case ast.Call(function, [ast.Constant(str(name)), *_]):
                    if ast.unparse(function).endswith(("import_module", "__import__")):
                        yield name


def _modules_along(name: str) -> Iterator[OwnModule]:
    """For `a.b.c`, those of a, a.b and a.b.c that are the user's own source files."""
    parts = name.split(".")
    spec = PathFinder.find_spec(parts[0])
    with suppress(ValueError):  # an editable install may have a finder of its own
        spec = spec or importlib.util.find_spec(parts[0])
    for depth in range(1, len(parts) + 1):
        if spec is None:
            return
        if spec.has_location:
            path = Path(str(spec.origin)).resolve()
            if path.suffix != ".py" or not path.is_file() or is_library(path):
                return
            yield OwnModule(name=".".join(parts[:depth]), path=path, source=path.read_bytes())
        if depth < len(parts):
            spec = PathFinder.find_spec(parts[depth], list(spec.submodule_search_locations or ()))


def is_library(path: Path) -> bool:
    """Whether a file is part of Python or salexp, or was put in place by an installer."""
    if path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve()) or path.is_relative_to(PACKAGE):
        return True
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return path.stem == "__init__" and any(path.parents[1].glob("*.dist-info"))


def is_own_package(name: str) -> bool:
    """Whether a top-level module that has been imported is the user's, as a notebook's namespace is."""
    module = sys.modules[name]
    if name == "__main__":
        return True
    if file := getattr(module, "__file__", None):
        return file.endswith(".py") and not is_library(Path(file).resolve())
    folders = (Path(folder).resolve() for folder in getattr(module, "__path__", ()))
    return getattr(module, "__spec__", None) is None or not all(map(is_library, folders))


def version_of(package: str) -> str:
    """A top-level library's name and version."""
    if package == "salexp":
        return f"salexp {code_digest()}"
    if package in sys.stdlib_module_names:
        return package
    version = getattr(importlib.import_module(package), "__version__", None)
    return f"{package} {version or _installed_versions(package)}"


@cache
def _installed_versions(package: str) -> list[str]:
    return sorted(map(metadata.version, metadata.packages_distributions().get(package, ())))


@contextmanager
def importable(folder: Path) -> Iterator[None]:
    """Let the block import the files in `folder`."""
    sys.path.append(str(folder))
    try:
        yield
    finally:
        # The last mention goes, since the folder may have had a place on the path already.
        with suppress(ValueError):
            del sys.path[-1 - sys.path[::-1].index(str(folder))]


@contextmanager
def swapped_in(imports: tuple[OwnModule, ...], copies: dict[str, ModuleType]) -> Iterator[None]:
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
