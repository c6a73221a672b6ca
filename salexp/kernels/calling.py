"""Compiled code calling a kernel or a routine by its address.

numba compiles a function again as part of every kernel that calls it. One that is called by address is
compiled once, and only if it is needed, and its file in the cache serves all its callers.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.dispatcher import Dispatcher
from numba.core.typing import Signature
from numba.extending import intrinsic, typeof_impl

_addresses: dict[tuple[object, ...], int] = {}


def address_of(kernel: Dispatcher, *arguments: object) -> int:
    """Where `kernel` is for arguments like these. It must return nothing, and only ever take these types."""
    if (key := (kernel, *map(_classes, arguments))) not in _addresses:
        signature = tuple(map(typeof, arguments))
        kernel.compile(signature)
        compiled = kernel.overloads[signature]
        _addresses[key] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return _addresses[key]


def _classes(value: object) -> object:
    """Much quicker to find than numba's type, and as telling, since our arrays keep their dtypes."""
    return (type(value), *map(_classes, value)) if isinstance(value, tuple) else type(value)


@intrinsic
def call(
    _: object, address: types.Integer, arguments: types.BaseTuple
) -> tuple[Signature, Callable[..., None]]:
    """Run the kernel at `address`. Nothing checks that the `arguments` have the types it was compiled for."""
    kinds = [types.unliteral(kind) for kind in arguments]

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
    ) -> None:
        convention = context.call_conv
        function = builder.inttoptr(values[0], convention.get_function_type(types.none, kinds).as_pointer())
        unpacked = cgutils.unpack_tuple(builder, values[1])
        status, _ = convention.call_function(builder, function, types.none, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    return types.none(address, arguments), emit


class Shared[Value](NamedTuple):
    """For `address_of`, an argument that kernels make with `share`, so that a call need not copy it."""

    value: Value


@typeof_impl.register(Shared)
def _type_of_shared(shared: Shared[Any], context: object) -> types.Type:
    return types.CPointer(typeof(shared.value))


@intrinsic
def share(_: object, value: types.Type) -> tuple[Signature, Callable[..., ir.Value]]:
    """The address of a copy of `value`, which lasts until the function returns or comes here again."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
    ) -> ir.Value:
        copy = cgutils.alloca_once_value(
            builder, context.data_model_manager[value].as_data(builder, values[0])
        )
        return builder.ptrtoint(copy, context.get_value_type(types.intp))

    return types.intp(value), emit


@intrinsic
def contents(_: object, shared: types.CPointer) -> tuple[Signature, Callable[..., ir.Value]]:
    """The value that was shared."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
    ) -> ir.Value:
        return context.unpack_value(builder, shared.dtype, values[0])

    return shared.dtype(shared), emit
