"""Compiled kernels on disk, in place of numba's cache, whose unlocked index can point at the wrong code.

There is no index here, and so no lock. Each kernel has a file for each signature and machine, named by a hash
of all that decides its code. The file is written at one stroke and starts with a checksum of its name and
content. A cache is only ever a saving: any failure to load is a miss, and any failure to save a notice.
"""

import hashlib
import inspect
import os
import pickle
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
import numpy as np
from numba import config
from numba.core.base import BaseContext
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from salexp._util.files import write_atomically
from salexp._util.pauses import PAUSES
from salexp.errors import notices
from salexp.kernels.digest import PACKAGE, source_digest

# numba's settings that change the code, apart from those that name the processor.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE", "USING_SVML")
_USER = os.geteuid() if hasattr(os, "geteuid") else None  # Windows has neither owners nor modes
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_SCRATCH_LIFE_SECONDS = 3600
_ENTRY = r"\w+-(?P<digest>[0-9a-f]{16})-[0-9a-f]{32}\.kernel"
_SCRATCH = rf"\.{_ENTRY}\..+"
# What salexp 0.1.0 left through numba's cache, and the packages that held its kernels.
_NUMBA_ENTRY = r"\w+\.\w+_[0-9a-f]{10}-\d+\.py\w+\.(nbi|\d+\.nbc)(\.tmp\.\w+)?"
_NUMBA_PACKAGES = ("data", "decoders", "estimators", "models")

_digest_at_import = cache(source_digest)


class KernelCache:
    """One kernel's files. numba's dispatcher calls the public methods, under its compiler's lock."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.name = function.__name__
        self.identity: tuple[object, ...] | None = None  # None for a kernel that cannot be cached
        # No source tells the values that a closure holds, and only whole numbers are sure to print in full.
        held = [cell.cell_contents for cell in function.__closure__ or ()]
        if all(type(value) is int for value in held):
            with suppress(OSError):
                own_file = Path(inspect.getfile(function)).read_bytes()
                self.digest = _digest_at_import()
                self.identity = (function.__module__, function.__code__.co_firstlineno, _hash(own_file), held)

    @property
    def cache_path(self) -> str:
        return str(cache_folders()[0])

    def load_overload(self, signature: object, context: BaseContext) -> CompileResult | None:
        with PAUSES.counting():
            context.refresh()
            for folder in cache_folders() if self.identity else ():
                with suppress(Exception):
                    code = _read(folder / self._file_name(signature, context))
                    return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: object, result: CompileResult) -> None:
        # Dynamic globals are addresses in this process.
        if not self.identity or result.library.has_dynamic_globals:
            return
        for folder in cache_folders():
            try:
                # After an edit, a module imported late may hold code that the digest does not describe.
                if source_digest() == self.digest:
                    _make_private(folder)
                    _remove_stale(folder, self.digest)
                    _write(
                        folder / self._file_name(signature, result.target_context), dumps(result._reduce())
                    )
                return
            except Exception as error:
                # Without the file's name, so that every kernel gives the same reason.
                reason = getattr(error, "strerror", None) or str(error)
        _report_once(folder, reason)

    def flush(self) -> None:
        """Nothing to forget: a file's name says what it holds."""

    def _file_name(self, signature: object, context: BaseContext) -> str:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = [getattr(config, setting, None) for setting in _SETTINGS]
        key = self.identity, str(signature), context.codegen().magic_tuple(), versions, settings
        return f"{self.name}-{self.digest}-{_hash(repr(key).encode())}.kernel"


def cache_folders() -> list[Path]:
    """Where kernels are kept, the preferred place first. Each install and user has folders of its own."""
    own = f"salexp-{_hash(ascii((PACKAGE, _USER)).encode())[:12]}"
    if config.CACHE_DIR:
        return [_outside_package() / own]
    # A user without a home has a cache folder that starts with a literal "~".
    return [place / own for place in (PACKAGE / "__pycache__", _outside_package()) if place.is_absolute()]


def _outside_package() -> Path:
    return Path(config.CACHE_DIR or user_cache_dir("numba", appauthor=False))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _write(path: Path, code: bytes) -> None:
    write_atomically(path, _checksum(path, code) + code)


def _read(path: Path) -> bytes:
    _check_private(path.parent)
    with path.open("rb") as file:
        # Whoever may write to the folder's parent could have swapped the folder since that check.
        if _USER is not None and os.fstat(file.fileno()).st_uid != _USER:
            raise PermissionError(f"{path} is another user's")
        checksum, code = file.read(_CHECKSUM_BYTES), file.read()
    if checksum != _checksum(path, code):
        raise ValueError(f"{path} is damaged")
    return code


def _make_private(folder: Path) -> None:
    folder.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
    _check_private(folder)


def _check_private(folder: Path) -> None:
    """Loading a file runs it, so nobody else may be able to reach into its folder."""
    status = folder.lstat()
    if _USER is not None and (status.st_uid != _USER or status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)):
        raise PermissionError("the folder is open to other users")


def _remove_stale(folder: Path, digest: str) -> None:
    """Delete this install's kernels of other sources, and the scratch files of writers that were killed."""
    for path in _files_in(folder):
        with suppress(OSError):
            entry = re.fullmatch(_ENTRY, path.name)
            if entry and entry["digest"] != digest:
                path.unlink()
            if (
                re.fullmatch(_SCRATCH, path.name)
                and time.time() - path.stat().st_mtime > _SCRATCH_LIFE_SECONDS
            ):
                path.unlink()
    for numba_folder in _numba_folders():
        for path in _files_in(numba_folder):
            if re.fullmatch(_NUMBA_ENTRY, path.name):
                with suppress(OSError):
                    path.unlink()


def _numba_folders() -> Iterator[Path]:
    """Where numba's own cache keeps this install's files."""
    for name in _NUMBA_PACKAGES:
        yield PACKAGE / name / "__pycache__"
        path_hash = hashlib.sha1(os.fsencode(PACKAGE / name), usedforsecurity=False).hexdigest()
        yield _outside_package() / f"{name}_{path_hash}"


def _files_in(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


@cache
def _report_once(folder: Path, reason: str) -> None:
    notices.warning(
        f"compiled code cannot be saved in {folder} ({reason}), so each run compiles it anew; "
        "set NUMBA_CACHE_DIR to a folder of your own"
    )
