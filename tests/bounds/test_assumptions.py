import math
from itertools import combinations

import numpy as np
import pytest
from scipy.special import entr

from salexp.bounds import assumptions as module
from salexp.bounds import information
from salexp.bounds.assumptions import assumptions
from salexp.bounds.lower import lower_bounds
from salexp.models import families
from salexp.models.divergences import chernoff, kl
from tests.bounds.oracles import awkward_model, joint, marginal

MODELS = [
    *(awkward_model(seed, d=d, k=k) for seed in range(7) for d, k in ((3, 1), (3, 2), (6, 3))),
    *(families.tree(7, 3, shape=shape) for shape in ("chain", "star", "random")),
    families.tree(5, 2, alphabet=3),
    families.tree(5, 3, flip_p=0.3),
    families.tree(5, 3, flip_p=0.0),
    families.tree(5, 3, flip=0.0),
    families.proxy(7, 2, copies=5),
    families.proxy(5, 2, flip=0.0),
    families.sparse(6, 2),
    families.redundant(4),
    families.redundant(4, 2, flip=0.1),
    families.redundant(3, shows=(1, 0, 3, 2)),
    families.proxy(6, 3, copies=2, delta=1),
    families.proxy(5, 3, copies=2, flip=0.7, alphabet=3),
]


@pytest.mark.parametrize("model", MODELS)
def test_constants_match_full_enumeration(model):
    laws, held = joint(model), assumptions(model)
    own, *others = (float(kl(*marginal(laws, subset))) for subset in combinations(range(model.d), model.k))
    eta = own - max(others) if max(others) < own - 1e-12 else 0
    assert held.eta == pytest.approx(eta, abs=1e-12)
    assert held.A2 is (eta > 0)
    p, q = model.salient[:, model.salient.any(axis=0)]
    largest = np.abs(np.log(p / q)).max() if p.all() and q.all() else math.inf
    assert (pytest.approx(largest), largest < math.inf) == (held.L, held.A3)
    assert information.salient_kl(model) == pytest.approx(own)
    assert information.salient_chernoff(model) == pytest.approx(chernoff(p, q), abs=1e-12)
    entropies = entr(laws).reshape(2, -1).sum(axis=1)
    assert information.entropies(model) == pytest.approx(entropies)
    average = np.mean([marginal(laws, [column]) for column in range(model.d)], axis=0)
    assert lower_bounds(model).information == pytest.approx(model.d * entr(average).sum() - entropies.sum())


@pytest.mark.parametrize("model", [m for m in MODELS if all(node.laws.all() for node in m.all_nodes)])
def test_dependence_on_every_column_decides_a2_for_positive_laws(model):
    assert module._needs_every_column(model) == assumptions(model).A2


@pytest.mark.parametrize("model", [m for m in MODELS if m.independent_salient])
def test_the_best_rival_of_independent_columns_swaps_one(model):
    laws, (_, *rivals) = joint(model), combinations(range(model.d), model.k)
    assert module._best_swap_kl(model) == pytest.approx(max(kl(*marginal(laws, rival)) for rival in rivals))


def test_an_idle_salient_column_breaks_a2():
    model = families.table(9, p=np.kron([0.8, 0.2], [0.3, 0.7]), q=np.kron([0.4, 0.6], [0.3, 0.7]))
    assert (assumptions(model).A2, assumptions(model).eta) == (False, 0)


@pytest.mark.parametrize("shape", ["chain", "star", "random"])
def test_a_large_tree_adds_up_its_edges(shape):
    model, edge = families.tree(1000, 50, shape=shape), ([0.9, 0.1], [0.7, 0.3])
    held = assumptions(model)
    assert (held.A1, held.A2, held.A3, held.eta) == (True, True, True, None)
    assert pytest.approx(49 * math.log(3)) == held.L
    assert information.salient_kl(model) == pytest.approx(49 * kl(*edge))
    assert information.salient_chernoff(model) == pytest.approx(49 * chernoff(*edge))
    assert assumptions(families.tree(1000, 50, shape=shape, flip_p=0.3)).A2 is False


def test_eta_of_a_long_tree_is_that_of_a_short_one():
    for shape in ("chain", "star"):
        long, short = (assumptions(families.tree(d, 3, shape=shape)).eta for d in (1000, 7))
        assert long == pytest.approx(short)


@pytest.mark.parametrize(
    ("model", "held"),
    [
        *((families.tree(1000, 50, shape=shape), (True, True)) for shape in ("chain", "star", "random")),
        (families.tree(9, flip_p=0.5), (True, True)),
        (families.tree(9, flip_p=0.5, flip_q=0.5), (True, False)),
        (families.parity(9, 2), (True, True)),
        (families.parity(9, 3), (None, None)),
        (families.product(9, 1), (True, True)),
        (families.product(9, 2), (True, False)),
        (families.table(9, p=np.kron([0.8, 0.2], [0.3, 0.7]), q=[0.25] * 4), (True, False)),
    ],
)
def test_a4_and_a5(model, held):
    assert held == (assumptions(model).A4, assumptions(model).A5)


def test_the_tree_decoder_needs_a5(shell):
    table = shell.table("family=product,tree k=2 d=20 n=3000 decoder=tree stop.max_trials=100 jobs=1")
    assert table.family.tolist() == ["product", "tree"]
    assert table.ci_low[0] > 0.5 and table.errors[1] == 0
