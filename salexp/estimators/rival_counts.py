"""Completing the tables of S and a rival to a whole data set, and counting the sets that reach S's score."""

from typing import cast

import numpy as np

from salexp.decoders.base import CompiledDecoder
from salexp.decoders.compiled.exhaustive import EVERY_PART, Search, search_for, walk
from salexp.decoders.compiled.leaders import ALL_ABOVE_FLOOR, leaders_for, reset
from salexp.estimators.cell import Cell
from salexp.estimators.costs import across_trials
from salexp.kernels.compiling import inline, kernel
from salexp.kernels.lanes import LANES
from salexp.kernels.packed import WORD, Packed, empty
from salexp.kernels.random import uniform
from salexp.sampling.sampler import Sampler, assemble, missed_columns, sampler_for, start_trials


def count_rivals(
    cell: Cell,
    kept: int,
    own: np.ndarray,
    other: np.ndarray,
    scores: np.ndarray,
    key: np.uint64,
    halt: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each trial, the number of rivals that score at least `scores`, and the salient columns missed."""
    model, k = cell.model, cell.model.k
    sampler = sampler_for(model, cell.n, cell.n_q, key, across_trials(cell))
    # The columns of S and of the rival are placed as the model's nodes are, but are given and not drawn.
    columns = 2 * k - kept
    given = empty(
        {model.alphabet: columns}, cell.n, cell.n_q, across_trials=True, counted=sampler.sample.counted
    )
    sampler = sampler._replace(nodes=given, places=np.zeros((LANES, columns), np.int64))
    score = cast(CompiledDecoder, cell.decoder).compiled_score(cell.n, cell.n_q, model)
    search = search_for(sampler.sample, score, leaders_for(k, wanted=ALL_ABOVE_FLOOR), halt)
    rivals, missed = np.zeros((2, len(own)), np.int64)
    symbols = np.indices([model.alphabet] * k).reshape(k, -1).T.copy()
    _count(sampler, search, own, other.copy(), symbols, scores, rivals, missed)
    return rivals, missed


@kernel
def _count(
    sampler: Sampler,
    search: Search,
    own: np.ndarray,
    other: np.ndarray,
    symbols: np.ndarray,
    scores: np.ndarray,
    rivals: np.ndarray,
    missed: np.ndarray,
) -> None:
    sample, leaders = sampler.sample, search.leaders
    width = LANES if sample.across_trials else 1
    for first in range(0, len(own), LANES):
        count = min(LANES, len(own) - first)
        start_trials(sampler, first)
        sampler.nodes.planes[sample.words * LANES :] = 0
        for lane in range(count):
            trial = first + lane
            if sample.counted:
                _write_counts(sampler.nodes, lane, own[trial], other[trial])
            else:
                _write_rows(sampler.nodes, lane, own[trial], other[trial], symbols, sampler.keys[lane])
        for lane in range(0, count, width):
            for board in range(width):
                leaders.floors[board] = scores[first + lane + board] if lane + board < count else np.inf
            assemble(sampler, lane)
            reset(leaders, sample, sampler.tie_keys[lane:])
            walk(search, sample, len(sample.block_of), 0, EVERY_PART)
            for board in range(min(width, count - lane)):
                rivals[first + lane + board] = leaders.above_floor[board] - 1
                missed[first + lane + board] = missed_columns(sampler, lane + board, leaders.sets[board, 0])


@inline
def _write_counts(nodes: Packed, lane: int, own: np.ndarray, other: np.ndarray) -> None:
    """For k = 1, where a column's counts stand for its rows."""
    for label in range(2):
        for symbol in range(own.shape[2] - 1):
            nodes.planes[((nodes.first_plane[0] + symbol) * 2 + label) * LANES + lane] = own[label, 0, symbol]
            nodes.planes[((nodes.first_plane[1] + symbol) * 2 + label) * LANES + lane] = other[
                label, 0, symbol
            ]


@inline
def _write_rows(
    nodes: Packed, lane: int, own: np.ndarray, urns: np.ndarray, symbols: np.ndarray, key: np.uint64
) -> None:
    """Rows with these two tables, S's sorted and the rival's dealt at random. `urns` is used up."""
    k, gained = symbols.shape[1], len(nodes.block_of) - symbols.shape[1]
    for label in range(2):
        row = nodes.first_word[label] * WORD
        for c in range(own.shape[1]):
            urn = urns[label, c]
            left = urn.sum()
            for a in range(own.shape[2]):
                for _ in range(own[label, c, a]):
                    ticket, below, b = int(uniform(key, row) * left), 0, 0
                    for balls in urn:
                        below += balls
                        b += below <= ticket  # no branch, which could not be predicted
                    urn[b] -= 1
                    for node in range(k):
                        _set_symbol(nodes, node, row, lane, symbols[c * own.shape[2] + a, node])
                    for node in range(gained):
                        _set_symbol(nodes, k + node, row, lane, symbols[b, k - gained + node])
                    row, left = row + 1, left - 1


@inline
def _set_symbol(nodes: Packed, node: int, row: int, lane: int, symbol: int) -> None:
    # The last symbol has no plane; writing a zero to another avoids a branch that could not be predicted.
    planes = nodes.first_plane[1] - 1
    word = (nodes.first_plane[node] + min(symbol, planes - 1)) * nodes.words + row // WORD
    nodes.planes[np.uint64(word * LANES + lane)] |= np.uint32(symbol < planes) << np.uint32(row % WORD)
