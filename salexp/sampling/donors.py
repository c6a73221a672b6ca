"""Drawing the columns that are copied from a pilot's rows.

Only models with a pilot compile this, as the sampler calls it by address.
"""

from typing import NamedTuple

import numpy as np

from salexp.kernels.calling import address_of
from salexp.kernels.compiling import inline, kernel
from salexp.kernels.lanes import LANES, lane_array, popcount, store
from salexp.kernels.packed import WORD, Packed, alphabet_of, rows_with_symbol
from salexp.kernels.random import uniform
from salexp.models.model import Model


class Donors(NamedTuple):
    """A pilot's linked columns and then its unlinked ones, and where each row's donors may come from."""

    draw: int  # the address of `_draw`; 0 if there is nothing to copy
    linked: int  # columns
    unlinked: int
    codes: np.ndarray  # [donor, column] of each kind, flat and padded so that whole vectors can be read
    first_donor: np.ndarray  # of each salient cell and one past the end; then the number of unlinked donors
    scratch: np.ndarray  # one word's donors, and then its bits in 64 columns


_NO_DONORS = Donors(
    draw=0,
    linked=0,
    unlinked=0,
    codes=np.zeros(0, np.uint8),
    first_donor=np.zeros(0, np.int64),
    scratch=lane_array(0),
)


def donors_for(model: Model, nodes: Packed) -> Donors:
    if model.pilot is None or not model.pilot_columns:
        return _NO_DONORS
    linked, unlinked = model.pilot.leading(model.pilot_columns)
    return Donors(
        draw=address_of(_draw, _NO_DONORS, nodes, nodes, np.zeros(0, np.int64), np.uint64(0), 0),
        linked=linked.shape[1],
        unlinked=unlinked.shape[1],
        codes=np.concatenate([linked.ravel(), unlinked.ravel(), np.zeros(LANES, np.uint8)]),
        first_donor=np.append(model.pilot.first_donor, len(unlinked)).astype(np.int64),
        scratch=lane_array(2),
    )


@kernel
def _draw(
    donors: Donors, nodes: Packed, sample: Packed, places: np.ndarray, key: np.uint64, trial: int
) -> None:
    """Write the copied columns of the trial in that lane of `nodes` to their `places`, which follow S's."""
    alphabet, words = alphabet_of(nodes, 0), nodes.words
    for is_unlinked in range(2):
        width = donors.unlinked if is_unlinked else donors.linked
        codes = donors.codes[is_unlinked * donors.linked * donors.first_donor[-2] :]
        own_places = places[len(nodes.block_of) + is_unlinked * donors.linked :]
        for word in range(words if width else 0):
            picks = donors.scratch[: popcount(np.int64(nodes.planes[word * LANES]))]
            for bit in range(len(picks)):
                first, end = 0, donors.first_donor[-1]
                if not is_unlinked:
                    cell = _cell_of(nodes, word, bit, trial)
                    first, end = donors.first_donor[cell], donors.first_donor[cell + 1]
                picks[bit] = first + int(uniform(key, 2 * (word * WORD + bit) + is_unlinked) * (end - first))
            for start in range(0, width, LANES):
                for symbol in range(alphabet - 1):
                    store(donors.scratch, 1, rows_with_symbol(codes, picks, width, start, symbol))
                    for column in range(min(LANES, width - start)):
                        place = own_places[start + column]
                        block = sample.block_of[place]
                        lane = trial if sample.across_trials else place - sample.first_column[block]
                        target = ((sample.first_plane[block] + symbol) * words + word) * LANES + lane
                        sample.planes[np.uint64(target)] = donors.scratch[LANES + column]


@inline
def _cell_of(nodes: Packed, word: int, bit: int, trial: int) -> int:
    """The salient cell of one row, in C order."""
    last, cell = alphabet_of(nodes, 0) - 1, 0
    for node in range(len(nodes.block_of)):
        cell = cell * (last + 1) + last
        for symbol in range(last):
            rows = nodes.planes[((nodes.first_plane[node] + symbol) * nodes.words + word) * LANES + trial]
            cell -= (np.int64(rows) >> bit & 1) * (last - symbol)
    return cell
