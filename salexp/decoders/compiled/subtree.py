"""The heaviest connected k-node subtree of a tree, by dynamic programming in O(dk²) at most.

Ties are uniform over subtrees: each entry counts the subtrees that reach its value, and a tied choice is
taken in proportion to that count (weighted reservoir sampling). All subtrees with an infinite term tie, so
where any weight is infinite the finite ones are ignored and an entry also records whether it holds one.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.ties import TIE
from salexp.kernels.compiling import inline, spliced, step
from salexp.kernels.random import uniform


class Subtrees(NamedTuple):
    """A weighted tree, parents before children, and the programme's tables.

    A state is 2·size + (1 if there is an infinite term), for subtrees that hang from a node.
    """

    parents: np.ndarray  # of each node
    node_weights: np.ndarray  # of each node
    edge_weights: np.ndarray  # of each node's edge to its parent
    values: np.ndarray  # [node, state]: the greatest weight; the extra last row is scratch
    log_counts: np.ndarray  # [node, state]: ln of how many subtrees reach it; -inf where there is none
    splits: np.ndarray  # [node, parent's state, (parent's state before this child joined, the child's)]
    sizes: np.ndarray  # [node]: of its largest subtree so far, at most k
    states: np.ndarray  # [node]: what the chosen subtree takes from it and below; 0 for nothing


def subtrees_for(d: int, k: int) -> Subtrees:
    states = 2 * k + 2
    return Subtrees(
        parents=np.zeros(d, np.int64),
        node_weights=np.zeros(d),
        edge_weights=np.zeros(d),
        values=np.zeros((d + 1, states)),
        log_counts=np.zeros((d + 1, states)),
        splits=np.zeros((d + 1, states, 2), np.int32),
        sizes=np.zeros(d, np.int64),
        states=np.zeros(d, np.int64),
    )


@step
def best_subtree(tree: Subtrees, key: np.uint64, chosen: np.ndarray) -> float:
    """Write the best ``len(chosen)`` connected nodes to `chosen`, and return their weight."""
    d, k = len(tree.parents), len(chosen)
    infinite = _has_infinite_term(tree, k)
    for node in range(d):
        _clear(tree, node, 2 * k + 2)
        alone = _state(1, tree.node_weights[node] == math.inf)
        tree.values[node, alone] = 0.0 if infinite else tree.node_weights[node]
        tree.log_counts[node, alone] = 0.0
        tree.sizes[node], tree.states[node] = 1, 0
    draws = 0
    for child in range(d - 1, 0, -1):
        draws = _join(tree, child, k, infinite, key, draws)

    whole, root = _state(k, infinite), 0
    _clear(tree, d, 1)
    for node in range(d):
        draws += 1
        if _consider(tree, d, 0, tree.values[node, whole], tree.log_counts[node, whole], key, draws):
            root = node
    _trace_back(tree, root, whole, chosen)
    return math.inf if infinite else tree.values[d, 0]


@inline
def _state(size: int, has_infinite_term: bool) -> int:
    return 2 * size + (1 if has_infinite_term else 0)


@spliced
def _has_infinite_term(tree: Subtrees, k: int) -> bool:
    for node in range(len(tree.parents)):
        if tree.node_weights[node] == math.inf or (
            node > 0 and k > 1 and tree.edge_weights[node] == math.inf
        ):
            return True
    return False


@spliced
def _trace_back(tree: Subtrees, root: int, state: int, chosen: np.ndarray) -> None:
    """Undo the joins below `root`, and write the nodes of its subtree in that `state` to `chosen`."""
    tree.states[root], chosen[0], found = state, root, 1
    for child in range(root + 1, len(tree.parents)):
        parent = tree.parents[child]
        if tree.states[parent]:
            split = tree.splits[child, tree.states[parent]]
            tree.states[parent], tree.states[child] = split[0], split[1]
            if split[1]:
                chosen[found] = child
                found += 1


@spliced
def _join(tree: Subtrees, child: int, k: int, infinite: bool, key: np.uint64, draws: int) -> int:
    """Let the parent's subtrees take in those of `child`; return the random draws used so far."""
    parent = tree.parents[child]
    edge = 0.0 if infinite else tree.edge_weights[child]
    infinite_edge = tree.edge_weights[child] == math.inf
    size, stride = tree.sizes[parent], 1 if infinite else 2
    tree.sizes[parent] = min(k, size + tree.sizes[child])
    for state in range(2, 2 * tree.sizes[parent] + 2):
        tree.splits[child, state, 0], tree.splits[child, state, 1] = state, 0
    # Larger subtrees first, so that none is extended twice by this child.
    for own in range(_state(size, infinite), 1, -stride):
        for added in range(2, 2 * min(tree.sizes[child], k - own // 2) + 2, stride):
            state = _state(own // 2 + added // 2, infinite_edge or own % 2 == 1 or added % 2 == 1)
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
