"""The decoder of Proposition 8: a Chow-Liu tree common to both classes, then its best k-subtree.

Prim's algorithm counts each new node against all columns still outside, so memory is O(d), and a bound
spares the logarithms of edges that cannot improve on a column's best.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.counting import (
    count_pairs,
    count_singles,
    lanes_from,
    pair_shape,
    singles_row,
    unsplit,
)
from salexp.decoders.compiled.leaders import beats
from salexp.decoders.compiled.scores import (
    Score,
    bar_for,
    count_at,
    divergence_bound,
    exact,
    log_count,
    with_margin,
)
from salexp.decoders.compiled.subtree import Subtrees, best_subtree, subtrees_for
from salexp.kernels.compiling import inline, step
from salexp.kernels.lanes import LANES, Lanes, lane_array, load, lowest_lane, repeat, store, to_float
from salexp.kernels.packed import Packed, alphabet_of, lane_of, pick
from salexp.kernels.random import draw


class Tree(NamedTuple):
    score: Score  # esd, with this decoder's smoothing
    subtrees: Subtrees
    columns: np.ndarray  # of the tree's nodes, in the order that they joined
    outside: np.ndarray  # [block]: the lanes not yet in the tree
    front: np.ndarray  # [block]: the column outside with the best edge
    # Each column's best edge into the tree: its weight, its priority in a tie, and the node at its end.
    weights: np.ndarray
    priorities: np.ndarray
    ends: np.ndarray
    bars: np.ndarray  # [block, lane]
    singles: np.ndarray
    table: np.ndarray
    value: np.ndarray  # value[0] is the weight of the last subtree chosen
    halt: np.ndarray

    def decode(self, sample: Packed, known: Packed, keys: np.ndarray, chosen: np.ndarray) -> None:
        for block in range(len(self.outside)):
            count_singles(
                sample, unsplit(sample), block, self.singles, singles_row(sample, unsplit(sample), block)
            )
        if _span(self, sample, keys[0]):
            _weigh(self, sample)
            self.value[0] = best_subtree(self.subtrees, draw(keys[0], -1), chosen[0])
            for i in range(chosen.shape[1]):
                chosen[0, i] = self.columns[chosen[0, i]]


def tree_for(sample: Packed, k: int, score: Score, halt: np.ndarray) -> Tree:
    d, blocks = len(sample.block_of), len(sample.first_plane) - 1
    return Tree(
        score,
        subtrees_for(d, k),
        np.zeros(d, np.int64),
        np.zeros(blocks, np.uint64),
        np.zeros(blocks, np.int64),
        np.zeros(d),
        np.zeros(d, np.uint64),
        np.zeros(d, np.int64),
        lane_array(blocks, np.float32),
        lane_array(2 * (sample.first_plane[-1] + blocks)),
        lane_array(2 * (np.diff(sample.first_plane).max() + 1) ** 2),
        np.zeros(1),
        halt,
    )


@step
def _span(tree: Tree, sample: Packed, key: np.uint64) -> bool:
    """Grow the maximum spanning tree from column 0; False if halted."""
    d, blocks = len(tree.columns), len(tree.outside)
    for column in range(d):
        tree.weights[column] = -math.inf
    for block in range(blocks):
        tree.outside[block], tree.front[block] = lanes_from(sample, block, 0), sample.first_column[block]
        store(tree.bars, block, -math.inf)
    newest = 0
    for node in range(d):
        tree.columns[node], tree.subtrees.parents[node] = newest, tree.ends[newest]
        _remove(tree, sample, newest)
        following = newest
        for block in range(blocks):
            if tree.outside[block]:
                _improve_edges(tree, sample, key, node, block)
                following = _better(tree, tree.front[block], following)
        newest = following
        if tree.halt[0]:
            return False
    return True


@inline
def _better(tree: Tree, column: int, other: int) -> int:
    wins = beats(tree.weights[column], tree.priorities[column], tree.weights[other], tree.priorities[other])
    return column if wins else other


@inline
def _remove(tree: Tree, sample: Packed, column: int) -> None:
    block = sample.block_of[column]
    tree.outside[block] ^= np.uint64(1) << np.uint64(lane_of(sample, column))
    tree.weights[column] = -math.inf
    for other in range(sample.first_column[block], sample.first_column[block + 1]):
        tree.front[block] = _better(tree, other, tree.front[block])


@inline
def _improve_edges(tree: Tree, sample: Packed, key: np.uint64, node: int, block: int) -> None:
    """Try the edge from `node` to each column of `block` that is still outside."""
    column = tree.columns[node]
    count_pairs(
        sample,
        unsplit(sample),
        tree.singles,
        column,
        block,
        pair_shape(sample, unsplit(sample), column, block),
        tree.table,
    )
    lanes = tree.outside[block] & (_information_bound(tree, sample, column, block) >= load(tree.bars, block))
    while lanes:
        lane = lowest_lane(lanes)
        lanes &= lanes - np.uint64(1)
        other = sample.first_column[block] + lane
        weight = _information(tree, sample, column, block, lane)
        priority = draw(draw(key, min(column, other)), max(column, other))
        if beats(weight, priority, tree.weights[other], tree.priorities[other]):
            tree.weights[other], tree.priorities[other], tree.ends[other] = weight, priority, node
            tree.bars[block * LANES + lane] = bar_for(weight)
            tree.front[block] = _better(tree, other, tree.front[block])


@inline
def _information_bound(tree: Tree, sample: Packed, column: int, block: int) -> Lanes:
    """At least I(P̂) + I(Q̂) for the pairs in `tree.table`: each is a divergence from independence."""
    own, smoothing = sample.block_of[column], tree.score.smoothing
    height, width = alphabet_of(sample, own), alphabet_of(sample, block)
    left_singles, right_singles = (
        singles_row(sample, unsplit(sample), own),
        singles_row(sample, unsplit(sample), block),
    )
    both = repeat(np.float32(0))
    for label in range(2):
        per_row = 1 / ((sample.n_q if label else sample.n_p) + smoothing)
        total = repeat(np.float32(0))
        for left in range(height):
            rows = to_float(pick(tree.singles, left_singles + 2 * left + label, lane_of(sample, column)))
            share = (rows + smoothing / height) * per_row
            for right in range(width):
                expected = share * (
                    to_float(load(tree.singles, right_singles + 2 * right + label)) + smoothing / width
                )
                seen = to_float(load(tree.table, 2 * (left * width + right) + label)) + smoothing / (
                    height * width
                )
                total += divergence_bound(seen, expected)
        both += with_margin(total, height * width, per_row)
    return both


@inline
def _information(tree: Tree, sample: Packed, column: int, block: int, lane: int) -> float:
    own, smoothing = sample.block_of[column], tree.score.smoothing
    height, width = alphabet_of(sample, own), alphabet_of(sample, block)
    left = tree.singles[singles_row(sample, unsplit(sample), own) * LANES :]
    right = tree.singles[singles_row(sample, unsplit(sample), block) * LANES :]
    total = 0.0
    for label in range(2):
        rows = (sample.n_q if label else sample.n_p) + smoothing
        joint = _sum_x_log_x(tree.table, height * width, label, lane, smoothing)
        apart = _sum_x_log_x(left, height, label, lane_of(sample, column), smoothing)
        apart += _sum_x_log_x(right, width, label, lane, smoothing)
        total += (joint - apart) / rows + log_count(rows)
    return total


@inline
def _sum_x_log_x(table: np.ndarray, cells: int, label: int, lane: int, smoothing: float) -> float:
    total, pseudo = 0.0, smoothing / cells
    for cell in range(cells):
        count = count_at(table, cell, label, lane) + pseudo
        total += count * log_count(count)
    return total


@step
def _weigh(tree: Tree, sample: Packed) -> None:
    """Nodes weigh D_i, and edges D_ij - D_i - D_j, or +∞ where D_ij is."""
    nodes, edges = tree.subtrees.node_weights, tree.subtrees.edge_weights
    for node in range(len(tree.columns)):
        column, parent = tree.columns[node], tree.subtrees.parents[node]
        block, lane = sample.block_of[column], lane_of(sample, column)
        own = tree.singles[singles_row(sample, unsplit(sample), block) * LANES :]
        nodes[node] = exact(tree.score, own, alphabet_of(sample, block), lane)
        if node:
            shape = pair_shape(sample, unsplit(sample), tree.columns[parent], block)
            cells = count_pairs(
                sample, unsplit(sample), tree.singles, tree.columns[parent], block, shape, tree.table
            )
            pair = exact(tree.score, tree.table, cells, lane)
            edges[node] = pair if pair == math.inf else pair - nodes[node] - nodes[parent]
