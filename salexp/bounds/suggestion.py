"""A rough guess at the sample size that a model needs. It is no bound: it only says where to look."""

import math
from typing import NamedTuple

import numpy as np

from salexp.bounds.assumptions import assumptions
from salexp.bounds.floors import mld_floor_at
from salexp.bounds.information import conditionals, has_table, node_sums, parent_laws, salient_kl
from salexp.bounds.rivals import informative_columns, log_rival_count, overlaps, split_table
from salexp.decoders.base import Decoder
from salexp.decoders.exhaustive import DivergenceDecoder
from salexp.models.model import Model

FAINTEST = 1e-14
# Cells that need this many times the rows that the signal needs are not waited for.
PATIENCE = 30


class _Group(NamedTuple):
    """Rivals that share a rough J."""

    log_rivals: float
    cost: float


def suggested_n(model: Model, decoder: Decoder, error: float) -> int | None:
    """Roughly the n at which the error has fallen to `error`, or None if P and Q do not differ.

    Each group of N rivals with exponent J asks for about (ln N + ln 1/error)/J rows, and `esd` and `esd_sym`
    also for enough rows to fill every cell.

    Parameters
    ----------
    model : Model
    decoder : Decoder
    error : float
        An error probability.

    Examples
    --------
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import parity
    >>> model = parity(d=100)
    >>> suggested_n(model, Mld(), 0.05)
    348
    """
    if model.k == model.d:
        return 1
    confidence = -math.log(error)  # in nats
    whole_tables = has_table(model) and (_is_like_noise(model) or isinstance(decoder, DivergenceDecoder))
    cells = model.alphabet**model.k if whole_tables else model.alphabet**2
    groups = _rival_groups(model, decoder)
    needs = [_nats_needed(count, confidence, cells) / cost for count, cost in groups if cost > FAINTEST]
    if not needs:
        return None
    n = max(needs)
    if whole_tables and isinstance(decoder, DivergenceDecoder):
        filling = (
            _rows_to_fill(model, kept, side, confidence)
            for kept in overlaps(model)
            for side in decoder.denominators
        )
        n = max([n, *(rows for rows in filling if rows < PATIENCE * n)])
    return max(1, round(n))


def _is_like_noise(model: Model) -> bool:
    """Whether the guess takes the other columns as iid noise, as it does a pilot's, which have no tables."""
    return model.iid_noise or model.pilot is not None


def _nats_needed(log_rivals: float, confidence: float, cells: int) -> float:
    """n·J in a Gaussian model of the scores. The union bound overcounts where rivals are very many."""
    union = log_rivals + confidence
    nats = union if log_rivals < confidence else (math.sqrt(log_rivals) + math.sqrt(confidence)) ** 2 / 2
    return nats + math.sqrt((cells - 2) * union) / 4


def _rival_groups(model: Model, decoder: Decoder) -> list[_Group]:
    """The groups of rivals that usually matter."""
    d, k = model.d, model.k
    if _is_like_noise(model) and has_table(model):
        subsets = [[c for c in range(k) if c != dropped] for dropped in range(k)]
        subsets += [list(range(kept)) for kept in overlaps(model)]
        return [
            _Group(
                log_rivals=log_rival_count(model, len(kept)), cost=mld_floor_at(split_table(model, kept), t=1)
            )
            for kept in subsets
        ]
    costs = [
        mld_floor_at(parents.mean(axis=0)[:, None] * conditionals(model, column), t=1)
        for column, parents in enumerate(parent_laws(model)[:k])
    ]
    weakest = min((cost for cost in costs if cost > FAINTEST), default=0.0)
    if decoder.connected_sets:
        # Only neighbours of S can join a connected set.
        return [_Group(log_rivals=math.log(1 + len(informative_columns(model))), cost=weakest)]
    groups = [_Group(log_rivals=math.log(k * (d - k)), cost=weakest)]
    eta = assumptions(model).eta
    if eta and math.isfinite(eta):
        # A stand-in whose signal lies at an angle θ to the true column's has J smaller by 1 − cos θ.
        lost = eta / salient_kl(model) * sum(costs) / max(weakest, FAINTEST)
        groups.append(_Group(log_rivals=0.0, cost=weakest * (1 - math.sqrt(max(0.0, 1 - lost)))))
    return groups


def _rows_to_fill(model: Model, kept: int, side: int, confidence: float) -> float:
    """The n at which no rival with `kept` salient columns is likely to have an empty cell in class `side`."""
    shared = split_table(model, range(kept))[side].sum(axis=1)
    other = model.noise if _is_like_noise(model) else node_sums(model).marginals[-1, side]
    rarest = shared[shared > 0].min() * other[other > 0].min() ** (model.k - kept)
    if not FAINTEST < rarest < 1:
        return 0.0
    nats = log_rival_count(model, kept) + model.k * math.log(model.alphabet) + confidence
    return nats / -np.log1p(-rarest)
