"""The compiled loop of plain simulation: sample, decode, compare."""

from typing import Any

import numpy as np

from salexp.data.jit import kernel
from salexp.data.lanes import LANES
from salexp.decoders.dispatch import decode
from salexp.models.sampling import Sampler, assemble, draw_nodes, start_trials


@kernel
def run_trials(
    sampler: Sampler, decoder: Any, first: int, max_errors: int, chosen: np.ndarray, missed: np.ndarray
) -> int:
    """Run trials from `first` on, writing to `missed` how many salient columns each one's decoder missed.

    Returns the number run: all of `missed`, unless error number `max_errors` or a halt came first.
    """
    together, k = sampler.sample.across_trials, chosen.shape[1]
    errors = 0
    for trial in range(len(missed)):
        lane = trial % LANES
        if lane == 0:
            start_trials(sampler, first + trial)
            draw_nodes(sampler)
        if lane == 0 or not together:
            assemble(sampler, lane)
            decode(decoder, sampler.sample, sampler.nodes, sampler.tie_keys[lane:], chosen)
            if decoder.halt[0]:
                return trial
        found = 0
        for i in range(k):
            for j in range(k):
                found += chosen[lane if together else 0, i] == sampler.places[lane, j]
        missed[trial] = k - found
        errors += found < k
        if errors == max_errors:
            return trial + 1
    return len(missed)
