"""Sampling a model straight into bit planes, 64 rows by 64 lanes at a time.

A symbol is chosen by halving the alphabet: each split is one biased coin for every row. A coin compares a
random binary fraction with its bias digit by digit, for all rows at once, until every row is decided. So a
fair coin costs one random bit a row, and any other is exact to 13 significant digits.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from salexp.data.jit import inline, kernel, step
from salexp.data.lanes import (
    LANE_NUMBERS,
    LANES,
    Lanes,
    any_bit,
    lane_array,
    load,
    low_half,
    repeat,
    store,
    widen,
)
from salexp.data.packed import Packed, empty, rows_showing
from salexp.data.random import draw, skip, uniform
from salexp.models.model import Model

_CERTAIN = np.uint64(1 << 63)
_DIGIT_STRIDE = np.uint64(0xD1342543DE82EF95)
_NODES, _NOISE, _PLACEMENT = range(3)


class Sampler(NamedTuple):
    """A model's coins, and room for the trials being drawn."""

    key: np.uint64
    splits: np.ndarray  # [split, (first symbol, first symbol of the upper half)]
    biases: np.ndarray  # [law, split]: the upper half's chance, times 2**63; law 0 is the noise
    first_law: np.ndarray  # of each node; its laws run [class, parents' cell]
    parents: np.ndarray
    first_parent: np.ndarray
    nodes: Packed  # the nodes' columns in model order, across 64 trials
    sample: Packed  # all columns, placed: those 64 trials or one of them
    places: np.ndarray  # [lane, node]: the column that each node landed in
    order: np.ndarray  # the identity between shuffles
    keys: np.ndarray  # [stream, lane]
    tie_keys: np.ndarray  # [lane]: a stream of its own for the decoder
    symbol_rows: np.ndarray  # scratch: [symbol, lane]


def sampler_for(model: Model, n_p: int, n_q: int, key: np.uint64, across_trials: bool) -> Sampler:
    alphabet, nodes = model.alphabet, model.nodes
    laws = [model.noise[None], *(node.laws.reshape(-1, alphabet) for node in nodes)]
    splits, lower, upper = _halvings(alphabet)
    stacked = np.concatenate(laws)
    upper_mass = stacked @ upper
    mantissa, exponent = np.frexp(upper_mass / np.maximum(upper_mass + stacked @ lower, 1e-300))
    return Sampler(
        key,
        splits,
        # Rounding lets 0.5000000000000001 be the fair coin that it stands for.
        np.ldexp(np.round(np.ldexp(mantissa, 44)), exponent + 19).astype(np.uint64),
        np.cumsum([len(law) for law in laws]),
        np.array([parent for node in nodes for parent in node.parents], np.int64),
        np.cumsum([0, *(len(node.parents) for node in nodes)]),
        empty({alphabet: len(nodes)}, n_p, n_q, across_trials=True),
        empty({alphabet: model.d}, n_p, n_q, across_trials),
        np.zeros((LANES, len(nodes)), np.int64),
        np.arange(model.d, dtype=np.int32),
        lane_array(3, np.uint64),
        lane_array(1, np.uint64),
        lane_array(alphabet, np.uint64),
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


@kernel
def draw_trial(sampler: Sampler, trial: int) -> None:
    """Leave one trial in `sampler.sample`, and its placement in ``sampler.places[0]``."""
    start_trials(sampler, trial)
    draw_nodes(sampler)
    assemble(sampler, 0)


@inline
def missed_columns(sampler: Sampler, lane: int, chosen: np.ndarray) -> int:
    """How many of the salient columns of the trial in `lane` are not among `chosen`."""
    missed = len(chosen)
    for column in chosen:
        for node in range(len(chosen)):
            missed -= column == sampler.places[lane, node]
    return missed


@step
def start_trials(sampler: Sampler, first: int) -> None:
    """Give the lanes to the 64 trials from `first` on."""
    trials = draw(skip(sampler.key, load(LANE_NUMBERS, 0)), first)
    for stream in range(3):
        store(sampler.keys, stream, draw(trials, stream))
    store(sampler.tie_keys, 0, draw(trials, 3))


@step
def draw_nodes(sampler: Sampler) -> None:
    nodes = sampler.nodes
    alphabet, words = nodes.first_plane[1], nodes.first_word[2]
    nodes.planes[words * LANES :] = 0
    for node in range(len(nodes.block_of)):
        parents = sampler.parents[sampler.first_parent[node] : sampler.first_parent[node + 1]]
        cells = (sampler.first_law[node + 1] - sampler.first_law[node]) // 2
        for label in range(2):
            end = nodes.first_word[label + 1]
            for word in range(nodes.first_word[label], end, 2):
                keys = skip(load(sampler.keys, _NODES), np.uint64((node * words + word) * (alphabet - 1)))
                for cell in range(cells):
                    rows = _rows_in_cell(nodes, parents, cell, word, end)
                    law = sampler.first_law[node] + label * cells + cell
                    _draw_symbols(sampler, law, keys, rows, nodes, node, word, end, True)


@inline
def _rows_in_cell(nodes: Packed, parents: np.ndarray, cell: int, word: int, end: int) -> Lanes:
    """Of the two words from `word` on, the rows in which the parents show `cell`."""
    alphabet, words = nodes.first_plane[1], nodes.first_word[2]
    both = repeat(np.uint64(0))
    for half in range(min(2, end - word)):
        rows, rest = load(nodes.planes, word + half), cell
        for parent in parents[::-1]:
            first = nodes.first_plane[parent]
            rows &= rows_showing(nodes.planes, words, first, alphabet, rest % alphabet, word + half)
            rest //= alphabet
        both |= widen(rows) << 32 * half
    return both


@step
def assemble(sampler: Sampler, lane: int) -> None:
    """Fill the sample with noise, then put the nodes' columns in fresh random places.

    Across trials this builds all 64; otherwise the one in `lane`.
    """
    sample, nodes = sampler.sample, sampler.nodes
    if len(nodes.block_of) < len(sample.block_of):
        _draw_noise(sampler, lane)
    rows = (nodes.first_plane[1] - 1) * nodes.first_word[2]
    for trial in range(LANES) if sample.across_trials else range(lane, lane + 1):
        places = sampler.places[trial]
        _shuffle(sampler.order, sampler.keys[_PLACEMENT * LANES + trial], places)
        for node in range(len(nodes.block_of)):
            block = sample.block_of[places[node]]
            target_lane = trial if sample.across_trials else places[node] - sample.first_column[block]
            source = nodes.first_plane[node] * nodes.first_word[2] * LANES + trial
            target = sample.first_plane[block] * nodes.first_word[2] * LANES + target_lane
            for offset in range(0, rows * LANES, LANES):
                sample.planes[np.uint64(target + offset)] = nodes.planes[np.uint64(source + offset)]


@inline
def _shuffle(order: np.ndarray, key: np.uint64, places: np.ndarray) -> None:
    """The start of a uniform permutation, by Fisher and Yates, in time that does not grow with d."""
    for i in range(len(places)):
        j = i + int(uniform(key, i) * (len(order) - i))
        places[i] = order[j]
        order[j] = order[i]
    # An entry past the start was first touched while it still held its own index.
    for i in range(len(places)):
        order[i], order[places[i]] = i, places[i]


@inline
def _draw_noise(sampler: Sampler, lane: int) -> None:
    sample = sampler.sample
    words, splits = sample.first_word[2], len(sampler.splits)
    draws_per_column = np.uint64(words * splits)
    if sample.across_trials:
        streams = load(sampler.keys, _NOISE)
    else:
        streams = skip(sampler.keys[_NOISE * LANES + lane], load(LANE_NUMBERS, 0) * draws_per_column)
    for block in range(len(sample.first_plane) - 1):
        for word in range(0, words, 2):
            keys = skip(streams, np.uint64((sample.first_column[block] * words + word) * splits))
            rows = np.uint64(sample.planes[word * LANES])
            if word + 1 < words:
                rows |= np.uint64(sample.planes[(word + 1) * LANES]) << np.uint64(32)
            _draw_symbols(sampler, 0, keys, repeat(rows), sample, block, word, words, False)


@inline
def _draw_symbols(
    sampler: Sampler,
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
    symbol_rows = sampler.symbol_rows
    store(symbol_rows, 0, rows)
    for split in range(len(sampler.splits)):
        lower, upper = sampler.splits[split, 0], sampler.splits[split, 1]
        tossed = load(symbol_rows, lower)
        heads = _toss(tossed, sampler.biases[law, split], keys, split)
        store(symbol_rows, upper, heads)
        store(symbol_rows, lower, tossed ^ heads)
    for symbol in range(len(sampler.splits)):
        both = load(symbol_rows, symbol)
        row = (out.first_plane[block] + symbol) * out.first_word[2] + word
        _write(out.planes, row, low_half(both), add)
        if word + 1 < end:
            _write(out.planes, row + 1, low_half(both >> 32), add)


@inline
def _write(planes: np.ndarray, row: int, bits: Lanes, add: bool) -> None:
    store(planes, row, bits | load(planes, row) if add else bits)


@inline
def _toss(rows: Lanes, bias: np.uint64, keys: Lanes, index: int) -> Lanes:
    """Those of `rows` whose random fraction falls below `bias`."""
    if bias == _CERTAIN:
        return rows
    heads = repeat(np.uint64(0))
    digits = bias << np.uint64(1)
    while digits:
        differs = rows & draw(keys, index)
        if digits & _CERTAIN:
            heads |= differs
        rows ^= differs
        digits <<= np.uint64(1)
        if not digits or not any_bit(rows):
            break
        keys += _DIGIT_STRIDE
    return heads
