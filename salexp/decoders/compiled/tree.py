"""The decoder of Proposition 8: a Chow-Liu tree common to both classes, then its best k-subtree.

Prim's algorithm counts each new node against all columns still outside, so memory is O(d), and a bound
spares the logarithms of edges that cannot improve on a column's best.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.cells import Counted, visit_cells
from salexp.decoders.compiled.dispatch import Hint
from salexp.decoders.compiled.leaders import beats
from salexp.decoders.compiled.popcounts import count_both
from salexp.decoders.compiled.scores import (
    Score,
    bar_for,
    count_at,
    divergence_bound,
    exact,
    log_count,
    with_margin,
)
from salexp.decoders.compiled.sieves import NO_SIEVE, OPEN_SIEVE
from salexp.decoders.compiled.singles import count_singles, lanes_from, singles_row
from salexp.decoders.compiled.strata import unsplit
from salexp.decoders.compiled.subtree import Subtrees, best_subtree, subtrees_for
from salexp.kernels.compiling import inline, spliced
from salexp.kernels.lanes import (
    LANES,
    SLICES_IN_ROW,
    Lanes,
    lane_array,
    load,
    lowest_lane,
    repeat,
    store,
    to_float,
)
from salexp.kernels.packed import Packed, alphabet_of, lane_of, pick
from salexp.kernels.random import draw


class Tree(NamedTuple):
    """The spanning tree as it grows. Its nodes are numbered in the order that their columns joined."""

    score: Score  # the divergence that weighs a subtree; its smoothing also applies to the edges
    subtrees: Subtrees  # the finished tree, weighted
    columns: np.ndarray  # of each node
    outside: np.ndarray  # [block]: the lanes not yet in the tree
    front: np.ndarray  # [block]: the column outside with the best edge
    weights: np.ndarray  # [column]: the mutual information of its best edge into the tree
    priorities: np.ndarray  # [column]: that edge's priority in a tie
    ends: np.ndarray  # [column]: the node at that edge's other end
    bars: np.ndarray  # [block, lane]: what the bound of a better edge must reach
    singles: np.ndarray  # as in `Counted`
    counts: np.ndarray  # as in `Counted`
    table: np.ndarray  # [cell, class, lane]: of the pairs in hand
    value: np.ndarray  # value[0] is the weight of the last subtree chosen
    halt: np.ndarray  # another thread sets halt[0] to end the search early

    def decode(self, sample: Packed, hint: Hint, keys: np.ndarray, chosen: np.ndarray) -> None:
        for block in range(len(self.outside)):
            count_singles(sample, unsplit(sample), block, self.singles, _own_row(sample, block))
        if _span(self, sample, keys[0]):
            _weigh(self, sample)
            self.value[0] = best_subtree(self.subtrees, draw(keys[0], -1), chosen[0])
            for i in range(chosen.shape[1]):
                chosen[0, i] = self.columns[chosen[0, i]]


def tree_for(sample: Packed, k: int, score: Score, halt: np.ndarray) -> Tree:
    """The decoder for one data set at a time: its lanes must be columns."""
    d, blocks = len(sample.block_of), len(sample.first_plane) - 1
    cells = (np.diff(sample.first_plane).max() + 1) ** 2
    return Tree(
        score=score,
        subtrees=subtrees_for(d, k),
        columns=np.zeros(d, np.int64),
        outside=np.zeros(blocks, np.uint64),
        front=np.zeros(blocks, np.int64),
        weights=np.zeros(d),
        priorities=np.zeros(d, np.uint64),
        ends=np.zeros(d, np.int64),
        bars=lane_array(blocks, np.float32),
        singles=lane_array(2 * (sample.first_plane[-1] + blocks)),
        counts=lane_array(2 * cells),
        table=lane_array(2 * cells),
        value=np.zeros(1),
        halt=halt,
    )


@inline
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


@spliced
def _remove(tree: Tree, sample: Packed, column: int) -> None:
    """Take `column` from those outside, and find its block's front again."""
    block = sample.block_of[column]
    tree.outside[block] ^= np.uint64(1) << np.uint64(lane_of(sample, column))
    tree.weights[column] = -math.inf
    for other in range(sample.first_column[block], sample.first_column[block + 1]):
        tree.front[block] = _better(tree, other, tree.front[block])


@inline
def _own_row(sample: Packed, block: int) -> int:
    """The row of `Tree.singles` at which a block's table starts."""
    return singles_row(sample, unsplit(sample), block)


@spliced
def _count_with(tree: Tree, sample: Packed, column: int, block: int) -> int:
    """Fill `tree.table` for `column` with each column of `block`, and return its number of cells."""
    own, lane = sample.block_of[column], lane_of(sample, column)
    height, width, row = alphabet_of(sample, own), alphabet_of(sample, block), 0
    for right in range(sample.first_plane[block], sample.first_plane[block + 1]):
        for label in range(2):
            start, end = sample.first_word[label], sample.first_word[label + 1]
            for left in range(sample.first_plane[own], sample.first_plane[own + 1]):
                first, other = left * sample.words + start, right * sample.words + start
                count_both(sample.planes, first, max(lane, 0), other, 1, end - start, tree.counts, row)
                row += 1
    counted = Counted(
        segments=2,
        height=height,
        width=width,
        singles=tree.singles,
        leans=tree.bars,  # unread
        left=_own_row(sample, own),
        lane=lane,
        right=_own_row(sample, block),
        counts=tree.counts,
        omitted=height - 1,
        first_plane=0,
        ring=0,
    )
    for part in range(SLICES_IN_ROW):
        visit_cells(counted, part, tree.table, NO_SIEVE, OPEN_SIEVE)
    return height * width


@spliced
def _improve_edges(tree: Tree, sample: Packed, key: np.uint64, node: int, block: int) -> None:
    """Try the edge from `node` to each column of `block` that is still outside."""
    column = tree.columns[node]
    _count_with(tree, sample, column, block)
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
    left_singles, right_singles = _own_row(sample, own), _own_row(sample, block)
    pseudo = smoothing / (height * width)
    both = repeat(np.float32(0))
    for label in range(2):
        per_row = 1 / ((sample.n_q if label else sample.n_p) + smoothing)
        total = repeat(np.float32(0))
        for left in range(height):
            rows = to_float(pick(tree.singles, left_singles + 2 * left + label, lane_of(sample, column)))
            share = (rows + smoothing / height) * per_row
            for right in range(width):
                margin = to_float(load(tree.singles, right_singles + 2 * right + label))
                expected = share * (margin + smoothing / width)
                seen = to_float(load(tree.table, 2 * (left * width + right) + label)) + pseudo
                total += divergence_bound(seen, expected)
        both += with_margin(total, height * width, per_row)
    return both


@inline
def _information(tree: Tree, sample: Packed, column: int, block: int, lane: int) -> float:
    """I(P̂) + I(Q̂) for one lane's pair in `tree.table`."""
    own, smoothing = sample.block_of[column], tree.score.smoothing
    height, width = alphabet_of(sample, own), alphabet_of(sample, block)
    left = tree.singles[_own_row(sample, own) * LANES :]
    right = tree.singles[_own_row(sample, block) * LANES :]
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


@inline
def _weigh(tree: Tree, sample: Packed) -> None:
    """Nodes weigh D_i, and edges D_ij - D_i - D_j, or +∞ where D_ij is."""
    nodes, edges = tree.subtrees.node_weights, tree.subtrees.edge_weights
    for node in range(len(tree.columns)):
        column, parent = tree.columns[node], tree.subtrees.parents[node]
        block, lane = sample.block_of[column], lane_of(sample, column)
        own = tree.singles[_own_row(sample, block) * LANES :]
        nodes[node] = exact(tree.score, own, alphabet_of(sample, block), lane)
        if node:
            cells = _count_with(tree, sample, tree.columns[parent], block)
            pair = exact(tree.score, tree.table, cells, lane)
            edges[node] = pair if pair == math.inf else pair - nodes[node] - nodes[parent]
