"""Calling any compiled decoder: a named tuple with a `decode` method and a `halt` flag."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from salexp.kernels.compiling import OPTIONS, kernel
from salexp.kernels.packed import Packed


def decode(decoder: Any, sample: Packed, known: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
    """In kernels, write the decoder's set for each trial of `sample` to ``chosen[trial]``."""
    raise NotImplementedError


@overload(decode, jit_options=OPTIONS, strict=False, inline="always")
def _method_of(decoder: types.BaseNamedTuple, sample: Any, known: Any, keys: Any, chosen: Any) -> Any:
    return decoder.instance_class.decode


@kernel
def decode_sample(decoder: Any, sample: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
    decode(decoder, sample, sample, keys, chosen)
