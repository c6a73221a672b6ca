"""How salexp compiles with numba.

Kernels never allocate: Python hands them their scratch arrays. That lets them run without numba's
reference counting, whose atomic updates would cost more than a small trial does.
"""

from collections.abc import Callable
from typing import TypeVar

from numba import njit, types
from numba.core.dispatcher import Dispatcher
from numba.extending import overload

from salexp.kernels.cache import KernelCache
from salexp.kernels.steps import StepCompiler

_Function = TypeVar("_Function", bound=Callable[..., object])

_COMMON = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
OPTIONS = {**_COMMON, "no_cpython_wrapper": True, "pipeline_class": StepCompiler}  # for all but kernels


def kernel(function: Callable[..., object]) -> Dispatcher:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = njit(nogil=True, **_COMMON)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def step(function: Callable[..., object]) -> Dispatcher:
    """Compile a function that only kernels call."""
    return njit(**OPTIONS)(function)


def inline(function: Callable[..., object]) -> Dispatcher:
    """Like `step`, for one that must melt into its caller's loop."""
    return njit(forceinline=True, **OPTIONS)(function)


def spliced(function: Callable[..., object]) -> Dispatcher:
    """For a named part of a larger function. It is compiled only as part of that, which is often quicker."""
    return njit(inline="always", **OPTIONS)(function)


def method(function: _Function) -> _Function:
    """In kernels, `function` calls its first argument's method of the same name.

    Compiled code does not know the methods of a named tuple, so the tuple's type picks one when compiling.
    """

    def of_type(record: types.BaseNamedTuple, *arguments: types.Type) -> Callable[..., object]:
        return getattr(record.instance_class, function.__name__)

    overload(function, jit_options={**OPTIONS, "forceinline": True}, strict=False)(of_type)
    return function
