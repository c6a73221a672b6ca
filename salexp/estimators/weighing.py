"""Importance sampling of errors too rare to wait for.

An error needs at least one rival that scores as much as S. If N do, each takes 1/N of the blame, so

    p = Σ over rivals T of E[1(T scores at least as much as S) · 1(the decoder errs) / N].

A trial draws a kind of rival and the tables of it and of S from a mixture of tilted laws, and is weighted
against the whole mixture. Only where the rival reaches S are the other columns drawn and searched for N.
A pilot run, which is then discarded, tunes the mixture's shares; so the estimate is unbiased.
"""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from salexp._util.numerics import log
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.decoders.ties import TIE
from salexp.estimators.cell import Cell
from salexp.estimators.importance import BATCH, Weights
from salexp.estimators.proposals import Rival, rivals_of
from salexp.estimators.rival_counts import count_rivals
from salexp.models.caching import cached

PILOT_ROUNDS = (2048, 2048, 4096, 8192, 16384, 16384, 16384, 16384)
PILOT_EFFECTIVE_TRIALS = 40
_PILOT, _TRIALS = range(2)


@dataclass(frozen=True)
class _Errors:
    """The trials of one kind of rival that ended in an error."""

    log_weights: np.ndarray
    missed: np.ndarray
    blame: np.ndarray  # [trial, component]: the chance that each component drew it


def weigh(cell: Cell, first: int, count: int, halt: np.ndarray) -> list[Weights]:
    """A tally for each batch of the `count` trials from number `first` on."""
    tallies = []
    try:
        shares = _tuned_shares(cell, halt)
        for start in range(first, first + count, BATCH):
            size = min(BATCH, first + count - start)
            found = [errors for errors in _batch(cell, shares, size, (_TRIALS, start), halt) if errors]
            tallies.append(sum(map(_tally, found), Weights(trials=size)))
    except InterruptedError:
        pass
    return tallies


def _tally(errors: _Errors) -> Weights:
    largest = float(errors.log_weights.max())
    weights = np.exp(errors.log_weights - largest)
    return Weights(
        errors=len(weights),
        log_largest=largest,
        total=float(weights.sum()),
        squares=float((weights**2).sum()),
        missed=float((weights * errors.missed).sum()),
    )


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
        for logs, errors in zip(log_errors, found, strict=True):
            logs -= math.log(3)  # earlier rounds had worse shares
            if errors:
                top = errors.log_weights.max()
                np.logaddexp(logs, top + log(np.exp(errors.log_weights - top) @ errors.blame), out=logs)
        tally = sum(map(_tally, filter(None, found)), Weights())
        if any(logs.max() > -np.inf for logs in log_errors):
            # The flattened shares favour runners-up, whose turn may have been unlucky.
            mixed = zip(_normalised(log_errors, 1), _normalised(log_errors, 0.2), even, strict=True)
            shares = [0.65 * tuned + 0.2 * flattened + 0.15 * untuned for tuned, flattened, untuned in mixed]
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
) -> list[_Errors | None]:
    rng = np.random.default_rng([int(cell.stream), *name])
    sizes = rng.multinomial(size, [part.sum() for part in shares]) if len(shares) > 1 else [size]
    rivals = rivals_of(cell.model, _decoder(cell))
    return [_errors(cell, *own, rng, halt) for own in zip(rivals, shares, sizes, strict=True)]


def _errors(
    cell: Cell, rival: Rival, shares: np.ndarray, size: int, rng: np.random.Generator, halt: np.ndarray
) -> _Errors | None:
    if not size:
        return None
    components = rng.choice(len(shares), size, p=shares / shares.sum())
    own, other, log_spread = rival.draw(rng, components, np.array([cell.n, cell.n_q]))
    own_scores = _scores(cell, own)
    hits = np.flatnonzero(_scores(cell, other) >= own_scores - TIE)
    key = rng.integers(2**64, dtype=np.uint64)
    reaching, missed = count_rivals(cell, rival.kept, own[hits], other[hits], own_scores[hits], key, halt)
    if halt[0]:
        raise InterruptedError
    erred = (missed > 0) & (reaching > 0)
    if not erred.any():
        return None
    hits = hits[erred]
    logs = rival.log_ratios(own[hits], other[hits], log_spread[hits]) + np.log(shares)
    top = logs.max(axis=1)
    blame = np.exp(np.maximum(logs - top[:, None], -200))
    mixture = blame.sum(axis=1)
    log_weights = rival.log_count(cell.model) - top - np.log(mixture * reaching[erred])
    return _Errors(log_weights=log_weights, missed=missed[erred], blame=blame / mixture[:, None])


def _scores(cell: Cell, tables: np.ndarray) -> np.ndarray:
    counts, decoder = tables.reshape(len(tables), 2, -1), _decoder(cell)
    p, q = decoder.empirical_law(counts[:, 0], cell.n), decoder.empirical_law(counts[:, 1], cell.n_q)
    return decoder.score(p, q, cell.n / cell.rows)


def _decoder(cell: Cell) -> DivergenceDecoder:
    return cast(DivergenceDecoder, cell.decoder)
