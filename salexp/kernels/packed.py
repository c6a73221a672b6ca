"""Samples as bit planes.

A plane marks the rows in which a column shows one symbol, 32 rows a word, P's words before Q's. The last
symbol has no plane, since its counts follow by subtraction; plane 0 marks the rows that exist. Memory runs
[plane, word, lane], so one vector load brings the same word of 64 lanes.

A block is the planes that share their lanes. For one data set the lanes of a block are 64 columns with one
alphabet. For small simulations they are one column in 64 trials, so no lane idles however few the columns.

An index cast to ``np.uint64``, here and in other kernels, spares numba's test for a negative one.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from salexp.kernels.compiling import inline, kernel
from salexp.kernels.lanes import (
    LANES,
    SLICE,
    SLICES_IN_ROW,
    Lanes,
    highest_lane,
    lane_array,
    load,
    load_slice,
    lowest_lane,
    popcount,
    repeat,
    repeat_slice,
    row_from,
    store,
)

WORD = 32
EVERY_LANE = -1


class Packed(NamedTuple):
    """The rows of both classes, of one data set or of 64 trials."""

    planes: np.ndarray  # [plane, word, lane], flat
    first_plane: np.ndarray  # of each block, and one past the end
    first_column: np.ndarray  # of each block, and one past the end
    block_of: np.ndarray  # of each column
    first_word: np.ndarray  # of P, of Q (in each stratum, if there are strata), and one past the end
    words: int  # in a plane
    n_p: int  # rows from P
    n_q: int  # rows from Q
    across_trials: bool  # the lanes are trials, and not columns
    counted: bool  # each class has one word, which holds a number of rows in place of their bits

    @property
    def alphabets(self) -> np.ndarray:
        """Of each column."""
        return (np.diff(self.first_plane) + 1)[self.block_of]


def empty(
    columns_by_alphabet: dict[int, int],
    n_p: int,
    n_q: int,
    across_trials: bool = False,
    counted: bool = False,
) -> Packed:
    """A blank sample with that many columns of each alphabet, in the order given."""
    return _blank(columns_by_alphabet.items(), np.array([n_p, n_q]), across_trials, counted)


def _blank(
    runs: Iterable[tuple[int, int]], segments: np.ndarray, across_trials: bool = False, counted: bool = False
) -> Packed:
    """`runs` holds an alphabet and its number of columns; `segments` the rows of each [stratum, class]."""
    width = 1 if across_trials else LANES
    widths, planes = [[0]], [[1]]
    for alphabet, columns in runs:
        blocks = -(-columns // width)
        # The short block goes first, where the fewest candidates end.
        widths += [[columns - (blocks - 1) * width], [width] * (blocks - 1)]
        planes.append([alphabet - 1] * blocks)
    first_column, first_plane = (
        np.concatenate(parts).astype(np.int64).cumsum() for parts in (widths, planes)
    )
    block_of = np.repeat(np.arange(len(first_column) - 1, dtype=np.int32), np.diff(first_column))
    first_word = np.arange(3) if counted else np.append(0, (-(-segments // WORD)).cumsum())
    words = int(first_word[-1])
    sample = Packed(
        planes=lane_array(first_plane[-1] * words),
        first_plane=first_plane,
        first_column=first_column,
        block_of=block_of,
        first_word=first_word,
        words=words,
        n_p=int(segments[::2].sum()),
        n_q=int(segments[1::2].sum()),
        across_trials=across_trials,
        counted=counted,
    )
    existing = sample.planes[: words * LANES].reshape(words, LANES)
    if counted:
        existing[:] = segments[:, None]
    else:
        existing[:] = 2**WORD - 1
        existing[first_word[1:][segments > 0] - 1] >>= (-segments[segments > 0, None] % WORD).astype(
            np.uint32
        )
    return sample


def pack(
    p: np.ndarray,
    q: np.ndarray,
    alphabets: np.ndarray,
    kinds: np.ndarray | int = 0,
    strata: np.ndarray | int = 0,
) -> tuple[Packed, np.ndarray]:
    """Two tables of codes as planes, and the input column at each packed position.

    Columns of different `kinds` never share a block. `strata` numbers each row's stratum, P's rows first.
    """
    sample, order, rows = blank_for(len(p), len(q), alphabets, kinds, strata)
    fill(sample, stacked(p, q, order), rows)
    return sample, order


def blank_for(
    n_p: int, n_q: int, alphabets: np.ndarray, kinds: np.ndarray | int, strata: np.ndarray | int
) -> tuple[Packed, np.ndarray, np.ndarray]:
    """The sample that `pack` fills, the input column at each packed position, and the rows as packed."""
    # Rare alphabets go first: their blocks are mostly idle lanes, and the fewest candidates end there.
    keys = alphabets + (alphabets.max() + 1) * kinds
    frequency = np.bincount(keys)
    order = np.lexsort([keys, frequency[keys]])
    runs = dict(zip(keys[order].tolist(), alphabets[order].tolist(), strict=True))
    segment = 2 * strata + np.repeat([0, 1], [n_p, n_q])
    sample = _blank(
        [(alphabet, int(frequency[key])) for key, alphabet in runs.items()],
        np.bincount(segment, minlength=(segment.max() | 1) + 1),
    )
    return sample, order, np.argsort(segment, kind="stable")


def fill_blocks(sample: Packed, first: int, end: int, codes: np.ndarray, rows: np.ndarray) -> None:
    """As `fill` for only those blocks, whose columns are ``codes[row, column]``."""
    columns = sample.first_column[first : end + 1]
    part = sample._replace(
        first_plane=sample.first_plane[first : end + 1],
        first_column=columns - columns[0],
        block_of=sample.block_of[columns[0] : columns[-1]],
    )
    fill(part, np.concatenate([codes.ravel(), np.zeros(LANES, np.uint8)]), rows)


def row_places(sample: Packed) -> np.ndarray:
    """The bit of a plane that each row of a single data set has, in the order of its words."""
    existing = np.ascontiguousarray(sample.planes[: sample.words * LANES : LANES], "<u4")
    return np.flatnonzero(np.unpackbits(existing.view(np.uint8), bitorder="little"))


def stacked(p: np.ndarray, q: np.ndarray, order: np.ndarray) -> np.ndarray:
    """All rows, with the columns in packed order, flat and padded so that `fill` can read whole vectors."""
    flat = np.zeros((len(p) + len(q)) * len(order) + LANES, np.uint8)
    codes = flat[:-LANES].reshape(-1, len(order))
    starts = [0, *(np.flatnonzero(np.diff(order) != 1) + 1).tolist(), len(order)]
    for rows, target in ((p, codes[: len(p)]), (q, codes[len(p) :])):
        if len(starts) * LANES > len(order):
            target[:] = rows.take(order, axis=1)
        else:
            # Few columns have moved, and copying runs of them is many times quicker.
            for start, end in pairwise(starts):
                target[:, start:end] = rows[:, order[start] : order[start] + end - start]
    return flat


def unpack(sample: Packed) -> tuple[np.ndarray, np.ndarray]:
    """The codes of a single data set with one alphabet, as [row, column] for P and for Q.

    Counts give each column sorted.
    """
    words, alphabet = sample.words, sample.alphabets[0]
    planes = sample.planes[words * LANES :].reshape(-1, alphabet - 1, words, LANES)
    lanes = np.arange(len(sample.block_of)) - sample.first_column[sample.block_of]
    columns = np.ascontiguousarray(planes[sample.block_of, :, :, lanes], "<u4")
    if sample.counted:
        ends = columns.cumsum(axis=1).T
        x, y = (
            (np.arange(n)[:, None, None] >= end).sum(axis=1, dtype=np.uint8)
            for n, end in zip((sample.n_p, sample.n_q), ends, strict=True)
        )
        return x, y
    bits = np.unpackbits(columns.view(np.uint8), axis=2, bitorder="little")
    below_last = np.einsum("csr,s->rc", bits, np.arange(alphabet - 1, 0, -1, dtype=np.uint8), order="C")
    codes = np.uint8(alphabet - 1) - below_last
    return codes[: sample.n_p], codes[sample.first_word[1] * WORD :][: sample.n_q]


@kernel
def fill(sample: Packed, codes: np.ndarray, rows: np.ndarray) -> None:
    """Write the given rows of `codes` to a single data set's planes, in the order of its words."""
    width, words, end = len(sample.block_of), sample.words, 0
    for word in range(words):
        start, end = end, end + popcount(np.int64(sample.planes[word * LANES]))
        own_rows = rows[start:end]
        for block in range(len(sample.first_plane) - 1):
            for symbol in range(alphabet_of(sample, block) - 1):
                bits = rows_with_symbol(codes, own_rows, width, sample.first_column[block], symbol)
                store(sample.planes, (sample.first_plane[block] + symbol) * words + word, bits)


@kernel
def reorder(sample: Packed, places: np.ndarray, planes: np.ndarray) -> None:
    """Write a single data set to `planes` with its rows moved: each in turn takes the bit at its place."""
    words = sample.words
    for plane in range(sample.first_plane[-1]):
        end = 0
        for word in range(words):
            start, end = end, end + popcount(np.int64(sample.planes[word * LANES]))
            bits = repeat(np.uint32(0))
            for bit in range(end - start):
                place = places[np.uint64(start + bit)]
                bits |= (load(sample.planes, plane * words + (place >> 5)) >> (place & 31) & 1) << bit
            store(planes, plane * words + word, bits)


@inline
def rows_with_symbol(codes: np.ndarray, rows: np.ndarray, width: int, first: int, symbol: int) -> Lanes:
    """For the 64 columns from `first` on, which of up to 32 `rows` of `codes` show `symbol`."""
    bits = repeat(np.uint32(0))
    for bit in range(len(rows)):
        # One less than 0 wraps round, and so has its top bit set.
        bits |= ((row_from(codes, rows[bit] * width + first) ^ symbol) - 1) >> 31 << bit
    return bits


@inline
def alphabet_of(sample: Packed, block: int) -> int:
    return sample.first_plane[block + 1] - sample.first_plane[block] + 1


@inline
def lane_of(sample: Packed, column: int) -> int:
    """The lane of its block that holds `column`, or EVERY_LANE if the lanes are trials."""
    return EVERY_LANE if sample.across_trials else column - sample.first_column[sample.block_of[column]]


@inline
def pick(array: np.ndarray, row: int, lane: int) -> Lanes:
    """A row's value for one column: that lane repeated, or each trial's own."""
    if lane < 0:
        return load(array, row)
    return repeat(array[np.uint64(row * LANES + lane)])


@inline
def pick_slice(array: np.ndarray, row: int, part: int, lane: int) -> Lanes:
    """One slice of what `pick` gives."""
    if lane < 0:
        return load_slice(array, row * SLICES_IN_ROW + part)
    return repeat_slice(array[np.uint64(row * LANES + lane)])


@inline
def span_of(lanes: np.uint64, width: int) -> range:
    """The pieces of that `width` of a row, from its first of `lanes` to its last. There must be one."""
    return range(lowest_lane(lanes) // width, highest_lane(lanes) // width + 1)


@inline
def slices_of(lanes: np.uint64) -> range:
    return span_of(lanes, SLICE)


@inline
def rows_showing(planes: np.ndarray, words: int, first: int, alphabet: int, symbol: int, word: int) -> Lanes:
    """One word of the plane of any symbol, the last included, in the block whose planes start at `first`."""
    if symbol < alphabet - 1:
        return load(planes, (first + symbol) * words + word)
    rows = load(planes, word)
    for plane in range(first, first + symbol):
        rows ^= load(planes, plane * words + word)
    return rows
