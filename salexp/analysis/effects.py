"""The law of the salient columns, with each one's effect cut to what the pilot vouches for.

The weakest column decides the sample size. Its effect in the pilot is flattered by the search, and by the
chance differences in every cell of its table.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtri_exp

from salexp.analysis.iid_fit import LEVEL, shrunk
from salexp.analysis.support import evidence_of
from salexp.models.model import entropy
from salexp.tables.dataset import Dataset

# The chance that the true effect is weaker than the one that is planned for.
RISK = 0.4
MOST_DISCOUNT = 1.5  # in standard errors
_ROUNDS = 40


def cautious_signal(data: Dataset, salient: Sequence[int], column: int, p_value: float) -> float:
    """The nats that `column` adds to the others over all the pilot's rows; `p_value` allows for the search.

    Its test is read as a z-score, whose mean is given a lower confidence limit, knowing that it passed.
    """
    evidence = evidence_of(data, [column], [other for other in salient if other != column], data.in_p)
    seen, bar = _z_score(evidence), _z_score(evidence - math.log(LEVEL / p_value))

    def excess(mean: float) -> float:
        return log_ndtr(mean - seen) - log_ndtr(mean - bar) - math.log(RISK)

    # Just past the bar the limit falls to 0, which would deny a signal that the test has shown.
    least = seen - MOST_DISCOUNT
    return (least if excess(least) >= 0 else brentq(excess, least, seen)) ** 2 / 2


def _z_score(evidence: float) -> float:
    """The normal deviate whose two-sided p-value is exp(−evidence)."""
    return float(-ndtri_exp(-max(evidence, 0) - math.log(2)))


def cautious_laws(counts: np.ndarray, most: np.ndarray) -> np.ndarray:
    """P_S and Q_S like ``counts[class, *symbols]``, in which no column adds more than its `most` nats a row.

    A column's effect is weakened by leaning the classes' shares in each cell towards those that the other
    columns alone would give. The pooled law stays as it is.
    """
    axes = tuple(range(1, counts.ndim))
    seen = shrunk(counts, 1.0) * counts.sum(axis=axes, keepdims=True) / counts.sum()
    kept = np.ones(len(axes))
    for _ in range(_ROUNDS * len(axes)):
        joint = seen
        for axis, share in zip(axes, kept, strict=True):
            rest = joint.sum(axis=axis, keepdims=True)
            joint = share * joint + (1 - share) * joint.sum(axis=0) * rest / rest.sum(axis=0)
        adds = np.array([_doubt(joint.sum(axis=axis)) for axis in axes]) - _doubt(joint)
        # Weakening one column weakens its interactions with the others, so each takes only part of a step.
        kept = np.minimum(kept * (most / np.maximum(adds, 1e-12)) ** (0.5 / len(axes)), 1)
    return joint / joint.sum(axis=axes, keepdims=True)


def _doubt(joint: np.ndarray) -> float:
    """The entropy of the class given the cell, for ``joint[class, *symbols]``."""
    return float(entropy(joint.ravel()) - entropy(joint.sum(axis=0).ravel()))
