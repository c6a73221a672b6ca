"""How salexp compiles with numba.

Kernels never allocate: Python hands them their scratch arrays. That lets them run without numba's
reference counting, whose atomic updates would cost more than a small trial does.
"""

from collections.abc import Callable, Sequence

from numba import njit, types
from numba.core.dispatcher import Dispatcher
from numba.extending import overload

from salexp.kernels.cache import KernelCache
from salexp.kernels.optimising import KernelCompiler, StepCompiler

_COMMON = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
OPTIONS = {**_COMMON, "no_cpython_wrapper": True, "pipeline_class": StepCompiler}  # for all but kernels


def kernel(function: Callable[..., object]) -> Dispatcher:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, nogil=True)


def routine(function: Callable[..., object]) -> Dispatcher:
    """Like `kernel`, for one that is only called by its address. It may be a closure over whole numbers."""
    # Each closure needs symbols of its own, since those of all cached code share one table.
    function.__qualname__ += "".join(f"_{cell.cell_contents}" for cell in function.__closure__ or ())
    return _cached(function, no_cpython_wrapper=True)


def _cached(function: Callable[..., object], **options: bool) -> Dispatcher:
    dispatcher = njit(pipeline_class=KernelCompiler, **_COMMON, **options)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def step(function: Callable[..., object]) -> Dispatcher:
    """Compile a function that only kernels call."""
    return _for_wide_integers(njit(**OPTIONS)(function))


def inline(function: Callable[..., object]) -> Dispatcher:
    """Like `step`, for one that must melt into its caller's loop."""
    return _for_wide_integers(njit(forceinline=True, **OPTIONS)(function))


def _for_wide_integers(dispatcher: Dispatcher) -> Dispatcher:
    """numba would compile it again for each constant that is passed, and for each width of index."""
    template_for = dispatcher.get_call_template

    def widened(kind: types.Type) -> types.Type:
        return types.int64 if kind == types.int32 else types.unliteral(kind)

    def get_call_template(arguments: Sequence[types.Type], keywords: dict[str, types.Type]) -> object:
        return template_for(
            tuple(map(widened, arguments)), {name: widened(kind) for name, kind in keywords.items()}
        )

    dispatcher.get_call_template = get_call_template
    return dispatcher


def spliced(function: Callable[..., object]) -> Dispatcher:
    """For a named part of a larger function. It is compiled only as part of that, which is often quicker."""
    return njit(inline="always", **OPTIONS)(function)


def method[Function: Callable[..., object]](function: Function) -> Function:
    """In kernels, `function` calls its first argument's method of the same name.

    Compiled code does not know the methods of a named tuple, so the tuple's type picks one when compiling.
    """

    def of_type(record: types.BaseNamedTuple, *arguments: types.Type) -> Callable[..., object]:
        return getattr(record.instance_class, function.__name__)

    overload(function, jit_options={**OPTIONS, "forceinline": True}, strict=False)(of_type)
    return function
