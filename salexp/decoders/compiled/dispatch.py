"""Calling any compiled decoder from a kernel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from salexp.decoders.base import Kernel
from salexp.kernels.compiling import OPTIONS, kernel
from salexp.kernels.packed import Packed


class Hint(NamedTuple):
    """One of each trial's sets, likely to do well. Trials in lanes use it, and only to save time."""

    nodes: Packed  # its columns come first
    places: np.ndarray  # [lane, node]: where they are in the sample


def decode(decoder: Kernel, sample: Packed, hint: Hint, keys: np.ndarray, chosen: np.ndarray) -> None:
    """``decoder.decode`` for compiled code, which does not know the methods of a named tuple.

    It writes the set for each trial of `sample` to ``chosen[trial]``; ties draw on ``keys[trial]``.
    """
    raise NotImplementedError


@overload(decode, jit_options=OPTIONS, strict=False, inline="always")
def _method_of(
    decoder: types.BaseNamedTuple, sample: types.Type, hint: types.Type, keys: types.Type, chosen: types.Type
) -> Callable[..., None]:
    return decoder.instance_class.decode


@kernel
def decode_sample(decoder: Kernel, sample: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
    """Write the decoder's set for one data set to ``chosen[0]``."""
    decode(decoder, sample, Hint(nodes=sample, places=chosen), keys, chosen)
