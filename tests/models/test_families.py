import math
from itertools import combinations, product

import numpy as np
import pytest

from salexp.errors import InputError
from salexp.models import families
from salexp.models.divergences import chernoff, js, kl
from salexp.models.model import entropy
from tests.bounds.oracles import joint, marginal

SMALL = {
    "table": families.table(4, p=(0.55, 0.1, 0.15, 0.2), q=(0.1, 0.45, 0.3, 0.15), noise=(0.3, 0.7)),
    "parity": families.parity(5, 3),
    "ternary parity": families.parity(4, alphabet=3),
    "product": families.product(5),
    "random": families.random(4, alphabet=3),
    "proxy": families.proxy(6, copies=3),
    "sparse": families.sparse(6, 2),
    "redundant": families.redundant(3, flip=0.1),
    **{f"{shape} tree": families.tree(6, shape=shape) for shape in ("chain", "star", "random")},
    "penetrance": families.penetrance(4, maf=(0.3, 0.4)),
}


def salience(laws, columns):
    """Proposition 1's conditions: one conditional law for the rest, equal KL, equal Chernoff information."""
    others = tuple(axis for axis in range(1, laws.ndim) if axis - 1 not in columns)
    whole, part = laws.reshape(2, -1), marginal(laws, columns)
    gaps = [divergence(*whole) - divergence(*part) for divergence in (kl, chernoff)]
    assert min(gaps) > -1e-12
    return [np.allclose(*laws / laws.sum(axis=others, keepdims=True)), *(gap < 1e-12 for gap in gaps)]


@pytest.mark.parametrize("name", SMALL)
def test_proposition_1_holds_for_the_salient_set_alone(name):
    model = SMALL[name]
    laws = joint(model)
    assert laws.reshape(2, -1).sum(axis=1) == pytest.approx([1, 1])
    for columns in combinations(range(model.d), model.k):
        assert salience(laws, columns) == [columns == tuple(range(model.k))] * 3


@pytest.mark.parametrize("name", SMALL)
def test_marginals_match_enumeration(name):
    model = SMALL[name]
    laws = joint(model)
    for first, second in combinations(range(model.d), 2):
        swapped = model.marginal([second, first]).swapaxes(1, 2).reshape(2, -1)
        assert swapped == pytest.approx(marginal(laws, [first, second]))


def test_table_keeps_c_order_and_zeros():
    p, q = (0.5, 0.5, 0, 0), (0.1, 0.2, 0.3, 0.4)
    assert families.table(5, p=p, q=q).salient.reshape(2, -1) == pytest.approx(np.array([p, q]))
    assert families.table(5).salient == pytest.approx(np.array([[0.98, 0.02], [0.02, 0.98]]))


def test_parity_shows_nothing_in_a_proper_subset():
    model = families.parity(9, 3, delta=0.3, alphabet=3)
    for cell in product(range(3), repeat=3):
        assert model.salient[:, *cell] == pytest.approx([0.7 / 27 + 0.3 / 9 * (sum(cell) % 3 == 0), 1 / 27])
    for columns in combinations(range(3), 2):
        assert model.marginal(columns) == pytest.approx(1 / 9)


def test_product():
    p, q = families.product(9, delta=0.4, alphabet=3).salient
    assert p == pytest.approx(np.outer([0.6, 0.2, 0.2], [0.6, 0.2, 0.2]))
    assert q == pytest.approx(1 / 9)


@pytest.mark.parametrize(
    ("family", "column"),
    [
        (families.product, [[0.75, 0.25], [0.5, 0.5]]),
        (families.proxy, [[0.75, 0.25], [0.5, 0.5]]),
        (families.sparse, [[0.2, 0.8], [0.7, 0.3]]),
        (families.table, [[0.98, 0.02], [0.02, 0.98]]),
    ],
)
def test_independent_columns_need_no_table(family, column):
    model = family(10**6, 1000)
    assert model.independent_salient
    assert model.marginal([3, 999]) == pytest.approx(np.einsum("ci,cj->cij", column, column))
    with pytest.raises(InputError, match="k=1001 is past the limit of 1000"):
        family(10**6, 1001)


def test_stored_results_keep_their_keys():
    assert families.product(40, 16, delta=0.45).laws_key == "70e2567a858a81367986a6d6b14e3297"
    assert families.sparse(40, 5, alphabet=3).laws_key == "a229d99764bcc8cf775ec524b9cbd2fb"


@pytest.mark.parametrize("largest", [0, 0.1, 2, 30])
def test_random_reaches_its_log_ratio_and_follows_its_seed(largest):
    p, q = families.random(9, L=largest).salient
    assert np.abs(np.log(p / q)).max() == pytest.approx(largest)
    first, same, other = (families.random(d, L=largest, seed=s).laws_key for d, s in ((9, 0), (5, 0), (9, 1)))
    assert first == same != other


def test_proxy_copies_the_salient_columns_in_turn():
    model = families.proxy(9, copies=3, flip=0.2)
    for pair in ((0, 2), (1, 3), (0, 4)):
        assert model.marginal(pair).trace(axis1=1, axis2=2) == pytest.approx([0.8, 0.8])
    assert model.marginal([0, 5]).trace(axis1=1, axis2=2) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("d", [10, 10**12, 10**300])
def test_sparse_noise_has_the_entropy_asked_for(d):
    assert (d - 2) * float(entropy(families.sparse(d, 2, M=0.7, alphabet=3).noise)) == pytest.approx(1.4)


@pytest.mark.parametrize("shape", ["chain", "star", "random"])
def test_tree_edges_flip_as_asked(shape):
    model = families.tree(12, 4, shape=shape)
    for child, node in enumerate(model.nodes[1:], 1):
        (parent,) = node.parents
        flips = 1 - model.marginal([parent, child]).trace(axis1=1, axis2=2)
        assert parent < child
        assert flips == pytest.approx([0.1, 0.3] if child < 4 else [0.2, 0.2])
    degrees = np.bincount(
        [end for child, node in enumerate(model.nodes[1:], 1) for end in (child, *node.parents)]
    )
    assert degrees.max() in {"chain": [2], "star": [11], "random": range(3, 11)}[shape]


def test_published_penetrance_models():
    """The XOR and dominant models in the documentation of CRAN's MDR package."""
    xor = families.penetrance(9).salient.reshape(2, -1)
    risks = tuple(0.206 if a and b else 0.05 for a, b in product(range(3), repeat=2))
    dominant = families.penetrance(9, penetrance=risks).salient.reshape(2, -1)
    for (p, q), accuracy, divergence in ((xor, 0.6709, 0.064323), (dominant, 0.6616, 0.062091)):
        assert 0.5 + np.abs(p - q).sum() / 4 == pytest.approx(accuracy, abs=5e-5)
        assert js(p, q) == pytest.approx(divergence, abs=5e-7)
    assert (kl(*xor), chernoff(*xor)) == pytest.approx((0.246310, 0.067605), abs=5e-7)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: families.parity(2, 3), "k=3 is more than d=2"),
        (lambda: families.table(5, p=(0.5, 0.6), q=(0.5, 0.5)), "sums to 1.1"),
        (lambda: families.table(5, p=(1.5, -0.5), q=(0.5, 0.5)), "negative"),
        (lambda: families.table(5, p=(math.nan, 1), q=(0.5, 0.5)), "undefined"),
        (lambda: families.table(5, 2, p=(0.5, 0.5), q=(0.5, 0.5)), "need 4 entries"),
        (lambda: families.proxy(3, copies=5), "at least 7 columns"),
        (lambda: families.redundant(5, shows=(0, 1)), "lengths 4, 4 and 2"),
        (lambda: families.redundant(5, shows=(0, 1, 2, 4)), "shows=4 must be between 0 and 3"),
        (lambda: families.redundant(5, shows=(0, 1, 2, 0.5)), "shows=0.5 must be a whole number"),
        (lambda: families.redundant(5, p=(0.5, 0.5, 0.5, 0.5)), "family.p sums to 2"),
        (lambda: families.sparse(2, M=5.0), "nats in each noise column"),
    ],
)
def test_bad_parameters_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
