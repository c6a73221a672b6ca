"""What the two ways of counting folded words share: their task, their scratch and the planes' own sums.

Two words of each plane are folded into one before they are counted (`popcounts.folded`). The rows that two
planes share are then the left one's *cover*, plus the right one's *overlap*, less that count. The cover is
the bits that are set in either word of a fold, and the overlap those set in both.
"""

from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.popcounts import count_both
from salexp.decoders.compiled.strata import Strata
from salexp.kernels.compiling import inline
from salexp.kernels.lanes import load, store
from salexp.kernels.packed import EVERY_LANE, Packed, alphabet_of

WORDS, COVER, COUNT = range(3)  # of `WordSums.places`
FEWEST_WORDS_FOLDED = 8  # in a segment, for popcounts
MOST_LEFTS = 8  # planes in a panel, unless one column has more


class Panel(NamedTuple):
    """Some left columns in a row, and a run of right planes. Each right word is fetched once for them all."""

    columns: int
    first_left: int  # the first column's first plane
    lefts: int  # the planes of each
    lane: int  # of the first, in one data set
    first_right: int
    rights: int
    width: int  # the planes of a right block
    first_lane: int  # of the first block that is wanted
    first_spread: int  # the first plane in `WordSums.nibbles`


class WordSums(NamedTuple):
    """Scratch, and the addresses of routines; 0 if not needed."""

    folds: np.ndarray  # [plane, segment, (cover, overlap), lane]
    places: np.ndarray  # [left plane, 3]: the elements at which its words, its cover and its counts start
    nibbles: np.ndarray  # for look-ups: the tile, spread
    tables: np.ndarray  # all that there are
    picks: np.ndarray  # which of them the left columns pick, and then what is found in them
    picked_bytes: np.ndarray  # the same memory
    strips: np.ndarray  # copies of those
    cycles: float  # for a vector of words
    panel_rows: int  # of counts, unless one block has more
    count_panel: int
    spread: int


@inline
def note_folds(
    sample: Packed, strata: Strata, block: int, singles: np.ndarray, row: int, sums: WordSums
) -> None:
    """For the planes of a block whose own table starts at that `row` of `singles`."""
    segments, folds, first_plane = len(strata.first_word) - 1, sums.folds, sample.first_plane[block]
    for symbol in range(alphabet_of(sample, block) - 1):
        for segment in range(segments):
            start, end = strata.first_word[np.uint64(segment)], strata.first_word[np.uint64(segment + 1)]
            if end - start < FEWEST_WORDS_FOLDED and not sums.spread:
                continue
            first = (first_plane + symbol) * strata.words + start
            at = 2 * ((first_plane + symbol) * segments + segment)
            count_both(strata.planes, first, EVERY_LANE, first + 1, 2, end - start >> 1, folds, at + 1)
            store(folds, at, load(singles, row + symbol * segments + segment) - load(folds, at + 1))
