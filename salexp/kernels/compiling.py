"""How salexp compiles with numba.

Kernels never allocate: Python hands them their scratch arrays. That lets them run without numba's
reference counting, whose atomic updates would cost more than a small trial does.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INTERNAL: dict[str, Any] = {**OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _digest_of_kernels() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(
        b"".join(source for source in sources if b"numba" in source or b"kernels.compiling" in source)
    ).hexdigest()[:10]


_DIGEST = _digest_of_kernels()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # numba watches only the function's own file, so the cache's name covers every file that it may call.
    function.__qualname__ += f"_{_DIGEST}"
    return njit(cache=True, nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return njit(**_INTERNAL)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Like `step`, for one that must melt into its caller's loop."""
    return njit(forceinline=True, **_INTERNAL)(function)


def spliced(function: Callable[..., Any]) -> Any:
    """For a large function with one caller. It is compiled only as part of that, which saves seconds."""
    return njit(inline="always", **_INTERNAL)(function)
