"""The user's own modules that a file imports, found without running any of them."""

import ast
import importlib.util
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from salexp._util.resources import PACKAGE


class OwnModule(NamedTuple):
    name: str
    path: Path
    source: bytes


def own_imports(source: bytes) -> tuple[OwnModule, ...]:
    """What `source` imports, directly or not and inside functions too, apart from installed libraries."""
    found: dict[str, OwnModule] = {}
    pending = list(_imported_names(source, package=""))
    for name in pending:  # the list grows as modules are found
        for module in _modules_along(name):
            if module.name not in found:
                found[module.name] = module
                is_package = module.path.stem == "__init__"
                pending += _imported_names(
                    module.source, module.name if is_package else module.name.rpartition(".")[0]
                )
    return tuple(sorted(found.values()))


def _imported_names(source: bytes, package: str) -> Iterator[str]:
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
            if path.suffix != ".py" or not path.is_file() or _is_library(path):
                return
            yield OwnModule(name=".".join(parts[:depth]), path=path, source=path.read_bytes())
        if depth < len(parts):
            spec = PathFinder.find_spec(parts[depth], list(spec.submodule_search_locations or ()))


def _is_library(path: Path) -> bool:
    """Whether a file is part of Python or salexp, or was put in place by an installer."""
    if path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve()) or path.is_relative_to(PACKAGE):
        return True
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return path.stem == "__init__" and any(path.parents[1].glob("*.dist-info"))
