"""Counting the folded words of a panel by their popcounts."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.panels import COUNT, COVER, FEWEST_WORDS_FOLDED, WORDS, Panel, WordSums
from salexp.decoders.compiled.popcounts import (
    ONE_LANE,
    Terms,
    Words,
    count_in_bytes,
    folded,
    word_of,
)
from salexp.decoders.compiled.strata import Strata
from salexp.kernels.compiling import inline, routine
from salexp.kernels.lanes import LANES, VECTOR, Lanes, popcount, popcount_bytes
from salexp.kernels.processor import HAS_VECTOR_POPCOUNT
from salexp.kernels.registers import VECTORS, WIDE, repeat_wide, scatter

LEFTS_AT_ONCE = 4 if HAS_VECTOR_POPCOUNT else 1  # planes


class _Right(NamedTuple):
    """What each left plane is counted with at once: lanes of one plane or, across trials, of several."""

    words: Words
    overlap: Words
    counts: Words
    left_stride: int  # as in `Words`
    first_word: int  # what is added to the place of the left words
    first_fold: int  # and to that of their cover
    length: int  # in words


@cache
def adder(across_trials: int) -> Callable[..., None]:
    """The routine for trials in lanes, or for one data set."""

    @routine
    def add_words(strata: Strata, sums: WordSums, panel: Panel, out: np.ndarray) -> None:
        """Write ``out[left column, right plane, segment, left plane, lane]``: the rows in both planes."""
        segments = len(strata.first_word) - 1
        # The elements from one plane to the next.
        words, folds, counts = strata.words * LANES, 2 * segments * LANES, segments * panel.lefts * LANES
        lefts = _note_places(sums.places, panel, across_trials, words, folds, counts)
        for segment in range(segments):
            start, end = strata.first_word[np.uint64(segment)], strata.first_word[np.uint64(segment + 1)]
            for right in range(0, panel.rights, VECTORS if across_trials else 1):
                plane = panel.first_right + right
                # Across trials a left plane is wanted only with later ones.
                wanted = min(lefts, plane + VECTORS - 1 - panel.first_left) if across_trials else lefts
                first_lane = panel.first_lane & -WIDE if right < panel.width else 0
                for left in range(0, wanted, LEFTS_AT_ONCE):
                    for lane in range(first_lane, LANES, VECTOR if across_trials else WIDE):
                        word, fold = start * LANES, 2 * segment * LANES
                        count = right * counts + segment * panel.lefts * LANES + lane
                        # From one vector to the next: a plane on across trials, and otherwise some lanes.
                        strides = (words, folds, counts) if across_trials else (VECTOR, VECTOR, VECTOR)
                        last = panel.rights - 1 - right if across_trials else VECTORS
                        own = _Right(
                            words=Words(plane * words + word + lane, strides[0], last),
                            overlap=Words(plane * folds + fold + LANES + lane, strides[1], last),
                            counts=Words(count, strides[2], last),
                            left_stride=0 if across_trials else ONE_LANE,
                            first_word=word + lane * across_trials,
                            first_fold=fold + lane * across_trials,
                            length=end - start,
                        )
                        if HAS_VECTOR_POPCOUNT:
                            _count_four(strata.planes, sums, left, own, out)
                        else:
                            _count_one(strata.planes, sums, left, own, out)

    return add_words


@inline
def _note_places(
    places: np.ndarray, panel: Panel, across_trials: int, words: int, folds: int, counts: int
) -> int:
    """Return the left planes. The last is repeated, to fill up those that are counted at once."""
    lefts = panel.columns * panel.lefts
    column = slot = 0
    for left in range(lefts + LEFTS_AT_ONCE - 1):
        plane = panel.first_left + slot + (column * panel.lefts if across_trials else 0)
        lane = 0 if across_trials else panel.lane + column
        places[np.uint64(left), WORDS] = plane * words + lane
        places[np.uint64(left), COVER] = plane * folds + lane
        places[np.uint64(left), COUNT] = column * panel.rights * counts + slot * LANES
        if left + 1 < lefts:
            column, slot = (column, slot + 1) if slot + 1 < panel.lefts else (column + 1, 0)
    return lefts


@inline
def _left_words(sums: WordSums, left: int, right: _Right) -> Words:
    return Words(sums.places[np.uint64(left), WORDS] + right.first_word, right.left_stride, 0)


@inline
def _odd_word(planes: np.ndarray, left: Words, right: _Right) -> Lanes:
    """The last, folded with a word of zeros."""
    return word_of(planes, left, right.length - 1) & (
        word_of(planes, right.words, right.length - 1) ^ 0xFFFFFFFF
    )


@inline
def _most(sums: WordSums, left: int, right: _Right) -> Lanes:
    """The left cover and the right overlap."""
    cover = Words(sums.places[np.uint64(left), COVER] + right.first_fold, right.left_stride, 0)
    return word_of(sums.folds, cover, 0) + word_of(sums.folds, right.overlap, 0)


@inline
def _write(sums: WordSums, left: int, right: _Right, counts: Lanes, out: np.ndarray) -> None:
    start, stride, last = right.counts
    scatter(out, start + sums.places[np.uint64(left), COUNT], stride, last, counts)


@inline
def _count_one(planes: np.ndarray, sums: WordSums, left: int, right: _Right, out: np.ndarray) -> None:
    words, zero = _left_words(sums, left, right), repeat_wide(np.uint32(0))
    if right.length < FEWEST_WORDS_FOLDED:
        terms = Terms(planes=planes, left=words, right=right.words, is_folded=False, step=1)
        counts = count_in_bytes(terms, right.length, zero)
    else:
        odd = popcount_bytes(_odd_word(planes, words, right)) if right.length & 1 else zero
        terms = Terms(planes=planes, left=words, right=right.words, is_folded=True, step=2)
        counts = _most(sums, left, right) - count_in_bytes(terms, right.length >> 1, odd)
    _write(sums, left, right, counts, out)


@inline
def _before_folds(planes: np.ndarray, sums: WordSums, left: int, right: _Right) -> Lanes:
    most = _most(sums, left, right)
    if right.length & 1:
        most -= popcount(_odd_word(planes, _left_words(sums, left, right), right))
    return most


@inline
def _count_four(planes: np.ndarray, sums: WordSums, left: int, right: _Right, out: np.ndarray) -> None:
    a, b = _left_words(sums, left, right), _left_words(sums, left + 1, right)
    c, d = _left_words(sums, left + 2, right), _left_words(sums, left + 3, right)
    in_a = in_b = in_c = in_d = repeat_wide(np.uint32(0))
    if right.length < FEWEST_WORDS_FOLDED:
        for word in range(right.length):
            own = word_of(planes, right.words, word)
            in_a += popcount(word_of(planes, a, word) & own)
            in_b += popcount(word_of(planes, b, word) & own)
            in_c += popcount(word_of(planes, c, word) & own)
            in_d += popcount(word_of(planes, d, word) & own)
    else:
        in_a = _before_folds(planes, sums, left, right)
        in_b = _before_folds(planes, sums, left + 1, right)
        in_c = _before_folds(planes, sums, left + 2, right)
        in_d = _before_folds(planes, sums, left + 3, right)
        for fold in range(right.length >> 1):
            in_a -= popcount(folded(planes, a, right.words, 2 * fold))
            in_b -= popcount(folded(planes, b, right.words, 2 * fold))
            in_c -= popcount(folded(planes, c, right.words, 2 * fold))
            in_d -= popcount(folded(planes, d, right.words, 2 * fold))
    for later, counts in enumerate((in_a, in_b, in_c, in_d)):
        _write(sums, left + later, right, counts, out)
