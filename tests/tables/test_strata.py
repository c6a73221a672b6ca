"""Which given numbers are ids, with a stratum each, and which are measurements to cut."""

import numpy as np
import pandas as pd
import pytest

from salexp.errors import InputError
from salexp.tables.dataset import Coding
from salexp.tables.in_memory import from_arrays
from salexp.tables.strata import in_mixed_strata


def stratified(columns, is_case, **options):
    frame = pd.DataFrame(columns).assign(x=np.arange(len(is_case)) % 2)
    return from_arrays(frame[is_case], frame[~is_case], coding=Coding(given=tuple(columns), **options))


def keeps_apart(data, ids, is_case):
    return pd.Series(np.append(ids[is_case], ids[~is_case])).groupby(data.strata).nunique().max() == 1


@pytest.mark.parametrize("names", [("age", "sex", "bmi"), ("AgeAtVisit", "s", "family_size"), "abc"])
def test_whole_measurements_are_cut(names):
    rng = np.random.default_rng(0)
    columns = [rng.integers(20, 80, 600), rng.integers(0, 2, 600), rng.normal(27, 4, 600).round()]
    data = stratified(dict(zip(names, columns, strict=True)), rng.random(600) < 0.5)
    assert in_mixed_strata(data.strata, data.in_p).mean() > 0.95
    assert data.notes[0].startswith(f"cut the given {names[0]}, {names[2]} by")


@pytest.mark.parametrize("name", ["FID", "v"])
@pytest.mark.parametrize("kind", ["pairs", "families", "scattered", "alike", "batches"])
def test_ids_keep_a_stratum_each_even_if_most_rows_are_stranded(kind, name):
    rng = np.random.default_rng(0)
    sizes = {"pairs": np.full(300, 2), "batches": rng.integers(5, 60, 30)}.get(kind, rng.geometric(0.4, 300))
    groups = np.repeat(np.arange(len(sizes)), sizes)
    ids = rng.choice(10**6, len(sizes), replace=False)[groups] if kind == "scattered" else groups + 500
    chance = np.full(len(groups), 0.1)
    if kind == "alike":
        ids = rng.integers(500, 800, 900)
        chance = rng.beta(0.2, 0.2, 800)[ids]
    is_case = rng.random(len(ids)) < chance
    data = stratified({name: ids, "age": rng.integers(20, 80, len(ids))}, is_case)
    assert keeps_apart(data, ids, is_case)
    assert "cut the given age at" in data.notes[0] and f"each value of the given {name}," in data.notes[1]


def test_either_reading_can_be_forced():
    rng = np.random.default_rng(0)
    values, is_case = rng.integers(0, 100, 600), rng.random(600) < 0.5
    assert keeps_apart(stratified({"v": values}, is_case), values, is_case)
    assert keeps_apart(stratified({"age": values}, is_case, include=("age",)), values, is_case)
    assert stratified({"batch": values}, is_case, cut=("batch",)).strata.max() == 29


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cut": ("x",)}, "cut=x: that column must be in given="),
        ({"cut": ("v",), "include": ("v",)}, "cut=v: .* not in include="),
        ({"cut": ("v",)}, "cut=v: that column has no two numbers"),
    ],
)
def test_only_given_numbers_can_be_cut(options, message):
    with pytest.raises(InputError, match=message):
        stratified({"v": list("aabb")}, np.arange(4) % 2 == 0, **options)


def test_relatives_are_known_by_their_genes_where_sizes_and_classes_show_nothing():
    rng = np.random.default_rng(0)
    ids, is_case = rng.integers(100, 350, 600), rng.random(600) < 0.2
    genes = rng.binomial(2, rng.beta(2, 2, (350, 20))[ids])
    frame = pd.DataFrame(genes).assign(v=ids)
    data = from_arrays(frame[is_case], frame[~is_case], coding=Coding(given=("v",)))
    assert keeps_apart(data, ids, is_case) and in_mixed_strata(data.strata, data.in_p).mean() < 0.5
