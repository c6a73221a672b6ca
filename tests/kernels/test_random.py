from itertools import islice

import numpy as np
import pytest

from salexp.kernels.compiling import kernel
from salexp.kernels.lanes import LANE_NUMBERS, LANES, load, store
from salexp.kernels.random import draw, skip, uniform

KEYS = [0, 1234567, 2**63, 2**64 - 1]


def splitmix64(state):
    """The generator in its usual, sequential form."""
    while True:
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


def outputs(key, count):
    return list(islice(splitmix64(key), count))


@kernel
def one_draw(key, skipped, index):
    later = skip(key, np.uint64(skipped))
    return draw(later, index), uniform(later, index)


@kernel
def lanes_of_draws(keys, index, out):
    store(out, 0, draw(load(keys, 0), index))
    store(out, 1, draw(skip(keys[0], load(LANE_NUMBERS, 0)), index))


def test_the_first_output_of_seed_0_is_the_known_one():
    assert one_draw(np.uint64(0), 0, 1)[0] == 0xE220A8397B1DCDAF


@pytest.mark.parametrize("key", KEYS)
def test_draw_i_is_the_generators_ith_output(key):
    for index, bits in enumerate(outputs(key, 200), start=1):
        expected = bits, (bits >> 11) / 2**53
        assert one_draw(np.uint64(key), 0, index) == expected
        assert one_draw(np.uint64(key), index, 0) == expected
        assert one_draw(np.uint64(key), index + 1, -1) == expected


def test_lanes_draw_what_single_keys_do():
    keys, out = KEYS[::-1] + outputs(5, LANES - len(KEYS)), np.zeros((2, LANES), np.uint64)
    lanes_of_draws(np.array(keys, np.uint64), 3, out.ravel())
    assert out[0].tolist() == [outputs(key, 3)[-1] for key in keys]
    assert out[1].tolist() == outputs(keys[0], LANES + 2)[2:]
