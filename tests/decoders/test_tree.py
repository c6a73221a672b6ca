import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.stats import chisquare

from salexp.decoders.compiled.dispatch import decode_sample
from salexp.decoders.compiled.subtree import best_subtree, subtrees_for
from salexp.kernels.compiling import kernel
from salexp.kernels.packed import pack
from tests import oracle
from tests.named import named


@kernel
def call_best_subtree(tree, key, chosen):
    return best_subtree(tree, key, chosen)


def solve(parents, nodes, edges, k, key=0):
    tree, chosen = subtrees_for(len(parents), k), np.zeros(k, np.int64)
    tree.parents[:], tree.node_weights[:], tree.edge_weights[:] = parents, nodes, edges
    value = call_best_subtree(tree, np.uint64(key), chosen)
    return tuple(sorted(chosen)), value


def decoded(name, x, y, k, alphabets, smoothing=0.0, key=0):
    sample, order = pack(x, y, alphabets)
    decoder = named(name, smoothing).prepared(sample, k, np.zeros(1, np.uint8))
    chosen = np.zeros((1, k), np.int64)
    decode_sample(decoder, sample, np.array([key], np.uint64), chosen)
    return order[chosen[0]], decoder, order


@settings(max_examples=300)
@given(st.integers(0, 2**32), st.integers(1, 9), st.integers(1, 9), st.sampled_from([0, 0, 0.1, 0.4]))
def test_subtree_programme_agrees_with_brute_force(seed, d, k, infinite):
    rng, k = np.random.default_rng(seed), min(k, d)
    parents = (rng.random(d) * np.arange(d)).astype(int)
    nodes, edges = np.where(rng.random((2, d)) < infinite, math.inf, rng.normal(size=(2, d)).round(seed % 3))
    top, winners = oracle.best(oracle.subtree_weights(parents, nodes, edges, k))
    chosen, value = solve(parents, nodes, edges, k, seed)
    assert chosen in winners
    assert value == pytest.approx(top)


@pytest.mark.parametrize("infinite_edges", [[], [2, 7]])
def test_tied_subtrees_are_equally_likely(infinite_edges):
    parents, nodes, edges = [0, 0, 0, 0, 1, 1, 2, 4, 4], np.zeros(9), np.zeros(9)
    edges[infinite_edges] = math.inf
    nodes[3] = 5 * bool(infinite_edges)
    keys = np.random.default_rng(0).integers(0, 2**63, 4000)
    wins = Counter(solve(parents, nodes, edges, 4, key)[0] for key in keys)
    assert set(wins) == oracle.best(oracle.subtree_weights(parents, nodes, edges, 4))[1]
    assert chisquare(list(wins.values())).pvalue > 1e-4


def check_tree_decoder(x, y, k, alphabets, smoothing):
    d = len(alphabets)
    chosen, decoder, order = decoded("tree", x, y, k, alphabets, smoothing)
    columns, parents = order[decoder.columns], decoder.subtrees.parents
    assert sorted(columns) == list(range(d))
    costs = np.zeros((d, d))
    for pair in itertools.combinations(range(d), 2):
        costs[pair] = 10 - oracle.information(x, y, pair, alphabets, smoothing)
    found = sum((costs + costs.T)[columns[node], columns[parents[node]]] for node in range(1, d))
    assert found == pytest.approx(minimum_spanning_tree(costs).sum(), abs=1e-9)

    def divergence(*nodes):
        return oracle.score("esd", x, y, columns[list(nodes)], alphabets, smoothing)

    nodes = np.array([divergence(node) for node in range(d)])
    pairs = [divergence(node, parents[node]) if node else 0 for node in range(d)]
    edges = np.array(
        [w if w == math.inf or not i else w - nodes[i] - nodes[parents[i]] for i, w in enumerate(pairs)]
    )
    top, winners = oracle.best(oracle.subtree_weights(parents, nodes, edges, k))
    assert decoder.value[0] == pytest.approx(top, abs=1e-10)
    assert set(chosen) in [set(columns[list(winner)]) for winner in winners]


@settings(max_examples=100)
@given(st.integers(0, 2**32), st.sampled_from([1, 4, 33, 300]), st.integers(1, 4), st.sampled_from([0, 0.5]))
def test_tree_decoder_follows_its_definition(seed, n, k, smoothing):
    rng = np.random.default_rng(seed)
    alphabets = rng.integers(1, 4, 8)
    x, y = (rng.integers(0, alphabets, (rows, 8)) for rows in (n, n + 3))
    check_tree_decoder(x, y, k, alphabets, smoothing)


def test_tree_decoder_across_blocks():
    x, y = np.random.default_rng(0).integers(0, 2, (2, 70, 140))
    check_tree_decoder(x, y, 2, np.full(140, 2), 0.0)


def test_constant_columns_give_a_tree_and_no_nan():
    zeros = np.zeros((5, 9), np.uint8)
    check_tree_decoder(zeros, zeros, 3, np.full(9, 2), 0.0)


@given(st.integers(0, 2**32), st.sampled_from([2, 33, 300]), st.integers(1, 7), st.sampled_from([7, 70]))
def test_baselines_follow_their_definitions(seed, n, k, d):
    rng = np.random.default_rng(seed)
    alphabets = rng.integers(1, 4, d)
    x, y = (rng.integers(0, alphabets, (rows, d)) for rows in (n, n + 1))
    singles = np.array(list(oracle.all_scores("mld", x, y, 1, alphabets).values()))
    marginal = decoded("marginal", x, y, k, alphabets)[0]
    assert len(set(marginal)) == k
    assert singles[marginal] == pytest.approx(np.sort(singles)[::-1][:k], abs=1e-11)
    greedy = list(decoded("greedy", x, y, k, alphabets)[0])
    for i, column in enumerate(greedy):
        others = set(range(d)) - set(greedy[:i])
        assert (
            column
            in oracle.best({c: oracle.score("mld", x, y, [*greedy[:i], c], alphabets) for c in others})[1]
        )
