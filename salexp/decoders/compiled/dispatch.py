"""Calling any compiled decoder from a kernel."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numba import types
from numba.extending import overload

from salexp.kernels.compiling import OPTIONS, kernel
from salexp.kernels.packed import Packed


class CompiledDecoder(Protocol):
    """A named tuple of numbers, arrays and other such tuples, whose `decode` numba can compile."""

    @property
    def halt(self) -> np.ndarray:
        """Another thread sets ``halt[0]`` to end a decoding early."""

    def decode(self, sample: Packed, known: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
        """Write the set for each trial of `sample` to ``chosen[trial]``; ties draw on ``keys[trial]``.

        Across trials, the first columns of `known` are a set of each trial: a hint that can only save time.
        """


def decode(
    decoder: CompiledDecoder, sample: Packed, known: Packed, keys: np.ndarray, chosen: np.ndarray
) -> None:
    """``decoder.decode``, for kernels: numba does not know the methods of a named tuple."""
    raise NotImplementedError


@overload(decode, jit_options=OPTIONS, strict=False, inline="always")
def _method_of(
    decoder: types.BaseNamedTuple, sample: types.Type, known: types.Type, keys: types.Type, chosen: types.Type
) -> Callable[..., None]:
    return decoder.instance_class.decode


@kernel
def decode_sample(decoder: CompiledDecoder, sample: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
    """Write the decoder's set for one data set to ``chosen[0]``."""
    decode(decoder, sample, sample, keys, chosen)
