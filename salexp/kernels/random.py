"""Random bits addressed by position.

A draw is a function of a key and an index (the SplitMix64 generator, entered at any point), so a trial's
data do not depend on the batch, the worker or the memory layout that it falls in.
"""

import numpy as np

from salexp.kernels.compiling import inline
from salexp.kernels.lanes import Lanes

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


def draws_apart(distance: int) -> np.uint64:
    """How many draws lie between two keys that differ by `distance`."""
    return np.uint64(distance * pow(int(_STRIDE), -1, 2**64) % 2**64)


@inline
def skip(key: np.uint64 | Lanes, draws: np.uint64 | Lanes) -> Lanes:
    """The stream `key`, that many draws later. Either argument may be lanes; both are uint64."""
    return key + draws * _STRIDE


@inline
def draw(key: np.uint64 | Lanes, index: int | np.uint64) -> Lanes:
    """64 random bits: draw number `index` of the stream `key`, which may be lanes."""
    bits = skip(key, np.uint64(index))
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform(key: np.uint64, index: int) -> float:
    """That draw as a number in [0, 1)."""
    return np.int64(draw(key, index) >> np.uint64(11)) * 2.0**-53
