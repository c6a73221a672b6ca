"""Drawing symbols by halving the alphabet: each split is one biased coin for every row.

For bit planes, a coin compares a random binary fraction with its bias digit by digit, for 64 rows by 64 lanes
at once, until every row is decided. So a fair coin costs one random bit a row, and any other is exact to 13
significant digits. For counts, a split is a binomial draw.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from salexp.kernels.compiling import inline, step
from salexp.kernels.lanes import (
    LANES,
    VECTORS_IN_ROW,
    Lanes,
    any_bit,
    halves,
    lane_array,
    load,
    load_vector,
    low_half,
    repeat,
    store,
)
from salexp.kernels.packed import Packed
from salexp.kernels.random import draw, draws_apart, skip
from salexp.models.model import rounded
from salexp.sampling.binomials import (
    LATER_SPLIT,
    MOST_DRAWS,
    NO_BINOMIALS,
    Binomials,
    binomials_for,
    draw_binomials,
)

_CERTAIN = np.uint64(1 << 63)
_DIGIT_DRAWS = draws_apart(0xD1342543DE82EF95)  # from one digit of a fraction to the next


class Coins(NamedTuple):
    """A coin for each split of each law."""

    splits: np.ndarray  # [split, (first symbol, first symbol of the upper half)]
    biases: np.ndarray  # [law, split]: the upper half's chance, times 2**63
    binomials: Binomials  # empty unless counts are drawn
    shares: np.ndarray  # scratch: [symbol, lane], the rows or the count that each symbol has so far


def coins_for(laws: np.ndarray, counted_rows: tuple[int, int] | None) -> Coins:
    """Coins for ``laws[law, symbol]``, able to draw the counts of classes with `counted_rows` if given."""
    splits, lower, upper = _halvings(laws.shape[1])
    upper_mass = laws @ upper
    # Rounding lets 0.5000000000000001 be the fair coin that it stands for.
    chances = rounded(upper_mass / np.maximum(upper_mass + laws @ lower, 1e-300), bits=44)
    return Coins(
        splits=splits,
        biases=np.ldexp(chances, 63).astype(np.uint64),
        binomials=binomials_for(chances, *counted_rows) if counted_rows else NO_BINOMIALS,
        shares=lane_array(laws.shape[1] + 1, np.uint64),
    )


@cache
def _halvings(alphabet: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The splits, and which symbols lie in the lower and the upper half of each."""
    spans, splits = [(0, alphabet)], []
    for low, high in spans:
        if high - low > 1:
            middle = (low + high + 1) // 2
            splits.append((low, middle, high))
            spans += [(low, middle), (middle, high)]
    table, symbol = np.array(splits), np.arange(alphabet)[:, None]
    low, middle, high = table.T
    return table[:, :2].copy(), (low <= symbol) & (symbol < middle), (middle <= symbol) & (symbol < high)


@step
def draw_counts(
    coins: Coins, law: int, keys: np.ndarray, first_draw: int, out: Packed, block: int, label: int
) -> None:
    """Draw how often each symbol occurs in one class of a block, from the lanes' streams in `keys`."""
    splits, shares = len(coins.splits), coins.shares
    store(shares, 0, out.n_q if label else out.n_p)
    for split in range(splits):
        lower, upper = coins.splits[split, 0], coins.splits[split, 1]
        streams = skip(load(keys, 0), np.uint64((first_draw + split) * MOST_DRAWS))
        rows, heads, bits = shares[lower * LANES :], shares[upper * LANES :], shares[(splits + 1) * LANES :]
        draw_binomials(
            coins.binomials, law * splits + split, LATER_SPLIT if split else label, streams, rows, heads, bits
        )
        store(shares, lower, load(shares, lower) - load(shares, upper))
    for symbol in range(splits):
        store(out.planes, (out.first_plane[block] + symbol) * 2 + label, low_half(load(shares, symbol)))


@inline
def draw_symbols(
    coins: Coins,
    law: int,
    keys: Lanes,
    rows: Lanes,
    out: Packed,
    block: int,
    word: int,
    end: int,
    add: bool,
) -> None:
    """Draw symbols for `rows`, which span two words, and write or add them to the block's planes."""
    first, splits = out.first_plane[block] * out.words + word, len(coins.splits)
    for split in range(splits):
        lower, upper = coins.splits[split, 0], coins.splits[split, 1]
        tossed = load(coins.shares, lower) if split else rows
        heads = _toss(tossed, coins.biases[law, split], keys, split)
        if splits == 1:
            # Two symbols need no trip through the scratch rows, which would take longer than the coin.
            _write(out.planes, first, tossed ^ heads, end - word, add)
            return
        store(coins.shares, upper, heads)
        store(coins.shares, lower, tossed ^ heads)
    for symbol in range(splits):
        _write(out.planes, first + symbol * out.words, load(coins.shares, symbol), end - word, add)


@inline
def is_one_fair_coin(coins: Coins, law: int) -> bool:
    return len(coins.splits) == 1 and coins.biases[law, 0] == _CERTAIN >> np.uint64(1)


@inline
def draw_fair_bits(keys: np.ndarray, first_draw: int, planes: np.ndarray, plane: int, words: int) -> None:
    """What `draw_symbols` writes to a whole `plane` for such a law, from the lanes' streams in `keys`."""
    for word in range(0, words, 2):
        is_pair = word + 1 < words
        rows = planes[np.uint64(word * LANES)], planes[np.uint64((word + is_pair) * LANES)]
        for part in range(VECTORS_IN_ROW):
            low, high = halves(draw(load_vector(keys, part), first_draw + word))
            at = (plane * words + word) * VECTORS_IN_ROW + part
            store(planes, at, (low ^ 0xFFFFFFFF) & rows[0])
            if is_pair:
                store(planes, at + VECTORS_IN_ROW, (high ^ 0xFFFFFFFF) & rows[1])


@inline
def _write(planes: np.ndarray, row: int, both: Lanes, words_left: int, add: bool) -> None:
    """Write 64 rows as two words, or as one if that is the last."""
    low, high = halves(both)
    store(planes, row, low | load(planes, row) if add else low)
    if words_left > 1:
        store(planes, row + 1, high | load(planes, row + 1) if add else high)


@inline
def _toss(rows: Lanes, bias: np.uint64, keys: Lanes, index: int) -> Lanes:
    """Those of `rows` whose random fraction falls below `bias`."""
    if bias == _CERTAIN:
        return rows
    heads = repeat(np.uint64(0))
    digits, at = bias << np.uint64(1), np.uint64(index)
    while digits:
        differs = rows & draw(keys, at)
        if digits & _CERTAIN:
            heads |= differs
        rows ^= differs
        digits <<= np.uint64(1)
        if not digits or not any_bit(rows):
            break
        at += _DIGIT_DRAWS
    return heads
