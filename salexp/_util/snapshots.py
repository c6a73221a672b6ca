"""Objects from a Python session, such as a notebook's functions, pickled with all that they depend on.

Workers run the pickle and cells are keyed by it, so a stored trial is always that of the code in its key.
"""

import dis
import functools
import inspect
import io
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle

from salexp._util.imports import is_own_package, own_modules, version_of
from salexp._util.keys import Settings
from salexp._util.targets import Target, digest_of
from salexp.errors import InputError

SESSION = "<python>"  # in place of a file's name


@dataclass(frozen=True, kw_only=True)
class Snapshot(Target):
    pickled: bytes = field(repr=False)
    content_digest: str
    original: Any = field(default=None, compare=False, repr=False)  # None in a worker

    @cached_property
    def loaded(self) -> Any:
        if self.original is not None:
            return self.original
        with self.running(f"loading {self.name} in a worker"):
            return pickle.loads(self.pickled)

    @property
    def address(self) -> str:
        return f"{SESSION} {self.name}"

    @property
    def code(self) -> str:
        return self.content_digest

    @cached_property
    def roots(self) -> list[Path]:
        return sorted({own.root for own in self.imports})

    def __getstate__(self) -> Settings:
        return super().__getstate__() | {"original": None}


def snapshot(value: Any) -> Snapshot:
    """`value` as it is now, with the globals that it reads and the user's functions that it calls."""
    name, file = _name_of(value), io.BytesIO()
    try:
        with ExitStack() as stack:
            pickler = _Pickler(file, stack)
            pickler.dump(value)
    except Exception as error:  # an object's own __reduce__ may raise anything
        raise InputError(
            f"{name} cannot be copied to a worker or told from an earlier version: {error}. "
            "Have it open files and make such objects inside itself, or name it as file.py:function"
        ) from error
    imports = own_modules(sorted(pickler.imported))
    versions = [version_of(package) for package, is_own in sorted(pickler.is_own.items()) if not is_own]
    digest = digest_of(file.getvalue(), *versions, *(own.named_source for own in imports))
    return Snapshot(
        name=name,
        path=SESSION,
        imports=imports,
        pickled=file.getvalue(),
        content_digest=digest,
        original=value,
    )


def _name_of(value: Any) -> str:
    if isinstance(value, partial):
        return _name_of(value.func)
    return str(getattr(value, "__name__", type(value).__name__)).strip("<>")


class _Pickler(cloudpickle.Pickler):
    """Pickles by value all that is the user's own. cloudpickle alone would only name what is in a module."""

    def __init__(self, file: io.BytesIO, stack: ExitStack) -> None:
        super().__init__(file)
        self._stack = stack
        self.is_own: dict[str, bool] = {}  # for each top-level package met
        self.imported: set[str] = set()  # the modules that functions may import when they run

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # A notebook gives its cells new file names each time that it starts.
            return self.dispatch_table[CodeType](value.replace(co_filename=SESSION))
        is_own = self._note_package(value)
        if is_own and isinstance(value, functools._lru_cache_wrapper):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if is_own and isinstance(value, ModuleType):
            _finish_imports(vars(value), list(vars(value)))
        elif isinstance(value, FunctionType):
            _finish_imports(value.__globals__, _names_in(value.__code__))
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:
            if is_own and _is_pickled_by_name(value):
                raise pickle.PicklingError(f"{_name_of(value)} is pickled by its name alone")
        elif isinstance(value, FunctionType):
            self.imported.update(_imported_by(value.__code__, value.__globals__.get("__package__") or ""))
        elif len(reduced) > 2:
            # A class's last but one argument is a random id, by which loading would overwrite a live class.
            make, arguments, *rest = reduced
            return make, (*arguments[:-2], None, arguments[-1]), *rest
        return reduced

    def _note_package(self, value: Any) -> bool:
        """Whether `value` is from one of the user's modules, which is then pickled by value."""
        module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        package = str(module).partition(".")[0]
        if package not in self.is_own and package in sys.modules:
            self.is_own[package] = is_own_package(package)
            if self.is_own[package] and package not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[package])
                self._stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[package])
        return self.is_own.get(package, False)


def _finish_imports(namespace: dict[str, Any], names: Iterable[str]) -> None:
    """A `lazy import` that has not been used yet cannot be pickled."""
    for name in names:
        if isinstance(value := namespace.get(name), LazyImportType):
            namespace[name] = value.resolve()


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _cached(function: FunctionType, parameters: Settings) -> Any:
    return functools.lru_cache(**parameters)(function)


def _is_pickled_by_name(value: Any) -> bool:
    is_handled = inspect.isclass(value) or type(value) in cloudpickle.Pickler.dispatch_table
    return not is_handled and isinstance(value.__reduce_ex__(cloudpickle.DEFAULT_PROTOCOL), str)


def _imported_by(code: CodeType, package: str) -> Iterator[str]:
    """The names that its imports may stand for, each taken both as absolute and as relative."""
    names, module = [], ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            names.append(module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            names.append(f"{module}.{instruction.argval}")
    if {"import_module", "__import__"} & set(code.co_names):
        names += [constant for constant in code.co_consts if isinstance(constant, str)]
    for start in ("", *accumulate(package.split("."), "{}.{}".format)):
        yield from (f"{start}.{name.strip('.')}".strip(".") for name in names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imported_by(constant, package)
