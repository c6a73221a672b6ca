"""What a `_target_` stands for: a function, class or object from outside salexp, with its settings."""

import hashlib
import importlib
import inspect
import pkgutil
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

lazy from sklearn import clone

from salexp._util.imports import OwnModule, importable, swapped_in, version_of
from salexp._util.keys import Settings
from salexp.errors import InputError, PluginError

# By a target's place and code: its own copies of the user's modules that it imports.
_copies: dict[tuple[str, str], dict[str, ModuleType]] = {}


def digest_of(*parts: bytes | str) -> str:
    joined = b"\0".join(part.encode() if isinstance(part, str) else part for part in parts)
    return "s" + hashlib.sha256(joined).hexdigest()[:15]


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    """It is small and picklable, and holds all that a worker needs to load it."""

    name: str
    path: str  # the file that its code runs under
    imports: tuple[OwnModule, ...] = field(default=(), repr=False)  # the user's other files that it uses
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    @abstractmethod
    def loaded(self) -> Any:
        """The function, class or object itself."""

    @property
    @abstractmethod
    def address(self) -> str:
        """Its `_target_` in a saved study."""

    @property
    @abstractmethod
    def code(self) -> str:
        """A digest of all the user's code that it runs."""

    @property
    def version(self) -> str:
        """Of the library that it belongs to, if any."""
        return ""

    @property
    def roots(self) -> list[Path]:
        """The folders that its own imports come from."""
        return []

    @cached_property
    def is_estimator(self) -> bool:
        """Whether it is fitted, as in scikit-learn, and not called."""
        return hasattr(self.loaded, "fit") and (inspect.isclass(self.loaded) or not callable(self.loaded))

    @cached_property
    def parameters(self) -> tuple[inspect.Parameter, ...]:
        if not callable(self.loaded):
            return ()
        with self.running(f"reading the signature of {self.name}"):
            return tuple(inspect.signature(self.loaded).parameters.values())

    @property
    def arguments(self) -> list[Argument]:
        return [value for _, value in self.settings if isinstance(value, Argument)]

    @cached_property
    def digest(self) -> str:
        """Of all that decides what it does, apart from plain settings."""
        inner = [argument.digest for argument in self.arguments]
        if self.is_estimator:
            with self.running(f"loading scikit-learn for {self.name}"):
                inner += [self.version, version_of("sklearn")]
        return digest_of(self.code, *inner) if inner else self.code

    @property
    def entry(self) -> Settings:
        """As a study writes it."""
        return {key: written(value) for key, value in self.settings} | {"_target_": self.address}

    def keywords(self) -> Settings:
        """Its settings, with each nested target made afresh."""
        return {key: value.made() if isinstance(value, Argument) else value for key, value in self.settings}

    def estimator(self) -> Any:
        """A new, unfitted estimator with these settings."""
        keywords = deepcopy(self.keywords())
        if inspect.isclass(self.loaded):
            return self.loaded(**keywords)
        estimator = clone(self.loaded, safe=False)
        if keywords:
            estimator.set_params(**{key.replace(".", "__"): value for key, value in keywords.items()})
        return estimator

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        function, pairs = self.loaded, zip(self.parameters, arguments, strict=False)
        # Once functools.partial has set a parameter, that one and the rest can only be passed by name.
        named = {
            parameter.name: value for parameter, value in pairs if parameter.kind is parameter.KEYWORD_ONLY
        }
        with self.running(f"the plug-in {self.name}"):
            return function(*arguments[: len(arguments) - len(named)], **named, **keywords, **self.keywords())

    def __getstate__(self) -> Settings:
        # Defaults and annotations may be objects that no other process can load.
        return {key: value for key, value in vars(self).items() if key not in ("loaded", "parameters")}

    @contextmanager
    def running(self, action: str) -> Iterator[None]:
        """Give the block this target's imports, and say where it fails."""
        try:
            with ExitStack() as stack:
                self._enter_imports(stack)
                yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == self.path]
            place = f"{self.path}, line {lines[-1]}" if lines else self.path
            raise PluginError(f"{action} ({place}) raised {type(error).__name__}: {error}") from error

    def _enter_imports(self, stack: ExitStack) -> None:
        if (key := (self.path, self.code)) not in _copies:
            for own in self.imports:
                own.check_current()
            importlib.invalidate_caches()
        for argument in self.arguments:
            argument.target._enter_imports(stack)
        for root in self.roots:
            stack.enter_context(importable(root))
        stack.enter_context(swapped_in(self.imports, _copies.setdefault(key, {})))


@dataclass(frozen=True, kw_only=True)
class Installed(Target):
    """Part of a library, which each process imports. Its `path` is its dotted name."""

    text_digest: str | None = None  # of its module, if it has a file to itself

    @cached_property
    def loaded(self) -> Any:
        with self.running("importing the plug-in"):
            return pkgutil.resolve_name(self.path)

    @property
    def address(self) -> str:
        return self.path

    @property
    def code(self) -> str:
        return self.text_digest or digest_of(self.path, self.version)

    @cached_property
    def version(self) -> str:
        return version_of(self.path.replace(":", ".").partition(".")[0])


@dataclass(frozen=True, kw_only=True)
class Argument:
    """A setting that is itself a target, such as a selector's estimator."""

    target: Target
    is_partial: bool = False  # Hydra's `_partial_`
    is_value: bool = False  # whether the user gave the object itself, and not a way to make it

    @property
    def digest(self) -> str:
        return digest_of(self.target.name, self.target.digest, self.target.version)

    def made(self) -> Any:
        target = self.target
        if target.is_estimator and not inspect.isclass(target.loaded):
            return target.estimator()
        if not callable(target.loaded):
            return target.loaded
        keywords = target.keywords()
        required = {p.name for p in target.parameters if p.default is p.empty and not is_variadic(p)}
        # A function that still lacks arguments, as a score function lacks the data, is passed uncalled.
        if self.is_partial or self.is_value or required - keywords.keys():
            return partial(target.loaded, **keywords) if keywords else target.loaded
        return target.loaded(**keywords)

    def __repr__(self) -> str:
        """As the key of a cell holds it."""
        return repr([self.digest, self.target.settings, self.is_partial or self.is_value])


def is_variadic(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def written(value: Any) -> Any:
    """A setting as a study writes it."""
    if isinstance(value, Argument):
        return value.target.entry | ({"_partial_": True} if value.is_partial else {})
    return str(value.resolve()) if isinstance(value, Path) else value
