"""The estimates behind the limit on memory, against what is allocated. Kernels themselves never allocate."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from salexp._util.plugins import Plugin
from salexp.api import replay
from salexp.decoders.plugin import PluginDecoder
from salexp.estimators import trials
from salexp.estimators.registry import METHODS
from salexp.models.families import parity, product, random, table, tree
from tests.named import cell_of

HALT = np.zeros(1, np.uint8)
PLUGIN = PluginDecoder(
    name="p", plugin=Plugin(path="p.py", source=b"def p(x, y, k): return range(k)", name="p")
)
CELLS = [
    cell_of(product(10**6, 1), 1000, "mld"),
    cell_of(product(300, 1, alphabet=6), 10**5, "esd"),
    cell_of(parity(500), 50_000, "esd"),
    cell_of(parity(8, 4), 20_000, "mld"),
    cell_of(parity(4, 2, alphabet=255), 100, "mld"),
    cell_of(parity(9, 7), 100, "bayes"),
    cell_of(tree(1000, 200), 100, "tree"),
    cell_of(tree(300, 3), 10_000, "marginal"),
    cell_of(product(2000, 10), 3000, "greedy"),
    cell_of(product(300, 3, alphabet=3), 2000, "stepwise"),
    cell_of(product(1000, 1), 2000, "stepwise"),
    replace(cell_of(product(3000, 1), 500, "mld"), decoder=PLUGIN),
    cell_of(product(10, 1), 800, "bayes", method="exact"),
    cell_of(random(10, 1, alphabet=3), 35, "esd", method="exact"),
    cell_of(random(10, 1), 1, "esd", n_q=200_000, method="exact"),
    cell_of(table(10_000, p=(0.52, 0.48), q=(0.48, 0.52)), 50_000, "mld", method="importance"),
    cell_of(random(8, 3), 300, "esd_sym", method="importance"),
    cell_of(parity(7, 1, alphabet=30), 300, "esd", method="importance"),
    cell_of(product(10**9, 2, alphabet=3), 400, "esd", method="conditional"),
    cell_of(product(10**9, 1000), 2000, "marginal", method="conditional"),
]


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def advance(cell):
    count = cell.method.trials_at_once(cell) if cell.method.takes_any_d else 1
    cell.method.advance(cell, 0, count, cell.method.tally(), HALT)


def test_every_method_is_covered():
    assert {cell.method.name for cell in CELLS} == set(METHODS)


@pytest.mark.parametrize("cell", CELLS, ids=lambda c: f"{c.method.name}-{c.decoder.name}-{c.model.d}-{c.n}")
def test_a_method_allocates_about_what_it_estimates(cell):
    advance(replace(cell, model=parity(3, 1), n=3, n_q=3))  # compiling and importing are not counted
    if cell.method.name == "plain":
        advance(cell)  # some routines are compiled only for searches of its shape
    allocated, estimate = peak_bytes(lambda: advance(cell)), cell.method.bytes(cell)
    assert estimate / 10 < allocated < 1.15 * estimate


@pytest.mark.parametrize(
    ("d", "n", "alphabet"), [(5000, 500, 2), (300, 500, 120), (10**5, 2, 2), (3, 10**5, 2)]
)
def test_a_replay_allocates_about_what_it_estimates(d, n, alphabet):
    trials.redraw(cell_of(parity(3, 1), 3, "mld"), 0, HALT)
    cell = cell_of(product(d, 1, alphabet=alphabet), n, "mld")
    allocated = peak_bytes(lambda: replay._rows_as_csv(trials.redraw(cell, 0, HALT)))
    assert replay.replay_bytes(cell) / 10 < allocated < 1.15 * replay.replay_bytes(cell)


def test_a_replay_past_the_limit_is_refused(shell):
    shell.table("n=1000 d=5e5 decoder=mld stop.max_trials=1 bounds=false")
    assert "past the limit of 2 GiB" in shell("replay out=out trial=0", status=2)
