"""Decoders and cells by the names that users type."""

from salexp.decoders.registry import DECODERS
from salexp.estimators.cell import Cell, Stop
from salexp.estimators.registry import METHODS

DIVERGENCES = ("esd", "esd_sym", "mld")
EXHAUSTIVE = (*DIVERGENCES, "bayes")


def named(name, smoothing=0.0):
    return DECODERS[name](smoothing=smoothing) if smoothing else DECODERS[name]()


def cell_of(model, n, decoder, n_q=None, smoothing=0.0, method="plain"):
    return Cell(
        model=model,
        n=n,
        n_q=n_q or n,
        decoder=named(decoder, smoothing),
        method=METHODS[method],
        stop=Stop(max_trials=1),
    )
