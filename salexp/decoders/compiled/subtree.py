"""The heaviest connected k-node subtree of a tree, by dynamic programming in O(dk²) at most.

Ties are uniform over subtrees: each entry counts the subtrees that reach its value, and a tied choice is
taken in proportion to that count. All subtrees with an infinite term tie, so where any weight is infinite
the finite ones are ignored and an entry also records whether it holds an infinite term.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.ties import TIE
from salexp.kernels.compiling import inline, step
from salexp.kernels.random import uniform


class Subtrees(NamedTuple):
    """A weighted tree, parents before children, and the programme's tables.

    A state is 2·size + (1 if there is an infinite term), for subtrees that hang from a node.
    """

    parents: np.ndarray
    node_weights: np.ndarray
    edge_weights: np.ndarray  # of the edge to the parent
    values: np.ndarray  # [node, state]; the extra last row is scratch
    log_counts: np.ndarray  # [node, state]; -inf where there is no such subtree
    splits: np.ndarray  # [node, parent's state, (parent's state before this child joined, the child's)]
    sizes: np.ndarray
    states: np.ndarray


def subtrees_for(d: int, k: int) -> Subtrees:
    states = 2 * k + 2
    return Subtrees(
        np.zeros(d, np.int64),
        np.zeros(d),
        np.zeros(d),
        np.zeros((d + 1, states)),
        np.zeros((d + 1, states)),
        np.zeros((d + 1, states, 2), np.int32),
        np.zeros(d, np.int64),
        np.zeros(d, np.int64),
    )


@step
def best_subtree(tree: Subtrees, key: np.uint64, chosen: np.ndarray) -> float:
    """Write the best ``len(chosen)`` connected nodes to `chosen`, and return their weight."""
    d, k = len(tree.parents), len(chosen)
    infinite = False
    for node in range(d):
        infinite |= tree.node_weights[node] == math.inf
        infinite |= node > 0 and k > 1 and tree.edge_weights[node] == math.inf
    for node in range(d):
        _clear(tree, node, 2 * k + 2)
        state = 2 + (tree.node_weights[node] == math.inf)
        tree.values[node, state] = 0.0 if infinite else tree.node_weights[node]
        tree.log_counts[node, state] = 0.0
        tree.sizes[node], tree.states[node] = 1, 0
    draws = 0
    for child in range(d - 1, 0, -1):
        draws = _join(tree, child, k, infinite, key, draws)

    whole, root = 2 * k + infinite, 0
    _clear(tree, d, 1)
    for node in range(d):
        draws += 1
        if _consider(tree, d, 0, tree.values[node, whole], tree.log_counts[node, whole], key, draws):
            root = node
    tree.states[root], chosen[0], found = whole, root, 1
    for child in range(root + 1, d):
        parent = tree.parents[child]
        if tree.states[parent]:
            split = tree.splits[child, tree.states[parent]]
            tree.states[parent], tree.states[child] = split[0], split[1]
            if split[1]:
                chosen[found] = child
                found += 1
    return math.inf if infinite else tree.values[d, 0]


@inline
def _join(tree: Subtrees, child: int, k: int, infinite: bool, key: np.uint64, draws: int) -> int:
    """Let the parent's subtrees take in those of `child`; return the random draws used so far."""
    parent = tree.parents[child]
    edge = 0.0 if infinite else tree.edge_weights[child]
    marked = tree.edge_weights[child] == math.inf
    size, stride = tree.sizes[parent], 1 if infinite else 2
    tree.sizes[parent] = min(k, size + tree.sizes[child])
    for state in range(2, 2 * tree.sizes[parent] + 2):
        tree.splits[child, state, 0], tree.splits[child, state, 1] = state, 0
    # Larger subtrees first, so that none is extended twice by this child.
    for own in range(2 * size + infinite, 1, -stride):
        for added in range(2, 2 * min(tree.sizes[child], k - own // 2) + 2, stride):
            state = (own // 2 + added // 2) * 2 + ((own | added | marked) & 1)
            value = tree.values[parent, own] + tree.values[child, added] + edge
            log_count = tree.log_counts[parent, own] + tree.log_counts[child, added]
            draws += 1
            if _consider(tree, parent, state, value, log_count, key, draws):
                tree.splits[child, state, 0], tree.splits[child, state, 1] = own, added
    return draws


@inline
def _clear(tree: Subtrees, node: int, states: int) -> None:
    for state in range(states):
        tree.log_counts[node, state] = -math.inf


@inline
def _consider(
    tree: Subtrees, node: int, state: int, value: float, log_count: float, key: np.uint64, index: int
) -> bool:
    """Merge e^log_count subtrees of weight `value` into an entry; say if one of them now stands for it."""
    held = tree.log_counts[node, state]
    if log_count == -math.inf:
        return False
    if held == -math.inf or value > tree.values[node, state] + TIE:
        tree.values[node, state], tree.log_counts[node, state] = value, log_count
        return True
    if value < tree.values[node, state] - TIE:
        return False
    total = max(held, log_count) + math.log1p(math.exp(-abs(held - log_count)))
    tree.log_counts[node, state] = total
    return uniform(key, index) < math.exp(log_count - total)
