"""Running plain trials, in a compiled loop or one by one for a decoder in Python."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from salexp.decoders.base import CompiledDecoder, Kernel, PythonDecoder
from salexp.decoders.compiled.dispatch import Hint, decode, decode_sample
from salexp.estimators.cell import Cell
from salexp.estimators.costs import across_trials, needs_rows
from salexp.estimators.plain import Errors
from salexp.kernels.compiling import kernel, step
from salexp.kernels.lanes import LANES
from salexp.kernels.packed import Packed, empty, fill, stacked
from salexp.sampling.sampler import (
    Sampler,
    assemble,
    draw_nodes,
    draw_trial,
    drawn_rows,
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
    found: int  # the salient columns that were decoded, themselves or by a stand-in that the model accepts

    @property
    def errs(self) -> bool:
        return self.found < max(len(self.salient), len(self.decoded))


def simulate(cell: Cell, first: int, count: int, max_errors: int | None, halt: np.ndarray) -> Errors:
    """Run `count` trials from number `first` on, or fewer once `max_errors` of them have erred."""
    model = cell.model
    sampler = sampler_for(model, cell.n, cell.n_q, cell.stream, across_trials(cell))
    missed, false = np.zeros((2, count), np.uint32)
    if needs_rows(cell):
        ran = errors = 0
        for trial in _trials_in_python(cell, sampler, range(first, first + count), halt):
            missed[ran], false[ran] = model.k - trial.found, len(trial.decoded) - trial.found
            ran, errors = ran + 1, errors + trial.errs
            if errors == max_errors:
                break
    else:
        decoder, chosen = _prepared(cell, sampler.sample, halt)
        ran = _run_trials(sampler, decoder, model.accepted, first, max_errors or -1, chosen, missed, false)
    positions = np.flatnonzero(missed[:ran] | false[:ran])
    return Errors(
        trials=ran, positions=positions.astype(np.int32), missed=missed[positions], false=false[positions]
    )


def redraw(cell: Cell, number: int, halt: np.ndarray) -> Trial:
    """The trial with that number, counting from 0."""
    sampler = sampler_for(cell.model, cell.n, cell.n_q, cell.stream, False)
    if needs_rows(cell):
        return next(_trials_in_python(cell, sampler, [number], halt))
    decoder, chosen = _prepared(cell, sampler.sample, halt)
    _run_trials(sampler, decoder, cell.model.accepted, number, -1, chosen, *np.zeros((2, 1), np.uint32))
    return _trial(cell, sampler, drawn_rows(sampler), chosen[0].tolist())


def draw(cell: Cell, number: int) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    """The rows from P and from Q of the trial with that number, and its salient columns, undecoded."""
    sampler = sampler_for(cell.model, cell.n, cell.n_q, cell.stream, False)
    draw_trial(sampler, number)
    return *drawn_rows(sampler), _salient(cell, sampler)


def _salient(cell: Cell, sampler: Sampler) -> tuple[int, ...]:
    return tuple(sorted(sampler.places[0, : cell.model.k].tolist()))


def _prepared(cell: Cell, sample: Packed, halt: np.ndarray) -> tuple[Kernel, np.ndarray]:
    """The kernel of a compiled decoder, and the array for its sets."""
    decoder, model = cast(CompiledDecoder, cell.decoder), cell.model
    chosen = np.zeros((LANES, decoder.most_columns(model.d, model.k)), np.int64)
    return decoder.prepared(sample, model.k, halt, model), chosen


def _trials_in_python(
    cell: Cell, sampler: Sampler, numbers: Iterable[int], halt: np.ndarray
) -> Iterator[Trial]:
    model = cell.model
    if not isinstance(cell.decoder, PythonDecoder):
        sample = empty({model.alphabet: model.d}, cell.n, cell.n_q)
        decoder, chosen = _prepared(cell, sample, halt)
    for number in numbers:
        draw_trial(sampler, number)
        x, y = drawn_rows(sampler)
        if isinstance(cell.decoder, PythonDecoder):
            decoded = cell.decoder.choose(x, y, model.k, int(sampler.tie_keys[0]))
        else:
            fill(sample, stacked(x, y, np.arange(model.d)), np.arange(cell.rows))
            decode_sample(decoder, sample, sampler.tie_keys, chosen)
            if halt[0]:
                return
            decoded = chosen[0].tolist()
        yield _trial(cell, sampler, (x, y), decoded)


def _trial(
    cell: Cell, sampler: Sampler, rows: tuple[np.ndarray, np.ndarray], decoded: Iterable[int]
) -> Trial:
    chosen = {column for column in decoded if column >= 0}
    return Trial(
        x=rows[0],
        y=rows[1],
        salient=_salient(cell, sampler),
        decoded=tuple(sorted(chosen)),
        found=sum(not chosen.isdisjoint(own) for own in sampler.places[0, cell.model.accepted].tolist()),
    )


@kernel
def _run_trials(
    sampler: Sampler,
    decoder: Kernel,
    accepted: np.ndarray,
    first: int,
    max_errors: int,
    chosen: np.ndarray,
    missed: np.ndarray,
    false: np.ndarray,
) -> int:
    """Write how many salient columns each trial missed, and others it chose; return the trials run."""
    together, k, errors = sampler.sample.across_trials, len(accepted), 0
    hint = Hint(nodes=sampler.nodes, places=sampler.places)
    for trial in range(len(missed)):
        lane = trial % LANES
        if lane == 0:
            start_trials(sampler, first + trial)
            draw_nodes(sampler)
        if lane == 0 or not together:
            assemble(sampler, lane)
            decode(decoder, sampler.sample, hint, sampler.tie_keys[lane:], chosen)
            if decoder.halt[0]:
                return trial
        decoded, size, found = chosen[lane if together else 0], 0, 0
        for column in decoded:
            size += column >= 0
            for node in range(k):
                found += column == sampler.places[lane, node]
        if accepted.shape[1] > 1:
            found = _found_with_stand_ins(accepted, sampler.places[lane], decoded)
        missed[trial], false[trial] = k - found, size - found
        errors += found < max(k, size)
        if errors == max_errors:
            return trial + 1
    return len(missed)


@step
def _found_with_stand_ins(accepted: np.ndarray, places: np.ndarray, decoded: np.ndarray) -> int:
    found = 0
    for own in accepted:
        is_found = False
        for alike in own:
            for column in decoded:
                is_found |= column == places[alike]
        found += is_found
    return found
