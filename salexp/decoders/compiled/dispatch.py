"""Calling any compiled decoder from a kernel."""

from collections.abc import Callable

import numpy as np
from numba import types
from numba.extending import overload

from salexp.decoders.base import Kernel
from salexp.kernels.compiling import OPTIONS, kernel
from salexp.kernels.packed import Packed


def decode(decoder: Kernel, sample: Packed, known: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
    """``decoder.decode`` for compiled code, which does not know the methods of a named tuple.

    It writes the set for each trial of `sample` to ``chosen[trial]``; ties draw on ``keys[trial]``.
    Across trials, the first columns of `known` are one of each trial's sets: a hint that can only save time.
    """
    raise NotImplementedError


@overload(decode, jit_options=OPTIONS, strict=False, inline="always")
def _method_of(
    decoder: types.BaseNamedTuple, sample: types.Type, known: types.Type, keys: types.Type, chosen: types.Type
) -> Callable[..., None]:
    return decoder.instance_class.decode


@kernel
def decode_sample(decoder: Kernel, sample: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
    """Write the decoder's set for one data set to ``chosen[0]``."""
    decode(decoder, sample, sample, keys, chosen)
