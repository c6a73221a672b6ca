"""The exact error probability for k = 1 when every other column is one function of the salient one.

The other columns are then identical, so they beat the salient column together, or all tie with it.
"""

import math

import numpy as np
lazy from scipy.special import logsumexp

from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.decoders.ties import TIE
from salexp.models.counts import all_types, log_chances
from salexp.models.model import Model


def exact_copy(model: Model) -> np.ndarray | None:
    """That function, as ``[salient symbol, symbol shown]`` of zeros and ones; None if there is none."""
    copy = model.redundant
    if copy and len(model.nodes) == 1 and copy.parents == (0,) and np.isin(copy.laws, (0, 1)).all():
        return copy.laws[0].astype(int)
    return None


def log_error_among_copies(model: Model, n: int, decoder: ExhaustiveDecoder, n_q: int | None = None) -> float:
    """The natural logarithm of the error probability; −∞ if the decoder never errs.

    Parameters
    ----------
    model : Model
        One with an `exact_copy`.
    n : int
        Rows from P, and from Q unless `n_q` is given.
    decoder : ExhaustiveDecoder
    n_q : int, optional

    Examples
    --------
    >>> from salexp.decoders.mld import Mld
    >>> from salexp.models.families import redundant
    >>> round(math.exp(log_error_among_copies(redundant(10**6), 3, Mld())), 3)
    0.086
    """
    if model.d == 1:
        return -math.inf
    p_types, q_types = (all_types(rows, model.alphabet) for rows in (n, n_q or n))
    shown = exact_copy(model)
    own = decoder.column_scores(p_types, q_types, model)
    copied = decoder.column_scores(p_types @ shown, q_types @ shown, model)
    lost, tied = copied > own + TIE, copied >= own - TIE
    del own, copied
    logs = np.add.outer(*map(log_chances, (p_types, q_types), model.salient, strict=True))
    beaten, drawn = (logsumexp(np.append(logs[rows], -np.inf)) for rows in (lost, tied & ~lost))
    return min(0.0, float(np.logaddexp(beaten, drawn + math.log1p(-1 / model.d))))
