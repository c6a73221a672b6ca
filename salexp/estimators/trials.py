"""Running plain trials, in a compiled loop or one by one for a decoder in Python."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from salexp.decoders.base import CompiledDecoder, Kernel, PythonDecoder
from salexp.decoders.compiled.dispatch import decode
from salexp.estimators.cell import Cell
from salexp.estimators.costs import across_trials
from salexp.estimators.plain import Errors
from salexp.kernels.compiling import kernel
from salexp.kernels.lanes import LANES
from salexp.sampling.sampler import (
    Sampler,
    assemble,
    draw_nodes,
    draw_trial,
    drawn_rows,
    missed_columns,
    sampler_for,
    start_trials,
)


@dataclass(frozen=True)
class Trial:
    """One trial's rows from P and from Q, and its sets as sorted column numbers."""

    x: np.ndarray
    y: np.ndarray
    salient: tuple[int, ...]
    decoded: tuple[int, ...]


def simulate(cell: Cell, first: int, count: int, max_errors: int | None, halt: np.ndarray) -> Errors:
    """Run `count` trials from number `first` on, or fewer once `max_errors` of them have erred."""
    model = cell.model
    sampler = sampler_for(model, cell.n, cell.n_q, cell.stream, across_trials(cell))
    missed = np.zeros(count, np.uint16 if model.k < 2**16 else np.uint32)
    if isinstance(cell.decoder, CompiledDecoder):
        decoder = cell.decoder.prepared(sampler.sample, model.k, halt, model)
        chosen = np.zeros((LANES, model.k), np.int64)
        ran = _run_trials(sampler, decoder, first, max_errors or -1, chosen, missed)
    else:
        ran = errors = 0
        while ran < count and errors != max_errors:
            trial = _one_trial(cell, sampler, first + ran, halt)
            missed[ran] = len(set(trial.salient) - set(trial.decoded))
            if missed[ran]:
                errors += 1
            ran += 1
    positions = np.flatnonzero(missed[:ran])
    return Errors(trials=ran, positions=positions.astype(np.int32), missed=missed[positions])


def redraw(cell: Cell, number: int, halt: np.ndarray) -> Trial:
    """The trial with that number, counting from 0."""
    return _one_trial(cell, sampler_for(cell.model, cell.n, cell.n_q, cell.stream, False), number, halt)


def _one_trial(cell: Cell, sampler: Sampler, number: int, halt: np.ndarray) -> Trial:
    k = cell.model.k
    if isinstance(cell.decoder, CompiledDecoder):
        decoder = cell.decoder.prepared(sampler.sample, k, halt, cell.model)
        chosen = np.zeros((LANES, k), np.int64)
        _run_trials(sampler, decoder, number, -1, chosen, np.zeros(1, np.uint16))
        x, y = drawn_rows(sampler)
        decoded = chosen[0].tolist()
    else:
        draw_trial(sampler, number)
        x, y = drawn_rows(sampler)
        decoded = cast(PythonDecoder, cell.decoder).choose(x, y, k, int(sampler.tie_keys[0]))
    salient = sampler.places[0, :k].tolist()
    return Trial(x=x, y=y, salient=tuple(sorted(salient)), decoded=tuple(sorted(decoded)))


@kernel
def _run_trials(
    sampler: Sampler, decoder: Kernel, first: int, max_errors: int, chosen: np.ndarray, missed: np.ndarray
) -> int:
    """Write how many salient columns each trial missed; return the number of trials run."""
    together, errors = sampler.sample.across_trials, 0
    for trial in range(len(missed)):
        lane = trial % LANES
        if lane == 0:
            start_trials(sampler, first + trial)
            draw_nodes(sampler)
        if lane == 0 or not together:
            assemble(sampler, lane)
            decode(decoder, sampler.sample, sampler.nodes, sampler.tie_keys[lane:], chosen)
            if decoder.halt[0]:
                return trial
        missed[trial] = missed_columns(sampler, lane, chosen[lane if together else 0])
        if missed[trial]:
            errors += 1
        if errors == max_errors:
            return trial + 1
    return len(missed)
