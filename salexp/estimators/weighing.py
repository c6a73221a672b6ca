"""Importance sampling of errors too rare to wait for.

An error needs at least one rival that scores as much as S. If N do, each takes 1/N of the blame, so

    p = Σ over rivals T of E[1(T scores at least as much as S) · 1(the decoder errs) / N].

A trial draws a kind of rival and the tables of it and of S from a mixture of tilted laws, and is weighted
against the whole mixture. Only where the rival reaches S are the other columns drawn and searched for N.
A pilot run, which is then discarded, tunes the mixture's shares; so the estimate is unbiased.
"""

import math
from dataclasses import dataclass
from itertools import chain
from typing import cast

import numpy as np

from salexp._util.numerics import log, on_grid
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.decoders.ties import TIE
from salexp.estimators.batches import AGREED_BITS
from salexp.estimators.cell import Cell
from salexp.estimators.importance import BATCH, Weights
from salexp.estimators.proposals import Rival, rivals_of
from salexp.estimators.rival_counts import count_rivals
from salexp.models.caching import cached
from salexp.models.model import rounded

PILOT_ROUNDS = (2048, 2048, 4096, 8192, 16384, 16384, 16384, 16384)
PILOT_EFFECTIVE_TRIALS = 40
_PILOT, _TRIALS = range(2)


@dataclass(frozen=True)
class _Errors:
    """Trials of one kind of rival that ended in an error."""

    log_weights: np.ndarray
    missed: np.ndarray
    log_blame: np.ndarray  # [component]: ln of their weights, shared by the chance that it drew them


def weigh(cell: Cell, first: int, count: int, halt: np.ndarray) -> list[Weights]:
    """A tally for each batch of the `count` trials from number `first` on."""
    tallies = []
    try:
        shares = _tuned_shares(cell, halt)
        for start in range(first, first + count, BATCH):
            size = min(BATCH, first + count - start)
            found = chain(*_batch(cell, shares, size, (_TRIALS, start), halt))
            tallies.append(sum(map(_tally, found), Weights(trials=size)))
    except InterruptedError:
        pass
    return tallies


def _tally(errors: _Errors) -> Weights:
    largest = float(on_grid(errors.log_weights.max()))
    weights = np.exp(errors.log_weights - largest)
    sums = np.sum([weights, weights**2, weights * errors.missed], axis=1)
    total, squares, missed = rounded(sums, AGREED_BITS).tolist()
    return Weights(errors=len(weights), log_largest=largest, total=total, squares=squares, missed=missed)


@cached(lambda cell, halt: cell.key, size=1024)
def _tuned_shares(cell: Cell, halt: np.ndarray) -> list[np.ndarray]:
    """Each component's share of the trials: mostly its share of the error, as pilot rounds find it.

    Some trials ignore the pilot, in case it overlooked a way to err.
    """
    rivals = rivals_of(cell.model, _decoder(cell))
    even = [_even_shares(rival) / len(rivals) for rival in rivals]
    shares, log_errors = even, [np.full(len(part), -np.inf) for part in even]
    for attempt, size in enumerate(PILOT_ROUNDS):
        found = _batch(cell, shares, size, (_PILOT, attempt), halt)
        for logs, of_rival in zip(log_errors, found, strict=True):
            logs -= math.log(3)  # earlier rounds had worse shares
            for errors in of_rival:
                np.logaddexp(logs, errors.log_blame, out=logs)
        tally = sum(map(_tally, chain(*found)), Weights())
        if any(logs.max() > -np.inf for logs in log_errors):
            # The flattened shares favour runners-up, whose turn may have been unlucky.
            mixed = zip(_normalised(log_errors, 1), _normalised(log_errors, 0.2), even, strict=True)
            shares = [
                rounded(0.65 * tuned + 0.2 * flat + 0.15 * untuned, AGREED_BITS)
                for tuned, flat, untuned in mixed
            ]
            total = sum(part.sum() for part in shares)
            shares = [part / total for part in shares]
        if attempt and tally.errors and tally.total**2 / tally.squares > PILOT_EFFECTIVE_TRIALS:
            break
    return shares


def _normalised(logs: list[np.ndarray], power: float) -> list[np.ndarray]:
    total = np.logaddexp.reduce(power * np.concatenate(logs))
    return [np.exp(power * part - total) for part in logs]


def _even_shares(rival: Rival) -> np.ndarray:
    """A third for the few components that spread, which would otherwise be lost among the others."""
    shares = np.where(rival.spread, 1 / max(rival.spread.sum(), 1), 2 / (~rival.spread).sum())
    return shares / shares.sum()


def _batch(
    cell: Cell, shares: list[np.ndarray], size: int, name: tuple[int, int], halt: np.ndarray
) -> list[list[_Errors]]:
    rng = np.random.default_rng([int(cell.stream), *name])
    sizes = rng.multinomial(size, [part.sum() for part in shares]) if len(shares) > 1 else [size]
    rivals = rivals_of(cell.model, _decoder(cell))
    return [_errors(cell, *own, rng, halt) for own in zip(rivals, shares, sizes, strict=True)]


def _errors(
    cell: Cell, rival: Rival, shares: np.ndarray, size: int, rng: np.random.Generator, halt: np.ndarray
) -> list[_Errors]:
    if not size:
        return []
    components = rng.choice(len(shares), size, p=shares / shares.sum())
    own, other, log_spread = rival.draw(rng, components, np.array([cell.n, cell.n_q]))
    own_scores = _scores(cell, own)
    hits = np.flatnonzero(_scores(cell, other) >= own_scores - TIE)
    key = rng.integers(2**64, dtype=np.uint64)
    reaching, missed = count_rivals(cell, rival.kept, own[hits], other[hits], own_scores[hits], key, halt)
    if halt[0]:
        raise InterruptedError
    erred, found = np.flatnonzero((missed > 0) & (reaching > 0)), []
    # A batch at a time, since a pilot round's trials by all the components could take gigabytes.
    for first in range(0, len(erred), BATCH):
        some = erred[first : first + BATCH]
        trials = hits[some]
        logs = rival.log_ratios(own[trials], other[trials], log_spread[trials]) + np.log(shares)
        found.append(_weighed(logs, rival.log_count(cell.model) - np.log(reaching[some]), missed[some]))
    return found


def _weighed(logs: np.ndarray, log_values: np.ndarray, missed: np.ndarray) -> _Errors:
    """Each trial's value over its chance under the mixture, whose terms are e^``logs[trial, component]``."""
    top = logs.max(axis=1)
    terms = np.exp(np.maximum(logs - top[:, None], -200))
    mixture = terms.sum(axis=1)
    log_weights = log_values - top - np.log(mixture)
    largest = log_weights.max()
    log_blame = largest + log((np.exp(log_weights - largest) / mixture) @ terms)
    return _Errors(log_weights=log_weights, missed=missed, log_blame=log_blame)


def _scores(cell: Cell, tables: np.ndarray) -> np.ndarray:
    counts, decoder = tables.reshape(len(tables), 2, -1), _decoder(cell)
    p, q = decoder.empirical_law(counts[:, 0], cell.n), decoder.empirical_law(counts[:, 1], cell.n_q)
    return decoder.score(p, q, cell.n / cell.rows)


def _decoder(cell: Cell) -> DivergenceDecoder:
    return cast(DivergenceDecoder, cell.decoder)
