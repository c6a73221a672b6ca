import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import rel_entr, softmax

from salexp.bounds import exponents as module
from salexp.bounds.exponents import exponents, minimisers
from salexp.bounds.floors import mld_floor
from salexp.bounds.projection import candidates
from salexp.bounds.rivals import rivals, union_table
from salexp.errors import InputError
from salexp.estimators.enumeration import exact_log_error
from salexp.models import families
from salexp.models.divergences import bhattacharyya
from salexp.models.model import table_model
from tests.bounds.optimiser import least_costs, random_tables
from tests.bounds.oracles import awkward_model, plain_score
from tests.named import DIVERGENCES, named
from tests.reference import REFERENCE, reference_model


def lead(laws, decoder):
    own, rival = (plain_score(decoder, *laws.sum(axis=axis).reshape(2, -1)) for axis in (3, 2))
    return 0 if rival == own else rival - own


@pytest.mark.parametrize("decoder", ["esd", "mld"])
@pytest.mark.parametrize("name", REFERENCE["models"])
def test_reference_exponents(name, decoder):
    expected = REFERENCE["models"][name]["exponent_by_overlap"][decoder]
    found = exponents(reference_model(name), named(decoder))
    assert found.by_overlap == pytest.approx(expected, rel=1e-6)
    assert found.least == min(found.by_overlap)


def test_mld_finds_the_minimum_that_shares_out_a_rare_symbol():
    model = table_model([0.19, 0.32, 0.47, 0.02], [0.02, 0.17, 0.18, 0.63], [0.02, 0.98], d=3, k=2)
    assert exponents(model, named("mld")).least == pytest.approx(0.175364, abs=1e-6)


@pytest.mark.parametrize(
    ("decoder", "alphabet", "k", "models"),
    [("mld", 2, 2, 40), *((name, *size, 4) for name in DIVERGENCES for size in ((2, 1), (3, 1), (2, 2)))],
)
def test_an_independent_optimiser_does_no_better_with_rare_noise(decoder, alphabet, k, models):
    ratios = []
    for seed in range(models):
        tables = random_tables([seed, models], alphabet, k)
        found = exponents(table_model(*tables, d=2 * k, k=k), named(decoder)).by_overlap
        ratios += list(np.divide(found, least_costs(*tables, k, decoder, starts=8)))
    assert max(ratios) < 1 + 1e-4
    assert np.median(ratios) > 1 - 1e-4


@pytest.mark.parametrize("decoder", DIVERGENCES)
def test_a_faint_signal_has_the_gaussian_exponent(decoder):
    found = exponents(families.product(9, 1, delta=1e-6), named(decoder))
    assert found.least / (1e-6**2 / 8) == pytest.approx(1, rel=1e-2)


@pytest.mark.parametrize("seed", range(14))
def test_the_floor_is_the_best_over_t(seed):
    split = awkward_model(seed, d=4, k=2).salient
    t = np.geomspace(0.5, 2, 20_001)[:, None]
    (p, q), affinity = split.sum(axis=2), np.sqrt(split[0] * split[1]).sum(axis=1)
    matrices = np.stack(np.broadcast_arrays(t * p, affinity, affinity, q / t), axis=-1).reshape(-1, 2, 2, 2)
    rho = np.linalg.eigvalsh(matrices)[..., -1].sum(axis=1).min() / 2
    assert mld_floor(split) == pytest.approx(-2 * math.log(rho), abs=1e-7)


def test_esd_sym_finds_the_minimum_that_starves_a_cell_of_p():
    model = table_model([0.001, 0.9, 0.098, 0.001], [0.49, 0.01, 0.01, 0.49], [0.5, 0.5], d=10, k=2)
    assert exponents(model, named("esd_sym")).least == pytest.approx(0.0508, abs=5e-5)


@pytest.mark.parametrize("decoder", DIVERGENCES)
@pytest.mark.parametrize("seed", range(7))
def test_candidates_are_feasible_and_within_the_closed_forms(seed, decoder):
    model = awkward_model(seed, d=5, k=2)
    for rival in rivals(model, 9):
        table = union_table(model, rival)
        found = list(candidates(table, named(decoder)))
        for candidate in found:
            assert lead(candidate.laws, decoder) > -1e-6
            assert candidate.cost == pytest.approx(rel_entr(candidate.laws, table).sum(), abs=1e-12)
        least = min(candidate.cost for candidate in found)
        assert 0 <= least <= 2 * bhattacharyya(*model.salient.reshape(2, -1)) + 1e-9
        p, q = table.sum(axis=2)
        if decoder == "esd":
            assert math.exp(-least) >= (1 - q[p > 0].min()) * (1 - 1e-9)
        if decoder == "mld":
            assert least >= mld_floor(table.sum(axis=3)) - 1e-9


@pytest.mark.parametrize("decoder", DIVERGENCES)
@pytest.mark.parametrize("model", [families.proxy(3, 1), families.tree(3, 2), awkward_model(7, d=3, k=2)])
def test_a_search_over_unrestricted_laws_does_no_better(model, decoder):
    rng, costs = np.random.default_rng(0), []
    for table in (union_table(model, rival) for rival in rivals(model, 9)):

        def laws(logits, table=table):
            return softmax(np.clip(logits, -50, 50).reshape(2, -1), axis=1).reshape(table.shape)

        for _ in range(3):
            end = minimize(
                lambda x, table=table: rel_entr(laws(x), table).sum(),
                np.log(table).ravel() + rng.normal(size=table.size),
                method="SLSQP",
                constraints={"type": "ineq", "fun": lambda x: lead(laws(x), decoder)},
                options={"ftol": 1e-10},
            )
            costs += [end.fun] if lead(laws(end.x), decoder) > -1e-10 else []
    assert exponents(model, named(decoder)).least <= min(costs) * (1 + 1e-4)


@pytest.mark.parametrize("decoder", DIVERGENCES)
@pytest.mark.parametrize("seed", [0, 1, 2, 5, 7, 8])
def test_the_exact_error_decays_at_the_exponent(seed, decoder):
    model = awkward_model(seed, d=2, k=1)
    slope = (exact_log_error(model, 200, named(decoder)) - exact_log_error(model, 400, named(decoder))) / 200
    # A prefactor of n^±1 moves the slope by this much.
    assert slope == pytest.approx(exponents(model, named(decoder)).least, abs=math.log(2) / 200)


def test_rare_noise_makes_esd_slow_but_not_mld():
    model = families.sparse(10**280)
    assert exponents(model, named("esd")).least / model.noise[1] == pytest.approx(1)
    assert 0.99 < exponents(model, named("mld")).least / (2 * bhattacharyya(*model.salient)) < 1


def test_only_overlaps_that_exist_have_a_value():
    few, many = (exponents(families.parity(d, 3), named("mld")).by_overlap for d in (4, 6))
    assert few == (None, None, many[2])


@pytest.mark.parametrize(
    ("model", "decoder", "reason"),
    [
        (families.parity(2, 2), "esd", "no rival"),
        (families.parity(99, 9), "esd", "limit of"),
        (families.random(99, 5), "esd", "searches"),
        (families.tree(1000, 3), "mld", "kinds of rival"),
        (families.tree(1000, 50), "mld", "cells"),
    ],
)
def test_refusals_come_before_any_search(model, decoder, reason, monkeypatch):
    monkeypatch.setattr(module, "candidates", None)
    found = exponents(model, named(decoder))
    assert (found.least, set(found.by_overlap)) == (None, {None})
    assert reason in found.reason


def test_a_sweep_solves_each_distinct_problem_once(monkeypatch):
    solved = []
    monkeypatch.setattr(module, "candidates", lambda *given: solved.append(given) or candidates(*given))
    for d in (4, 5, 6, 100, 10**300):
        exponents(families.product(d, 3, delta=0.4321), named("esd"))
    assert len(solved) == 3


@pytest.mark.parametrize("kept", [(), (0,), (1,)])
def test_minimisers_include_every_symmetric_copy(kept):
    model = families.parity(10)
    table = union_table(model, (*kept, *range(2, 4 - len(kept))))
    found = [minimiser.laws for minimiser in minimisers(model, named("esd"), kept)]
    assert all(laws.shape == table.shape and lead(laws, "esd") > -1e-7 for laws in found)
    costs = np.array([rel_entr(laws, table).sum() for laws in found])
    assert np.isclose(costs, exponents(model, named("esd")).by_overlap[len(kept)]).sum() == 4
    best = minimisers(model, named("mld"), kept)[0].laws
    assert rel_entr(best, table).sum() == pytest.approx(exponents(model, named("mld")).by_overlap[len(kept)])


@pytest.mark.parametrize("model", [families.parity(99, 7), families.proxy(9)])
def test_minimisers_refuse_what_they_cannot_do(model):
    with pytest.raises(InputError):
        minimisers(model, named("esd"), ())
