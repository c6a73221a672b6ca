"""Columns copied from a pilot, against their joint law written out in full."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare, entropy

from salexp.bounds.lower import lower_bounds
from salexp.bounds.report import report
from salexp.decoders.bayes import Bayes
from salexp.decoders.mld import Mld
from salexp.estimators import trials as running
from salexp.estimators.cell import Cell, Problem, Stop
from salexp.estimators.registry import DEFAULT_METHOD, METHODS
from salexp.models import families
from salexp.models.pilot import Pilot
from tests import oracle
from tests.sampling.test_sampler import trials


def with_pilot(d, linked=2, unlinked=1, **more):
    rng = np.random.default_rng(0)
    first_donor = np.append(0, rng.integers(1, 4, 9).cumsum())
    pilot = Pilot(
        linked=rng.integers(3, size=(first_donor[-1], linked), dtype=np.uint8),
        first_donor=first_donor,
        unlinked=rng.integers(3, size=(5, unlinked), dtype=np.uint8),
        **more,
    )
    return replace(families.random(d, 2, alphabet=3), noise=np.array([0.5, 0.3, 0.2]), pilot=pilot)


def whole_law(model):
    """Of a model with at most one noise column, as [class, *symbols]."""
    pilot, law = model.pilot, np.zeros((2, *[3] * 6))
    for cell, symbols in enumerate(itertools.product(range(3), repeat=2)):
        own = pilot.linked[pilot.first_donor[cell] : pilot.first_donor[cell + 1]]
        for first, second, label in itertools.product(own, pilot.unlinked, range(2)):
            chance = model.salient[label][symbols] / len(own) / len(pilot.unlinked)
            law[label, *symbols, *first, *second] += chance * model.noise
    return law.sum(axis=tuple(range(1 + model.d, 7)))


@pytest.mark.parametrize("d", [3, 5, 6])
def test_rows_follow_the_law_and_land_anywhere(d):
    model = with_pilot(d)
    drawn = list(trials(model, 161, 97, 300))
    for label, law in enumerate(whole_law(model)):
        rows = np.vstack([trial[label] for trial in drawn])
        seen = oracle.counts(rows, range(d), [3] * d)
        assert not seen[law == 0].any()
        assert chisquare(seen[law > 0], law[law > 0] * len(rows)).pvalue > 1e-4
    places = Counter(trial[2][-1] for trial in drawn)
    assert len(places) == d and chisquare(list(places.values())).pvalue > 1e-4


def test_wide_rows_come_whole_from_a_donor_of_their_cell():
    model = with_pilot(230, linked=130, unlinked=70)
    pilot, (x, y, _) = model.pilot, next(trials(model, 40, 33, 1))
    for row in np.vstack([x, y]):
        first, end = pilot.first_donor[3 * row[0] + row[1] :][:2]
        assert (pilot.linked[first:end] == row[2:132]).all(axis=1).any()
        assert (pilot.unlinked == row[132:202]).all(axis=1).any()


@pytest.mark.parametrize("across_trials", [False, True])
@pytest.mark.parametrize("accepts", [False, True])
def test_errors_are_those_of_brute_force(monkeypatch, across_trials, accepts):
    model = with_pilot(6, stands_for=(1, 1), accepts_stand_ins=accepts)
    cell = Cell(model=model, n=45, n_q=36, decoder=Mld(), method=DEFAULT_METHOD, stop=Stop(max_trials=70))
    monkeypatch.setattr(running, "across_trials", lambda cell: across_trials)
    halt = np.zeros(1, np.uint8)
    erred = running.simulate(cell, 0, 70, None, halt).positions
    right, outcomes = {(0, 1), (0, 2), (0, 3)} if accepts else {(0, 1)}, Counter()
    for number, (x, y, _) in enumerate(trials(model, 45, 36, 70, cell.stream)):
        (best,) = oracle.best(oracle.all_scores("mld", x, y, 2, [3] * 6))[1]
        assert (number in erred) == (best not in right) == running.redraw(cell, number, halt).errs
        outcomes[best] += 1
    assert outcomes[0, 1] and outcomes[0, 2] + outcomes[0, 3] and len(erred)


@pytest.mark.parametrize("d", [2, 3, 5, 6])
def test_entropies_are_those_of_the_whole_law(d):
    model = with_pilot(d)
    laws, content = whole_law(model), report(model, 10, Mld())
    own = [entropy(law.ravel()) for law in laws]
    assert [content["entropy_p"], content["entropy_q"]] == pytest.approx(own)
    if d > model.k:
        means = (np.mean([np.moveaxis(law, j, 0).reshape(3, -1).sum(1) for j in range(d)], 0) for law in laws)
        assert lower_bounds(model).information == pytest.approx(d * sum(map(entropy, means)) - sum(own))


@pytest.mark.parametrize("decoder", [Mld(), Bayes()])
@pytest.mark.parametrize("k", [1, 2])
def test_nothing_that_needs_iid_noise_is_given(decoder, k):
    copy = np.arange(2**k, dtype=np.uint8)[:, None] % 2
    pilot = Pilot(linked=copy, first_donor=np.arange(2**k + 1), unlinked=copy[:, :0])
    model = replace(families.product(50, k), pilot=pilot)
    content = report(model, 10_000, decoder)
    for key in ("upper_bound", "theorem3_bound", "exponent", "transition_n", "eta", "A2", "A4"):
        assert content[key] is None
    problem = Problem(model=model, n=100, n_q=100, decoder=decoder)
    assert [method for method in METHODS.values() if not method.lacks(problem)] == [DEFAULT_METHOD]
