"""Sampling a model straight into packed form, with its columns placed afresh in every trial."""

from typing import NamedTuple

import numpy as np

from salexp.kernels.calling import call
from salexp.kernels.compiling import inline, kernel, step
from salexp.kernels.lanes import LANE_NUMBERS, LANES, Lanes, any_bit, lane_array, load, repeat, store, widen
from salexp.kernels.packed import Packed, alphabet_of, empty, rows_showing, unpack
from salexp.kernels.random import draw, skip, uniform
from salexp.models.model import Model
from salexp.sampling.binomials import MOST_DRAWS
from salexp.sampling.coins import (
    Coins,
    coins_for,
    draw_counts,
    draw_fair_bits,
    draw_symbols,
    is_one_fair_coin,
)
from salexp.sampling.donors import Donors, donors_for

# The rows of `Sampler.keys`: three of a trial's streams, and scratch for those of a block of noise.
_NODES, _NOISE, _PLACEMENT, _BLOCK = range(4)
_TIE_STREAM = 3
_DONORS_DRAW = -1  # of the nodes' stream, which they never reach; it is the key of the donors' own


class Sampler(NamedTuple):
    """A model's coins, and the trials being drawn. Its nodes are the columns that have a law of their own."""

    key: np.uint64  # the stream that gives each trial its own
    coins: Coins  # law 0 is the noise
    first_law: (
        np.ndarray
    )  # of each of the model's `all_nodes`, and one past the end; its laws run [class, parents' cell]
    parents: np.ndarray  # of all the nodes, end to end
    first_parent: np.ndarray  # of each of them, and one past the end
    nodes: Packed  # the nodes' columns in model order, across 64 trials
    sample: Packed  # all columns, placed: those 64 trials or one of them
    donors: Donors
    places: np.ndarray  # [lane, node]: the column that each node, and then each of a pilot's, landed in
    order: np.ndarray  # scratch: the identity permutation between shuffles
    keys: np.ndarray  # [stream, lane]
    tie_keys: np.ndarray  # [lane]: a stream of its own for the decoder


def sampler_for(model: Model, n_p: int, n_q: int, key: np.uint64, across_trials: bool) -> Sampler:
    alphabet, nodes, counted = model.alphabet, model.all_nodes, model.drawn_as_counts(n_p + n_q)
    laws = [model.noise[None], *(node.laws.reshape(-1, alphabet) for node in nodes)]
    node_rows = empty({alphabet: len(model.nodes)}, n_p, n_q, across_trials=True, counted=counted)
    return Sampler(
        key=key,
        coins=coins_for(np.concatenate(laws), (n_p, n_q) if counted else None),
        first_law=np.cumsum([len(law) for law in laws]),
        parents=np.array([parent for node in nodes for parent in node.parents], np.int64),
        first_parent=np.cumsum([0, *(len(node.parents) for node in nodes)]),
        nodes=node_rows,
        sample=empty({alphabet: model.d}, n_p, n_q, across_trials=across_trials, counted=counted),
        donors=donors_for(model, node_rows),
        places=np.zeros((LANES, len(model.nodes) + model.pilot_columns), np.int64),
        order=np.arange(model.d, dtype=np.int32),
        keys=lane_array(4, np.uint64),
        tie_keys=lane_array(1, np.uint64),
    )


def drawn_rows(sampler: Sampler) -> tuple[np.ndarray, np.ndarray]:
    """The rows from P and from Q of the one trial in `sampler.sample`."""
    x, y = unpack(sampler.sample)
    if not sampler.sample.counted:
        return x, y
    rng = np.random.default_rng(int(sampler.keys[_NOISE * LANES]))
    return rng.permuted(x, axis=0), rng.permuted(y, axis=0)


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
            if column == sampler.places[lane, node]:
                missed -= 1
    return missed


@step
def start_trials(sampler: Sampler, first: int) -> None:
    """Give the lanes to the 64 trials from `first` on."""
    trials = draw(skip(sampler.key, load(LANE_NUMBERS, 0)), first)
    for stream in (_NODES, _NOISE, _PLACEMENT):
        store(sampler.keys, stream, draw(trials, stream))
    store(sampler.tie_keys, 0, draw(trials, _TIE_STREAM))


@step
def draw_nodes(sampler: Sampler) -> None:
    """Draw each node given its parents (ancestral sampling), for all 64 trials."""
    nodes = sampler.nodes
    alphabet, words = alphabet_of(nodes, 0), nodes.words
    if nodes.counted:
        for label in range(2):
            draw_counts(sampler.coins, 1 + label, sampler.keys, label * (alphabet - 1), nodes, 0, label)
        return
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
                    draw_symbols(sampler.coins, law, keys, rows, nodes, node, word, end, add=True)


@inline
def _rows_in_cell(nodes: Packed, parents: np.ndarray, cell: int, word: int, end: int) -> Lanes:
    """Of the two words from `word` on, the rows in which the parents show `cell`."""
    alphabet, words = alphabet_of(nodes, 0), nodes.words
    both = repeat(np.uint64(0))
    for half in range(min(2, end - word)):
        rows, rest = load(nodes.planes, word + half), cell
        for parent in parents[::-1]:
            first = nodes.first_plane[parent]
            rows &= rows_showing(nodes.planes, words, first, alphabet, rest % alphabet, word + half)
            rest //= alphabet
        both |= widen(rows) << 32 * half
    return both


@inline
def assemble(sampler: Sampler, lane: int) -> None:
    """Fill the sample with noise or redundant columns, then put the others in fresh random places.

    Across trials this builds all 64; otherwise the one in `lane`.
    """
    sample, nodes = sampler.sample, sampler.nodes
    if len(nodes.block_of) < len(sampler.first_law) - 1:
        _draw_redundant(sampler, lane)
    elif sampler.places.shape[1] < len(sample.block_of):
        _draw_noise(sampler, lane)
    rows = (alphabet_of(nodes, 0) - 1) * nodes.words
    first, end = (0, LANES) if sample.across_trials else (lane, lane + 1)
    for trial in range(first, end):
        places = sampler.places[trial]
        _shuffle(sampler.order, sampler.keys[_PLACEMENT * LANES + trial], places)
        for node in range(len(nodes.block_of)):
            block = sample.block_of[places[node]]
            target_lane = trial if sample.across_trials else places[node] - sample.first_column[block]
            source = nodes.first_plane[node] * nodes.words * LANES + trial
            target = sample.first_plane[block] * nodes.words * LANES + target_lane
            for offset in range(0, rows * LANES, LANES):
                sample.planes[np.uint64(target + offset)] = nodes.planes[np.uint64(source + offset)]
    if sampler.donors.draw:
        for trial in range(first, end):
            key = draw(sampler.keys[_NODES * LANES + trial], _DONORS_DRAW)
            call(sampler.donors.draw, (sampler.donors, nodes, sample, sampler.places[trial], key, trial))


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
def _column_streams(sampler: Sampler, lane: int) -> Lanes:
    """Each column has its own stretch of a trial's stream, so both layouts get the same data."""
    sample, splits = sampler.sample, len(sampler.coins.splits)
    if sample.across_trials:
        return load(sampler.keys, _NOISE)
    draws_per_column = np.uint64(sample.words * splits * (MOST_DRAWS if sample.counted else 1))
    return skip(sampler.keys[_NOISE * LANES + lane], load(LANE_NUMBERS, 0) * draws_per_column)


@step
def _draw_redundant(sampler: Sampler, lane: int) -> None:
    """Draw every column by the last node's law, given the rows of its parents."""
    sample, streams = sampler.sample, _column_streams(sampler, lane)
    words, splits = sample.words, len(sampler.coins.splits)
    parents, first_law = sampler.parents[sampler.first_parent[-2] :], sampler.first_law[-2]
    sample.planes[words * LANES :] = 0
    for word in range(0, words, 2):
        # Its two classes have the same laws.
        for cell in range((sampler.first_law[-1] - first_law) // 2):
            rows = _rows_in_cell(sampler.nodes, parents, cell, word, words)
            if not sample.across_trials:
                store(sampler.keys, _BLOCK, rows)
                rows = repeat(sampler.keys[_BLOCK * LANES + lane])
            if not any_bit(rows):
                continue
            for block in range(len(sample.first_plane) - 1):
                keys = skip(streams, np.uint64((sample.first_column[block] * words + word) * splits))
                draw_symbols(
                    sampler.coins, first_law + cell, keys, rows, sample, block, word, words, add=True
                )


@inline
def _draw_noise(sampler: Sampler, lane: int) -> None:
    sample, streams = sampler.sample, _column_streams(sampler, lane)
    words, splits = sample.words, len(sampler.coins.splits)
    if sample.counted:
        store(sampler.keys, _BLOCK, streams)
        for block in range(len(sample.first_plane) - 1):
            for label in range(2):
                first = (sample.first_column[block] * 2 + label) * splits
                draw_counts(sampler.coins, 0, sampler.keys[_BLOCK * LANES :], first, sample, block, label)
        return
    if is_one_fair_coin(sampler.coins, 0):
        store(sampler.keys, _BLOCK, streams)
        for block in range(len(sample.first_plane) - 1):
            first = sample.first_column[block] * words
            draw_fair_bits(
                sampler.keys[_BLOCK * LANES :], first, sample.planes, sample.first_plane[block], words
            )
        return
    for block in range(len(sample.first_plane) - 1):
        for word in range(0, words, 2):
            keys = skip(streams, np.uint64((sample.first_column[block] * words + word) * splits))
            rows = np.uint64(sample.planes[word * LANES])
            if word + 1 < words:
                rows |= np.uint64(sample.planes[(word + 1) * LANES]) << np.uint64(32)
            draw_symbols(sampler.coins, 0, keys, repeat(rows), sample, block, word, words, add=False)
